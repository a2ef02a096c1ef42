package pintuantest

import (
	"context"
	"sync"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// decider does a consumer's work in its caller's goroutine.
type decider struct {
	store  *store.Store
	now    func() domain.Time
	events *eventLane

	mu     sync.Mutex
	queue  []engine.Request
	paused bool
}

func (d *decider) submit(ctx context.Context, commands []domain.Command) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, command := range commands {
		d.queue = append(d.queue, engine.Request{Command: command, QueuedAt: d.now()})
	}
	for !d.paused && len(d.queue) > 0 {
		changes, err := ledger.Of(d.store).Apply(ctx, d.queue[:1])
		if err != nil {
			return err
		}
		d.queue = d.queue[len(changes.Results):]
		// Outbox ids sort by time, which stands still here. Relaying each batch keeps their order.
		if err := d.relay(ctx); err != nil {
			return err
		}
	}
	return d.relay(ctx)
}

// relay drops the wake-ups, since Advance reads the deadlines from the rows.
func (d *decider) relay(ctx context.Context) error {
	for {
		events, err := ledger.Of(d.store).RelayEvents(ctx, d.events.append)
		if err != nil {
			return err
		}
		wakeups, err := ledger.Of(d.store).RelayWakeups(ctx, func(context.Context, domain.Time, []broker.Wakeup) error { return nil })
		if err != nil || !events && !wakeups {
			return err
		}
	}
}

// expire goes through the queue, as a real timeout does, and so stands behind earlier payments.
func (d *decider) expire(ctx context.Context) error {
	now := d.now()
	overdue, err := ledger.Of(d.store).Overdue(ctx, now)
	if err != nil {
		return err
	}
	var expires []domain.Command
	for _, activity := range overdue {
		expires = append(expires, domain.Expire{ActivityID: activity, AsOf: now})
	}
	return d.submit(ctx, expires)
}

func (d *decider) setPaused(ctx context.Context, paused bool) error {
	d.mu.Lock()
	d.paused = paused
	d.mu.Unlock()
	return d.submit(ctx, nil)
}
