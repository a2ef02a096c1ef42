package consumer

import (
	"context"
	"errors"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/retry"
)

// retry calls try until it succeeds, ctx ends, or it fails with broker.ErrFatal. An outage may last
// any time, so there is no limit. Each call should be short: Stuck reports one that never ends.
func (c *Consumer) retry(ctx context.Context, what string, try func(context.Context) error) error {
	return c.restartOnFailure(ctx, what, c.watched(what, try))
}

// restartOnFailure is retry for a loop, which may run for ever.
func (c *Consumer) restartOnFailure(ctx context.Context, what string, loop func(context.Context) error) error {
	policy := retry.Policy{FirstPause: 50 * time.Millisecond, LongestPause: time.Second, Warn: func(err error) {
		c.config.Logger.WarnContext(ctx, "failed, and will keep trying", "what", what, "error", err)
	}}
	return policy.Do(ctx, func() error {
		err := loop(ctx)
		if errors.Is(err, broker.ErrFatal) {
			return retry.Stop(err)
		}
		return err
	})
}

// sleep returns ctx's error if that ends first.
func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// every calls step at once, and then after each period, until it fails or ctx ends.
func every(ctx context.Context, period time.Duration, step func(context.Context) error) error {
	ticks := time.NewTicker(period)
	defer ticks.Stop()
	for {
		if err := step(ctx); err != nil {
			return err
		}
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return nil
		}
	}
}
