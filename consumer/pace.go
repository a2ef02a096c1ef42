package consumer

import (
	"context"
	"time"

	"github.com/pintuan-go/pintuan/broker"
)

// pacedBatches is how many batches a second's worth of orders is cut into, so that the load is even.
const pacedBatches = 20

// contendedBatch is the most orders in a batch that others wait for.
const contendedBatch = 1000

func (c *Consumer) paces(lane broker.Lane) bool {
	return lane == broker.OrderLane && c.config.MaxRate > 0
}

// batchSize keeps batches of orders short while they take turns with payments, each of which may wait for two of them.
func (c *Consumer) batchSize(lane broker.Lane) int {
	size := c.config.MaxBatch
	if lane == broker.OrderLane && c.ledger.Contended() {
		size = min(size, contendedBatch)
	}
	if c.paces(lane) {
		size = min(size, c.config.MaxRate/pacedBatches)
	}
	return max(1, size)
}

// pace waits for a batch's turn under MaxRate. It holds no lock meanwhile.
func (c *Consumer) pace(ctx context.Context, lane broker.Lane, orders int) error {
	if !c.paces(lane) || orders == 0 {
		return nil
	}
	stretch := time.Duration(orders) * time.Second / time.Duration(c.config.MaxRate)
	return c.retry(ctx, "pacing", func(ctx context.Context) error {
		wait, err := c.ledger.Pace(ctx, stretch)
		if err != nil {
			return err
		}
		return sleep(ctx, wait)
	})
}
