// Package webhook posts the event lane to one URL, signed as Standard Webhooks.
// It reads the lane as a group of its own, so a slow endpoint delays nothing else.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/store"
)

// DefaultGroup is the default of Config.Group.
const DefaultGroup = "webhooks"

const (
	// concurrency bounds the first attempts under way, and apart from them the retries.
	concurrency = 32
	// stopGrace is how long the attempts under way may go on once their loop is told to stop.
	stopGrace = 2 * time.Second
	// restartAfter is the rest of a loop that the database or the log has failed.
	restartAfter = time.Second
	warnEvery    = 10 * time.Second
)

// Config holds the --webhook flags of the same names, which is what errors call them.
type Config struct {
	URL    string
	Secret string
	// Types are event types, or prefixes such as pintuan.order.*. None is all.
	Types []string
	// Since skips the events of changes made before it.
	Since domain.Time
	// Group names the log's reader group. A new one starts at the oldest event. Empty is DefaultGroup.
	Group string
	// Logger never hears the URL. Nil is slog.Default().
	Logger *slog.Logger
}

// Sender delivers events. Any number may share a database and a log.
type Sender struct {
	config   Config
	endpoint *endpoint
	types    filter
	// warned has, for each message, when it was last logged.
	warned sync.Map
}

var groupPattern = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)

// New checks config. Its errors quote no value, since any may be a misplaced secret.
func New(config Config) (*Sender, error) {
	config.Group = cmp.Or(strings.TrimSpace(config.Group), DefaultGroup)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	endpoint, endpointErr := newEndpoint(config.URL, config.Secret)
	types, typesErr := newFilter(config.Types)
	if err := cmp.Or(endpointErr, typesErr); err != nil {
		return nil, err
	}
	if !groupPattern.MatchString(config.Group) {
		return nil, errors.New("--webhook-group must be 1 to 64 lower-case letters, digits or hyphens")
	}
	return &Sender{config: config, endpoint: endpoint, types: types}, nil
}

// Run delivers until ctx ends. It only logs failures, since no trouble with a webhook may stop orders.
func (s *Sender) Run(ctx context.Context, database *store.Store, log broker.Log) {
	db := DeliveriesOf(database)
	defer s.endpoint.transport.CloseIdleConnections()
	lane, retries := &lane{s, db, newBrake()}, &retries{s, db, newBrake()}
	var loops sync.WaitGroup
	loops.Go(func() { s.keepRunning(ctx, "webhook retries", retries.run) })
	s.keepRunning(ctx, "webhook deliveries", func(ctx context.Context) error {
		err := log.Consume(ctx, broker.EventLane, s.config.Group, lane.read)
		if errors.Is(err, broker.ErrFatal) {
			return fmt.Errorf("%w; a new --webhook-group starts at the oldest event that is left", err)
		}
		return err
	})
	loops.Wait()
}

func (s *Sender) keepRunning(ctx context.Context, name string, loop func(context.Context) error) {
	for ctx.Err() == nil {
		if err := loop(ctx); err != nil && ctx.Err() == nil {
			s.warn(ctx, name+" are held up, and will be tried again", "error", err.Error())
		}
		rest(ctx, restartAfter)
	}
}

// attempt posts once, and leaves the result in the delivery's Problem.
func (s *Sender) attempt(ctx context.Context, delivery *Delivery, brake *brake) {
	delivery.Problem = ""
	err := s.endpoint.post(ctx, delivery.EventID, string(delivery.Event))
	if brake.record(err); err != nil {
		delivery.Problem = err.Error()
		s.warn(ctx, "the webhook did not accept an event", "problem", delivery.Problem)
	}
}

// warn logs a message about once in warnEvery.
func (s *Sender) warn(ctx context.Context, message, key, value string) {
	last, _ := s.warned.Load(message)
	if at, _ := last.(time.Time); time.Since(at) > warnEvery {
		s.warned.Store(message, time.Now())
		s.config.Logger.WarnContext(ctx, message, key, value)
	}
}

func rest(ctx context.Context, period time.Duration) {
	select {
	case <-time.After(period):
	case <-ctx.Done():
	}
}

// outlasting returns a context that ends stopGrace after ctx does.
func outlasting(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
