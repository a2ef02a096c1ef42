package consumer

import (
	"context"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

const (
	// relayPoll is how soon a relay finds rows that another process wrote and left.
	relayPoll = 250 * time.Millisecond
	// relayRest is the least time between rounds. It saves commits when batches are small and many.
	relayRest = 50 * time.Millisecond
	// drainTimeout bounds the last publishing at shutdown. What is left stays in the outbox.
	drainTimeout = 3 * time.Second
)

// signal wakes one waiter. Raising it again before then changes nothing.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// relay moves one destination's outbox rows.
type relay struct {
	name    string
	written signal
	// round reports whether it found any rows.
	round func(context.Context) (bool, error)
}

func (c *Consumer) relays() []relay {
	timers := &timerSetter{timer: c.config.Timer}
	return []relay{
		{"event relay", c.eventsWritten, func(ctx context.Context) (bool, error) {
			return c.ledger.RelayEventsWithReport(ctx, func(ctx context.Context, records []broker.Record) error {
				return c.config.Log.Append(ctx, broker.EventLane, records)
			}, func(message *ledger.Parked) {
				c.config.Logger.ErrorContext(ctx, "parked events that cannot be published; see pintuan messages", "message", message.ID, "problem", message.Problem)
			})
		}},
		{"timer relay", c.timersWritten, func(ctx context.Context) (bool, error) {
			return c.ledger.RelayWakeups(ctx, timers.set)
		}},
	}
}

func (c *Consumer) wakeRelays() {
	c.eventsWritten.raise()
	c.timersWritten.raise()
}

func (c *Consumer) runRelay(ctx context.Context, r relay) error {
	for {
		began, end := time.Now(), c.steps.begin(r.name)
		found, err := r.round(ctx)
		if end(); err != nil {
			return err
		}
		wake, pause := r.written, relayPoll
		if found {
			wake, pause = nil, relayRest-time.Since(began)
		}
		select {
		case <-wake:
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
	}
}

func drain(ctx context.Context, relays []relay) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	var draining sync.WaitGroup
	for _, relay := range relays {
		draining.Go(func() {
			for found, err := true, error(nil); found && err == nil; {
				found, err = relay.round(ctx)
			}
		})
	}
	draining.Wait()
}
