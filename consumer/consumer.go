// Package consumer runs the loops that decide queued commands, publish the
// outbox and close what is overdue. Run any number of consumers on one database
// and log: they share the partitions, and the database keeps the counts right.
package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// Defaults and bounds of Config.
const (
	DefaultGroup      = broker.ConsumerGroup
	DefaultMaxBatch   = 5000
	DefaultSweepEvery = 30 * time.Second
	DefaultRetries    = 3
	// NoRetries is the Retries that leaves a failing command to an operator at once.
	NoRetries = -1
	// MostRetries bounds Retries. The last of them comes after 12 days.
	MostRetries = 20
	// NoSweep is the SweepEvery that turns the sweep off, to test a timer alone.
	NoSweep time.Duration = -1
	// LargestBatch bounds MaxBatch.
	LargestBatch = 10_000
	// LongestIntakeDelay bounds IntakeDelay.
	LongestIntakeDelay = time.Hour
)

var commandLanes = []broker.Lane{broker.OrderLane, broker.ControlLane}

// Config sets a Consumer up. Only Store and Log are required.
type Config struct {
	// Store is the migrated database.
	Store *store.Store
	// Log carries commands in and events out.
	Log broker.Log
	// Timer wakes the consumer when something falls due. Without one, only the sweep does.
	Timer broker.Timer
	// SweepEvery is how often the database is scanned for what the timer missed,
	// and so the longest that a lost timer delays a close. Zero is DefaultSweepEvery.
	SweepEvery time.Duration
	// MaxBatch is the most commands in one transaction. More is faster under a
	// backlog. While payments wait their turn, a batch has at most 1,000 orders. Zero is DefaultMaxBatch.
	MaxBatch int
	// Retention is how long refusals, outcomes and ended tasks are kept, or longer
	// if the log may still hold their commands: see ForgetfulLog. Zero is MinRetention.
	Retention time.Duration
	// MaxRate caps the requests for orders that all of the database's consumers
	// together decide in a second, to protect a shared server. Give each the same
	// value. Payments and closes are never held back. Zero is no cap.
	MaxRate int
	// IntakeDelay holds each request for an order this long after it was queued. Zero decides it at once.
	IntakeDelay time.Duration
	// Retries is how often a command that fails on its own is tried again, after
	// 2, 4, 8, … seconds, before it waits for an operator. Zero is DefaultRetries.
	Retries int
	// Outages keeps orders open after an outage, until their notices are sent again. Run runs
	// it. Nil is one with the defaults.
	Outages *OutageWatch
	// Group names the log's reader group. Under a new name the whole log is
	// replayed, which changes nothing. Give a producer's ConsumerGroup the same. Empty is DefaultGroup.
	Group string
	// Logger gets outages and parked records, never a line per order. Nil is slog.Default().
	Logger *slog.Logger
	// Observe, if set, is called once for each batch from the log, after its commit and
	// before the lane's next. It must be quick, and safe for concurrent use.
	Observe func(Batch)
	// TracerProvider continues the traces of sampled requests. Nil turns tracing off, at no cost.
	TracerProvider trace.TracerProvider
}

// Consumer is the set of loops. Make one with New.
type Consumer struct {
	config Config
	ledger *ledger.Ledger
	// eventsWritten and timersWritten wake the relays after a commit.
	eventsWritten, timersWritten signal
	// paymentDeferred is true if a payment has been parked to wait for its order.
	paymentDeferred signal
	steps           steps
	reported        reported
	progress        progress
	blockades       map[broker.Lane]*blockade
	// logChecked is true while the database is known to have all that the log's readers have committed.
	logChecked atomic.Bool
}

