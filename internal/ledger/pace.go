package ledger

import (
	"context"
	"time"
)

// paceRow holds the time, in microseconds, when the shared rate limit next allows an order.
const paceRow = "order-pace"

// Pace reserves a stretch of time under the rate limit that all of the database's consumers
// share, and returns how long to wait until it starts. Idle time allows no burst later.
func (l *Ledger) Pace(ctx context.Context, stretch time.Duration) (wait time.Duration, err error) {
	err = l.transact(ctx, func(tx session) error {
		bookedUntil, err := tx.pin(paceRow, 0)
		if err != nil {
			return err
		}
		now, err := tx.Now()
		if err != nil {
			return err
		}
		start := max(bookedUntil, now.Std().UnixMicro())
		wait = time.UnixMicro(start).Sub(now.Std())
		return tx.repin(paceRow, start+stretch.Microseconds())
	})
	return wait, err
}
