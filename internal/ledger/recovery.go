package ledger

import (
	"context"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// These serve `pintuan recover`, which runs while no consumer does.

// LatestOrderTime is when the newest order was decided, or 0. It reads a whole index.
func (l *Ledger) LatestOrderTime(ctx context.Context) (latest domain.Time, err error) {
	err = l.snapshot(ctx, func(view session) error {
		return view.Gorm.Table(tables.Orders.Name).Select("COALESCE(MAX(placed_at), 0)").Scan(&latest).Error
	})
	return latest, err
}

// EventPositions returns the offsets that Rebind was last given for the event lane.
func (l *Ledger) EventPositions(ctx context.Context) (broker.Offsets, error) {
	offsets := broker.Offsets{}
	return offsets, l.readWithTimeout(ctx, func(reading session) error {
		rows, err := positionsTable.Read(reading.Gorm.Table(positionsTable.Name).Where("lane = ?", broker.EventLane))
		for _, row := range rows {
			offsets[row.partition] = row.next
		}
		return err
	})
}

// RefundsByID looks up many refunds. It leaves out those that do not exist.
func (l *Ledger) RefundsByID(ctx context.Context, ids []domain.RefundID) (map[domain.RefundID]*domain.Refund, error) {
	refunds, err := sqldb.ReadKeys(l.DB.Reader(ctx), tables.Refunds, ids)
	return sqldb.Index(map[domain.RefundID]*domain.Refund{}, refunds, tables.RefundID), err
}

// RestoreRejections stores rejected orders as their events showed them, unless their ids are taken. It announces nothing.
// A rejection took no stock or seat, so no other row changes.
func (l *Ledger) RestoreRejections(ctx context.Context, orders []*domain.Order) error {
	return l.transact(ctx, func(tx session) error { return tables.Orders.InsertMissing(tx.Session, orders) })
}

// RestoreActivity makes due again what expiry has set aside in one activity, even while expiry is held.
func (l *Ledger) RestoreActivity(ctx context.Context, activity domain.ActivityID) (err error) {
	for more := true; more && err == nil; {
		err = l.transact(ctx, func(tx session) (err error) {
			more, err = tx.restore(activity, domain.LatestTime)
			return err
		})
	}
	return err
}
