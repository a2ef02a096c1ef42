// Package producer is the client that a shop's web tier embeds. It validates
// commands and appends them to the log; consumers decide them later.
//
// Every command ends in one of three ways:
//
//   - nil: it is durable, and will be decided exactly once.
//   - ErrNotQueued: it is certainly not in the log. The error also tells why: it
//     may be a *domain.InvalidError, a *TurnedAwayError, ErrOverloaded or ErrClosed.
//   - ErrUnknown: it may be in the log, or reach it later. Send it again, with the same id.
//     If the producer made the id, the Ticket that comes with the error has it.
package producer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/door"
)

// Test for these with errors.Is. A command's error is always either ErrNotQueued or ErrUnknown.
var (
	ErrNotQueued = broker.ErrNotQueued
	ErrUnknown   = errors.New("not known to be queued; send it again with the same id")
	// ErrOverloaded means that a new order was rejected without being queued. Ask the buyer to try again shortly.
	ErrOverloaded = errors.New("too many orders are waiting")
	ErrClosed     = errors.New("the producer is closed")
)

// DefaultMaxInFlight is the default of Config.MaxInFlight. It is far more than are in flight while the log is healthy.
const DefaultMaxInFlight = 20_000

// Config configures a Producer. Only Log is required.
type Config struct {
	// Log is where commands go, such as a *kafka.Log. Close it after the Producer.
	Log broker.Appender
	// Outcomes is where Ticket.Wait looks up results, such as a *store.Store. Without it, commands can be sent but not waited for.
	Outcomes Outcomes
	// Door lets Place turn away the requests that cannot win, in activities with TurnAway. Nil means
	// Outcomes, if that is a Door, as a *store.Store is. With neither, every request is queued.
	Door Door
	// MaxInFlight is how many calls of Place may wait for the log at once. It limits memory use
	// while the log is slow. Other commands are never rejected. Zero means DefaultMaxInFlight.
	MaxInFlight int
	// MaxBacklogAge rejects new orders while the oldest undecided one has waited longer than
	// this. Log must then be a broker.Gauge, as every back end is. Zero means no limit.
	MaxBacklogAge time.Duration
	// ConsumerGroup is the group whose backlog MaxBacklogAge measures. If the consumers set Config.Group, set the same here.
	ConsumerGroup string
	// Logger receives a warning, at most every few seconds, when the
	// backlog or the outcomes cannot be read. Nil means slog.Default().
	Logger *slog.Logger
	// TracerProvider creates a span for each command, in the trace of the caller's context. The
	// trace context travels with the command to the consumer. Nil turns tracing off, at no cost.
	TracerProvider trace.TracerProvider
}

// Producer sends commands. It is safe for concurrent use, and a program should share
// one: concurrent calls share a round trip, and no call is delayed to fill a batch.
type Producer struct {
	log       broker.Appender
	admission *admission
	// door is nil if there is none.
	door   *door.Door
	tracer trace.Tracer
	// waiters is separate for each lane, so that many callers waiting for orders do not delay the answer to a payment.
	waiters map[broker.Lane]*waiters

	mu      sync.RWMutex
	closed  chan struct{}
	pending sync.WaitGroup
}

// New validates config and returns a Producer. It starts no goroutine.
func New(config Config) (*Producer, error) {
	gauge, measurable := config.Log.(broker.Gauge)
	switch {
	case config.Log == nil:
		return nil, errors.New("producer: Config.Log is required")
	case config.MaxInFlight < 0 || config.MaxBacklogAge < 0:
		return nil, errors.New("producer: Config.MaxInFlight and Config.MaxBacklogAge must not be negative")
	case config.MaxBacklogAge > 0 && !measurable:
		return nil, fmt.Errorf("producer: Config.MaxBacklogAge needs a log that can measure its backlog, which %T cannot", config.Log)
	}
	p := &Producer{log: config.Log, tracer: tracerOf(config.TracerProvider), closed: make(chan struct{}), waiters: map[broker.Lane]*waiters{}}
	logger := cmp.Or(config.Logger, slog.Default())
	p.admission = &admission{
		group: cmp.Or(config.ConsumerGroup, broker.ConsumerGroup), failures: failures{logger: logger, what: "measure the backlog, so its age turns no order away"},
		maxInFlight: int64(cmp.Or(config.MaxInFlight, DefaultMaxInFlight)),
		maxAge:      config.MaxBacklogAge, gauge: gauge, closed: p.closed,
	}
	if config.Door == nil {
		config.Door, _ = config.Outcomes.(Door)
	}
	if config.Door != nil {
		failed := &failures{logger: logger, what: "look at the stock, so no request is turned away"}
		p.door = door.New(config.Door, func(err error) { failed.log(context.Background(), err) })
	}
	for _, lane := range []broker.Lane{broker.OrderLane, broker.ControlLane} {
		p.waiters[lane] = newWaiters(config.Outcomes, p.closed, logger)
	}
	return p, nil
}

// Close rejects new calls, ends every Wait with ErrClosed, and waits for the
// commands in flight to succeed or fail. It returns ctx's error if ctx ends first.
func (p *Producer) Close(ctx context.Context) error {
	p.mu.Lock()
	if !p.isClosed() {
		close(p.closed)
	}
	p.mu.Unlock()
	drained := make(chan struct{})
	go func() {
		p.pending.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.door != nil {
		_ = p.door.Flush(ctx) // the counts are no reason to fail
	}
	return nil
}

func (p *Producer) isClosed() bool {
	select {
	case <-p.closed:
		return true
	default:
		return false
	}
}

// enter registers a call in p.pending. It returns false if the producer is closed.
func (p *Producer) enter() bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.isClosed() {
		return false
	}
	p.pending.Add(1)
	return true
}

func (p *Producer) send(ctx context.Context, command domain.OnceCommand) (Ticket, error) {
	lane, record, err := broker.EncodeCommand(command)
	if err != nil {
		return Ticket{}, broker.NotQueued(err)
	}
	if !p.enter() {
		return Ticket{}, broker.NotQueued(ErrClosed)
	}
	defer p.pending.Done()
	if lane == broker.OrderLane {
		if err := p.admission.enter(); err != nil {
			return Ticket{}, broker.NotQueued(err)
		}
		defer p.admission.leave()
	}
	switch err := p.log.Append(ctx, lane, []broker.Record{p.traced(ctx, record)}); {
	case err == nil:
		return Ticket{command, p.waiters[lane]}, nil
	case errors.Is(err, ErrNotQueued):
		return Ticket{}, err
	default:
		return Ticket{command, p.waiters[lane]}, fmt.Errorf("%w: %w", ErrUnknown, err)
	}
}
