package consumer

import (
	"context"
	"time"

	"github.com/pintuan-go/pintuan/internal/ledger"
)

const retryPoll = 500 * time.Millisecond

// retryParked tries each parked command when its time comes, one transaction each.
func (c *Consumer) retryParked(ctx context.Context) error {
	return every(ctx, retryPoll, func(ctx context.Context) error {
		if err := c.requireLog(ctx); err != nil {
			return err
		}
		for {
			end := c.steps.begin("retry")
			message, err := c.ledger.RetryParked(ctx, c.config.Retries)
			if end(); err != nil || message == nil {
				return err
			}
			c.wakeRelays()
			if message.State == ledger.ParkedFailed && message.RetryAt == 0 && c.reported.first("out of retries: "+message.Problem) {
				c.config.Logger.ErrorContext(ctx, "a parked command has run out of retries; see pintuan messages", "message", message.ID, "problem", message.Problem)
			}
		}
	})
}
