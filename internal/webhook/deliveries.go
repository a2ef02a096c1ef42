package webhook

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
)

// Delivery is an event that the webhook has not accepted. It is either due for a retry, or parked.
type Delivery struct {
	EventID string `json:"eventId"`
	// Attempts and FailingSince start again at a replay.
	Attempts     int         `json:"attempts"`
	FailingSince domain.Time `json:"failingSince"`
	// Problem is why the last attempt failed.
	Problem  string      `json:"problem"`
	DueAt    domain.Time `json:"-"`
	ParkedAt domain.Time `json:"parkedAt"`
	Event    domain.JSON `json:"event"`
}

var deliveriesTable = sqldb.Table[Delivery]{Name: "webhook_deliveries", Columns: []sqldb.Column[Delivery]{
	sqldb.Text("event_id", func(d *Delivery) *string { return &d.EventID }),
	sqldb.Int("attempts", func(d *Delivery) *int { return &d.Attempts }).Mutable(),
	sqldb.Text("problem", func(d *Delivery) *string { return &d.Problem }).Mutable(),
	sqldb.Int("failing_since", func(d *Delivery) *domain.Time { return &d.FailingSince }).Mutable(),
	sqldb.Int("due_at", func(d *Delivery) *domain.Time { return &d.DueAt }).Optional().Mutable(),
	sqldb.Int("parked_at", func(d *Delivery) *domain.Time { return &d.ParkedAt }).Optional().Mutable(),
	sqldb.JSONText("event", func(d *Delivery) *domain.JSON { return &d.Event }),
}}

// Deliveries is the table of them.
type Deliveries struct{ db *sqldb.DB }

// DeliveriesOf returns the deliveries in a database.
func DeliveriesOf(database *store.Store) Deliveries { return Deliveries{ledger.Of(database).DB} }

// Settle forgets the accepted deliveries, and stores each failed one as reschedule returns it, in one transaction.
func (d Deliveries) Settle(ctx context.Context, accepted, failed []*Delivery, reschedule func(Delivery, domain.Time) Delivery) error {
	return d.db.Transact(ctx, func(tx sqldb.Session) error {
		now, err := tx.Now()
		if err == nil && len(accepted) > 0 {
			_, err = tx.DeleteWhere(deliveriesTable.Name, "event_id IN ?", eventIDsOf(accepted))
		}
		if err != nil {
			return err
		}
		return deliveriesTable.Upsert(tx, sqldb.Map(failed, func(delivery *Delivery) *Delivery {
			next := reschedule(*delivery, now)
			next.Problem = fmt.Sprintf("%.*s", ledger.ProblemRunes, next.Problem)
			return &next
		}))
	})
}

// Claim returns the longest overdue, up to limit, and keeps them from
// every other caller for lease. Those not settled by then fall due again.
// A damaged one is parked instead: it is returned with its ParkedAt and Problem, and must not be posted.
func (d Deliveries) Claim(ctx context.Context, limit int, lease domain.Duration) (claimed []*Delivery, err error) {
	if due, err := d.anyDue(ctx); err != nil || !due {
		return nil, err
	}
	err = d.db.Transact(ctx, func(tx sqldb.Session) error {
		now, err := tx.Now()
		if err != nil {
			return err
		}
		var damaged []sqldb.Damaged[Delivery]
		if claimed, damaged, err = deliveriesTable.ReadAll(deliveriesDue(tx, now).Limit(limit).Scopes(sqldb.SkippingLocked)); err != nil || len(claimed) == 0 {
			return err
		}
		if _, err = updateDeliveries(tx, eventIDsOf(claimed), "due_at = ?", "due_at", now.Add(lease)); err != nil {
			return err
		}
		return deliveriesTable.Upsert(tx, sqldb.Map(damaged, func(d sqldb.Damaged[Delivery]) *Delivery {
			d.Row.DueAt, d.Row.ParkedAt, d.Row.Problem = 0, now, d.Cause.Error()
			return d.Row
		}))
	})
	return claimed, err
}

// anyDue spares an idle poll the transaction, which on SQLite stops every writer.
func (d Deliveries) anyDue(ctx context.Context) (bool, error) {
	var ids []string
	err := d.db.ReadWithTimeout(ctx, func(reading sqldb.Session) error {
		now, err := reading.Now()
		if err != nil {
			return err
		}
		return deliveriesDue(reading, now).Select("event_id").Limit(1).Scan(&ids).Error
	})
	return len(ids) > 0, err
}

func deliveriesDue(s sqldb.Session, now domain.Time) *gorm.DB {
	return s.From(deliveriesTable.Name, "webhook_deliveries_by_due").Where("due_at <= ?", now).Order("due_at")
}

// updateDeliveries makes assignments, which take one time, in those of the rows whose column is set.
func updateDeliveries(s sqldb.Session, ids []string, assignments, column string, at domain.Time) (int, error) {
	rows := s.Dialect.Using(deliveriesTable.Name, sqldb.PrimaryKey)
	result := s.Gorm.Exec("UPDATE "+rows+" SET "+assignments+" WHERE event_id IN ? AND "+column+" IS NOT NULL", at, ids)
	return int(result.RowsAffected), result.Error
}

func deliveryID(d *Delivery) string { return d.EventID }

func eventIDsOf(deliveries []*Delivery) []string { return sqldb.Map(deliveries, deliveryID) }
