package webhook

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// deliveryChunk is the most deliveries that one transaction replays or parks.
const deliveryChunk = 1000

var longestParked = sqldb.Ordering[Delivery]{At: "parked_at", ID: "event_id", PlaceOf: func(d *Delivery) sqldb.Place {
	return sqldb.Place{At: int64(d.ParkedAt), ID: d.EventID}
}}

// Parked lists the events that the webhook was given up on, the longest parked first.
// One whose row is damaged is among them, with no Event, and a Problem that says so.
func (d Deliveries) Parked(ctx context.Context, paging sqldb.Paging) (sqldb.Page[Delivery], error) {
	reading := d.db.Lister(ctx)
	page, err := longestParked.Page(reading, deliveriesTable, paging, parkedDeliveries(reading))
	if err != nil || len(page.Damaged) == 0 {
		return page, err
	}
	ids := sqldb.Map(page.Damaged, func(row sqldb.DamagedRow) string { return row.ID })
	_, damaged, err := deliveriesTable.ReadAll(reading.From(deliveriesTable.Name, sqldb.PrimaryKey).Where("event_id IN ?", ids))
	for _, delivery := range damaged {
		delivery.Row.Event, delivery.Row.Problem = "", delivery.Cause.Error()
		page.Items = append(page.Items, delivery.Row)
	}
	slices.SortFunc(page.Items, func(a, b *Delivery) int { return longestParked.PlaceOf(a).Compare(longestParked.PlaceOf(b)) })
	return page, err
}

func parkedDeliveries(s sqldb.Session) *gorm.DB {
	return s.From(deliveriesTable.Name, "webhook_deliveries_by_parking").Where("parked_at IS NOT NULL")
}

// ParkOverdue parks a chunk of those that have been due for overdue or longer. It returns how many, so call it until that is none.
func (d Deliveries) ParkOverdue(ctx context.Context, overdue domain.Duration) (parked int, err error) {
	err = d.db.Transact(ctx, func(tx sqldb.Session) error {
		parked = 0
		now, err := tx.Now()
		if err != nil {
			return err
		}
		var ids []string
		err = deliveriesDue(tx, now.Add(-overdue)).Select("event_id").Limit(deliveryChunk).Scopes(sqldb.SkippingLocked).Scan(&ids).Error
		if err == nil && len(ids) > 0 {
			parked, err = updateDeliveries(tx, ids, "parked_at = ?, due_at = NULL", "due_at", now)
		}
		return err
	})
	return parked, err
}

// Replay makes due, as if they had never failed, those of the events that are parked. It returns how many were.
func (d Deliveries) Replay(ctx context.Context, eventIDs []string) (replayed int, err error) {
	for chunk := range slices.Chunk(eventIDs, deliveryChunk) {
		var count int
		err := d.db.Transact(ctx, func(tx sqldb.Session) error {
			now, err := tx.Now()
			if err == nil {
				count, err = updateDeliveries(tx, chunk, "due_at = ?, parked_at = NULL, attempts = 0", "parked_at", now)
			}
			return err
		})
		if err != nil {
			return replayed, err
		}
		replayed += count
	}
	return replayed, nil
}

// ReplayAll is Replay for all that are parked. After an error, call it again for the rest.
func (d Deliveries) ReplayAll(ctx context.Context) (replayed int, err error) {
	for {
		var ids []string
		err := parkedDeliveries(d.db.Reader(ctx)).Select("event_id").Limit(deliveryChunk).Scan(&ids).Error
		if err != nil || len(ids) == 0 {
			return replayed, err
		}
		count, err := d.Replay(ctx, ids)
		if replayed += count; err != nil {
			return replayed, err
		}
	}
}
