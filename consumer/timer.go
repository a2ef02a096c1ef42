package consumer

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// A timer in memory holds only what is due within volatileHorizon, and is refilled
// from the rows. That rebuilds it after a restart, and bounds its memory.
const (
	volatileHorizon = 20 * domain.Second
	refillEvery     = 10 * time.Second
)

// rememberedSlots bounds timerSetter's memory. Forgetting only costs repeated wake-ups.
const rememberedSlots = 100_000

func isVolatile(timer broker.Timer) bool {
	_, volatile := timer.(interface{ Volatile() })
	return volatile
}

// timerSetter sets the outbox's wake-ups, leaving out those that it has set before.
type timerSetter struct {
	timer broker.Timer
	// pending holds slots that are set. One still ahead covers every row committed by now.
	pending map[domain.Deadline]struct{}
}

func (t *timerSetter) set(ctx context.Context, now domain.Time, wakeups []broker.Wakeup) error {
	if t.timer == nil {
		return nil
	}
	if t.pending == nil || len(t.pending) > rememberedSlots {
		t.pending = map[domain.Deadline]struct{}{}
	}
	var unset []domain.Deadline
	for deadline := range broker.DeadlinesOf(wakeups) {
		_, known := t.pending[deadline]
		leftToRefill := isVolatile(t.timer) && deadline.At > now.Add(volatileHorizon)
		if !leftToRefill && (!known || deadline.At <= now) {
			unset = append(unset, deadline)
		}
	}
	if len(unset) == 0 {
		return nil
	}
	if err := t.timer.Set(ctx, now, broker.WakeupsFor(unset)); err != nil {
		return err
	}
	for _, deadline := range unset {
		t.pending[deadline] = struct{}{}
	}
	return nil
}

func (c *Consumer) refillTimer(ctx context.Context) error {
	return every(ctx, refillEvery, c.watched("timer refill", func(ctx context.Context) error {
		overdue, now, err := c.overdue(ctx)
		if err != nil {
			return err
		}
		slots := map[domain.Deadline]struct{}{}
		for _, activity := range overdue {
			slots[domain.Deadline{ActivityID: activity, At: now}] = struct{}{}
		}
		err = c.ledger.Deadlines(ctx, now, now.Add(volatileHorizon), func(deadline domain.Deadline) {
			deadline.At = broker.SlotOf(deadline.At)
			slots[deadline] = struct{}{}
		})
		if err != nil {
			return err
		}
		// The scan took time, which must not be added to the delays.
		if now, err = c.config.Store.Now(ctx); err != nil {
			return err
		}
		return c.config.Timer.Set(ctx, now, broker.WakeupsFor(slices.Collect(maps.Keys(slots))))
	}))
}
