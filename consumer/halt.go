package consumer

import (
	"context"
	"errors"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

const checkLogEvery = time.Second

// requireLog fails while the database and the log disagree. Every step that decides or expires calls it first.
// It asks the servers only at the start, after a failure, and while they disagree.
func (c *Consumer) requireLog(ctx context.Context) error {
	if c.logChecked.Load() {
		return nil
	}
	return c.checkLog(ctx)
}

func (c *Consumer) checkLog(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*probeTimeout)
	defer cancel()
	err := CheckLog(ctx, c.config.Store, c.config.Log, c.config.Group)
	if err == nil || errors.Is(err, ledger.ErrLostCommits) || errors.Is(err, broker.ErrFatal) {
		c.logChecked.Store(err == nil)
	}
	return err
}

// watchLog finds a loss that no batch of this process has met, such as that of another consumer's commits.
func (c *Consumer) watchLog(ctx context.Context) error {
	var logged time.Time
	return every(ctx, checkLogEvery, func(ctx context.Context) error {
		switch err := c.checkLog(ctx); {
		case errors.Is(err, broker.ErrFatal):
			return err
		case errors.Is(err, ledger.ErrLostCommits) && time.Since(logged) > 30*time.Second:
			logged = time.Now()
			c.config.Logger.ErrorContext(ctx, "halted", "error", err)
		}
		return nil
	})
}