// New checks config and fills in its defaults.
func New(config Config) (*Consumer, error) {
	config.SweepEvery = cmp.Or(config.SweepEvery, DefaultSweepEvery)
	config.MaxBatch = cmp.Or(config.MaxBatch, DefaultMaxBatch)
	config.Retention = cmp.Or(config.Retention, MinRetention)
	config.Retries = cmp.Or(config.Retries, DefaultRetries)
	config.Group = cmp.Or(config.Group, DefaultGroup)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	switch {
	case config.Store == nil || config.Log == nil:
		return nil, errors.New("consumer: Config.Store and Config.Log are required")
	case config.MaxBatch < 1 || config.MaxBatch > LargestBatch:
		return nil, fmt.Errorf("consumer: Config.MaxBatch must be from 1 to %d, not %d", LargestBatch, config.MaxBatch)
	case config.Retention < MinRetention:
		return nil, fmt.Errorf("consumer: Config.Retention must be at least 30 days, not %v", config.Retention)
	case config.Retries < NoRetries || config.Retries > MostRetries:
		return nil, fmt.Errorf("consumer: Config.Retries must be at most %d, not %d", MostRetries, config.Retries)
	case config.MaxRate < 0:
		return nil, fmt.Errorf("consumer: Config.MaxRate must not be negative, as %d is", config.MaxRate)
	case config.IntakeDelay < 0 || config.IntakeDelay > LongestIntakeDelay:
		return nil, fmt.Errorf("consumer: Config.IntakeDelay must be from 0 to %v, not %v", LongestIntakeDelay, config.IntakeDelay)
	case config.SweepEvery < 0 && config.Timer == nil:
		return nil, errors.New("consumer: with no Config.Timer and the sweep off, nothing would ever time out")
	}
	if config.Outages == nil {
		config.Outages = NewOutageWatch(OutageConfig{Store: config.Store, Log: config.Log, Logger: config.Logger})
	}
	c := &Consumer{
		config: config, ledger: ledger.Of(config.Store), eventsWritten: newSignal(), timersWritten: newSignal(), paymentDeferred: newSignal(),
		progress: progress{passed: ledger.Positions{}}, blockades: map[broker.Lane]*blockade{},
	}
	for _, lane := range commandLanes {
		c.progress.passed[lane], c.blockades[lane] = broker.Offsets{}, newBlockade()
	}
	return c, nil
}

// Run works until ctx ends. It then finishes the batches under way, publishes
// what they wrote, and returns nil. It rides out any outage, and returns an
// error only for what needs an operator: one that wraps broker.ErrFatal.
func (c *Consumer) Run(ctx context.Context) error {
	loops, running := errgroup.WithContext(ctx)
	start := func(name string, loop func(context.Context) error) {
		loops.Go(func() error {
			if err := c.restartOnFailure(running, name, loop); errors.Is(err, broker.ErrFatal) {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	for _, lane := range commandLanes {
		start(string(lane)+" lane", func(ctx context.Context) error { return c.consume(ctx, lane) })
		start("locks of the "+string(lane)+" lane", func(ctx context.Context) error { return c.unblock(ctx, lane) })
	}
	relays := c.relays()
	for _, relay := range relays {
		start(relay.name, func(ctx context.Context) error { return c.runRelay(ctx, relay) })
	}
	if c.config.Timer != nil {
		start("timer", c.receiveWakeups)
	}
	if isVolatile(c.config.Timer) {
		start("timer refill", c.refillTimer)
	}
	if timer, is := c.config.Timer.(broker.GappyTimer); is {
		start("timer gaps", func(ctx context.Context) error { return c.sweepGaps(ctx, timer) })
	}
	if c.config.SweepEvery > 0 {
		start("sweep", c.sweep)
	}
	start("outage watch", c.config.Outages.Run)
	start("end of hold", c.resumeExpiry)
	start("log check", c.watchLog)
	start("early payments", (&earlyPayments{Consumer: c}).run)
	start("stock announcements", c.announceStock)
	start("retry", c.retryParked)
	start("retention", (&retention{Config: c.config}).run)
	err := loops.Wait()
	drain(context.WithoutCancel(ctx), relays)
	return err
}
