// Package subscriber delivers Pintuan's events to a shop's Go code,
// as typed values and at least once. It links neither GORM nor AMQP.
//
// Events are delivered one at a time, in the log's order. All the events of an activity
// are in one partition. The log itself may hold an event twice, or after a later one. So
// skip an Event.ID that you have handled, and compare versions before you store a copy.
package subscriber

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// ErrSkip skips an event permanently, when a handler returns or wraps it. The error is logged.
var ErrSkip = errors.New("skip this event")

// DefaultMaxPause is the default of Config.MaxPause.
const DefaultMaxPause = 10 * time.Second

// Log is the reading half of a broker.Log.
type Log interface {
	Consume(ctx context.Context, lane broker.Lane, group string, work func(context.Context, broker.Reader) error) error
}

// Config configures a Subscriber. Log, Group and Handle are required.
type Config struct {
	// Log is where events come from, such as a *kafka.Log. Close it after Run has returned.
	Log Log
	// Group names the job, such as "shipping". Each group gets every event, and its members
	// divide the events among them. A new group starts at the oldest event in the log.
	Group string
	// Types lists the events to handle. Use the same list for all the
	// members of a group. Empty means every type that this build knows.
	Types []domain.EventType
	// Handle handles one event. After an error other than ErrSkip it is retried without limit, and
	// later events wait. Its context is cancelled at shutdown, and when the group's members change.
	Handle func(context.Context, domain.Event) error
	// Unreadable is called for a record that cannot be decoded, and is retried like Handle.
	// Once it returns nil, the record is skipped. Without it, Run stops at such a record.
	Unreadable func(ctx context.Context, record broker.Record, cause error) error
	// MaxPause is roughly the longest pause between retries. Zero means DefaultMaxPause.
	MaxPause time.Duration
	// Logger receives reports of outages, failures and skipped events. Nil means slog.Default().
	Logger *slog.Logger
}

// Subscriber is one member of a group. Make one with New.
type Subscriber struct{ config Config }

// New checks config and fills in its defaults. It starts no goroutine.
func New(config Config) (*Subscriber, error) {
	if config.Log == nil || config.Handle == nil {
		return nil, errors.New("subscriber: Config.Log and Config.Handle are required")
	}
	if err := domain.CheckID("Config.Group", config.Group); err != nil {
		return nil, fmt.Errorf("subscriber: %w", err)
	}
	if config.MaxPause < 0 {
		return nil, fmt.Errorf("subscriber: Config.MaxPause must not be negative, as %v is", config.MaxPause)
	}
	known := domain.EventTypes()
	for _, wanted := range config.Types {
		if !slices.Contains(known, wanted) {
			return nil, fmt.Errorf("subscriber: Config.Types has %q, which is none of %v", wanted, known)
		}
	}
	if config.Types = slices.Clone(config.Types); len(config.Types) == 0 {
		config.Types = known
	}
	config.MaxPause = cmp.Or(config.MaxPause, DefaultMaxPause)
	config.Logger = cmp.Or(config.Logger, slog.Default()).With("group", config.Group)
	return &Subscriber{config}, nil
}

// Run delivers events until ctx ends, then waits for the handler and returns nil. It retries through
// any outage. It returns an error only if an operator is needed, and that error wraps broker.ErrFatal.
func (s *Subscriber) Run(ctx context.Context) error {
	var fatal error
	_ = s.retry(ctx, s.config.Logger, func() error { // Its only error is that ctx has ended.
		err := s.config.Log.Consume(ctx, broker.EventLane, s.config.Group, s.read)
		if errors.Is(err, broker.ErrFatal) {
			fatal, err = fmt.Errorf("subscriber %q: %w", s.config.Group, err), nil
		}
		return err
	})
	return fatal
}
