package consumer

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// receiveWakeups holds each delivery through an outage, so that it is acknowledged only once it is in the log.
func (c *Consumer) receiveWakeups(ctx context.Context) error {
	return c.config.Timer.Receive(ctx, c.wake)
}

// wake trusts only the database's clock. A wake-up that came early is set again.
func (c *Consumer) wake(ctx context.Context, wakeups []broker.Wakeup) error {
	var due []domain.ActivityID
	var now domain.Time
	err := c.retry(ctx, "expiry", func(ctx context.Context) (err error) {
		now, err = c.config.Store.Now(ctx)
		return err
	})
	if err != nil {
		return err
	}
	var early []domain.Deadline
	for deadline := range broker.DeadlinesOf(wakeups) {
		if deadline.At <= now {
			due = append(due, deadline.ActivityID)
		} else {
			early = append(early, deadline)
		}
	}
	var steps errgroup.Group
	if len(early) > 0 {
		steps.Go(func() error { return c.setAgain(ctx, now, broker.WakeupsFor(early)) })
	}
	steps.Go(func() error { return c.expire(ctx, due, now) })
	return steps.Wait()
}

// setAgain reads the clock anew after a failure, so that an outage is not added to the delays.
func (c *Consumer) setAgain(ctx context.Context, now domain.Time, wakeups []broker.Wakeup) error {
	tried := false
	return c.retry(ctx, "expiry", func(ctx context.Context) (err error) {
		if tried {
			if now, err = c.config.Store.Now(ctx); err != nil {
				return err
			}
		}
		tried = true
		return c.config.Timer.Set(ctx, now, wakeups)
	})
}

// expire must be given an asOf that was read from the database before the call. Every payment that was
// acknowledged before that time has then been applied, or protects its order, before an expire is appended.
// It rides out any outage or backlog.
func (c *Consumer) expire(ctx context.Context, activities []domain.ActivityID, asOf domain.Time) error {
	slices.Sort(activities)
	var records []broker.Record
	for _, activity := range slices.Compact(activities) {
		_, record, err := broker.EncodeCommand(domain.Expire{ActivityID: activity, AsOf: asOf})
		if err != nil {
			c.config.Logger.WarnContext(ctx, "dropped a wake-up that names no activity", "error", err)
			continue
		}
		records = append(records, record)
	}
	if len(records) == 0 {
		return nil
	}
	if err := c.awaitPayments(ctx); err != nil {
		return err
	}
	return c.retry(ctx, "expiry", func(ctx context.Context) error {
		if err := c.requireLog(ctx); err != nil {
			return err
		}
		if err := c.config.Outages.beforeExpiry(ctx, asOf); err != nil {
			return err
		}
		return c.config.Outages.Append(ctx, broker.ControlLane, records)
	})
}
