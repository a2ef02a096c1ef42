package consumer

import (
	"context"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

const (
	holdPoll = time.Second
	// restoreRestFactor keeps the rows that a bad row holds up from being rewritten all the time, however many they are.
	restoreRestFactor = 100
	// holdAftermath outlasts a transaction that began within a hold, and that may still set rows aside.
	holdAftermath = 10 * domain.Second
)

// sweep is the backstop: it finds what is overdue from the rows alone, whatever became of its timer.
func (c *Consumer) sweep(ctx context.Context) error {
	var nextRestore time.Time
	return every(ctx, c.config.SweepEvery, func(ctx context.Context) error {
		if began := time.Now(); !began.Before(nextRestore) {
			c.restoreSetAside(ctx)
			nextRestore = time.Now().Add(restoreRestFactor * time.Since(began))
		}
		return c.sweepOnce(ctx)
	})
}

func (c *Consumer) sweepOnce(ctx context.Context) error {
	var overdue []domain.ActivityID
	var now domain.Time
	err := c.retry(ctx, "sweep", func(ctx context.Context) (err error) {
		overdue, now, err = c.overdue(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return c.expire(ctx, overdue, now)
}

// restoreSetAside reports whether there is anything to sweep for. What it fails to restore is left to the next sweep.
func (c *Consumer) restoreSetAside(ctx context.Context) bool {
	found, err := c.ledger.RestoreSetAside(ctx)
	if err != nil && ctx.Err() == nil {
		c.config.Logger.WarnContext(ctx, "failed, and will keep trying", "what", "restoring what expiry has set aside", "error", err)
	}
	return found
}

// overdue lists the activities in which something is due by the database's clock.
func (c *Consumer) overdue(ctx context.Context) (activities []domain.ActivityID, now domain.Time, err error) {
	if now, err = c.config.Store.Now(ctx); err == nil {
		activities, err = c.ledger.Overdue(ctx, now)
	}
	return activities, now, err
}

// resumeExpiry sweeps after each hold, since the expires from within it did nothing, or set rows aside.
func (c *Consumer) resumeExpiry(ctx context.Context) error {
	var swept domain.Time
	var endSeen time.Time
	return every(ctx, holdPoll, func(ctx context.Context) error {
		hold, err := c.ledger.ExpiryHold(ctx)
		if err != nil || hold.Held {
			return err
		}
		justEnded := hold.ResumesAt != swept
		if justEnded {
			endSeen = time.Now()
		}
		if time.Since(endSeen) > holdAftermath.Std() || !c.restoreSetAside(ctx) && !justEnded {
			return nil
		}
		if err := c.sweepOnce(ctx); err != nil {
			return err
		}
		swept = hold.ResumesAt
		return nil
	})
}

// sweepGaps makes up for the wake-ups that the timer has missed, without waiting for the next sweep.
func (c *Consumer) sweepGaps(ctx context.Context, timer broker.GappyTimer) error {
	for {
		select {
		case <-timer.Gaps():
			if err := c.sweepOnce(ctx); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
}
