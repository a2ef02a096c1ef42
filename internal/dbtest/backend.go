package dbtest

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/scenario"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
	"github.com/pintuan-go/pintuan/store"
)

// Backend is a Store as package scenario drives it.
type Backend struct{ *store.Store }

// Reusing gives every sale the same database, emptied, which is quicker than a new one. It splits even small batches into parts.
func Reusing(t *testing.T, config store.Config) scenario.Open {
	var clock func() domain.Time
	config.Clock = func() domain.Time { return clock() }
	db := Migrated(t, config)
	book := ledger.Of(db)
	book.PartSize = 2
	return func(next func() domain.Time) scenario.Backend {
		clock = next
		Check(t, Exec(t.Context(), book.DB, "DELETE FROM activities WHERE activity_id <> ''"))
		for name := range strings.FieldsSeq(SaleTables) {
			Check(t, Exec(t.Context(), book.DB, "DELETE FROM "+name))
		}
		return Backend{db}
	}
}

// Apply implements scenario.Backend.
func (b Backend) Apply(ctx context.Context, requests []engine.Request) (*engine.Changes, error) {
	return ledger.Of(b.Store).Apply(ctx, requests)
}

// SaleTables names the tables that a sale writes, besides activities.
const SaleTables = "products stock_adjustments orders buy_groups payments refunds coupons tasks outcomes outbox"

// Tables implements scenario.Backend.
func (b Backend) Tables(ctx context.Context) (*scenario.Tables, error) {
	var all engine.Changes
	err := ledger.Of(b.Store).DB.Snapshot(ctx, func(view sqldb.Session) error {
		return errors.Join(
			readAll(view, tables.Products, &all.Products), readAll(view, tables.Adjustments, &all.Adjustments),
			readAll(view, tables.Activities, &all.Activities), readAll(view, tables.Groups, &all.Groups),
			readAll(view, tables.Payments, &all.Payments), readAll(view, tables.Refunds, &all.Refunds),
			readAll(view, tables.Outcomes, &all.Outcomes), readAll(view, tables.Orders, &all.Orders),
			readAll(view, tables.Coupons, &all.Coupons), readAll(view, tables.Tasks, &all.Tasks),
			tables.AttachMoney(view, all.Orders.Inserted),
		)
	})
	rows := new(scenario.Tables)
	return rows, errors.Join(err, rows.Write(&all))
}

func readAll[T any](view sqldb.Session, t sqldb.Table[T], into *engine.Rows[T]) (err error) {
	into.Inserted, err = t.Read(view.Gorm.Table(t.Name).Where(t.Key() + " <> ''"))
	return err
}

// Violations delivers the events first, as a running relay would have.
func (b Backend) Violations(ctx context.Context, grace domain.Duration) ([]audit.Violation, error) {
	if _, err := Drain(ctx, b.Store); err != nil {
		return nil, err
	}
	return Violations(ctx, b.Store, grace)
}

// Violations runs the audit.
func Violations(ctx context.Context, db *store.Store, grace domain.Duration) (found []audit.Violation, err error) {
	_, err = audit.Run(ctx, ledger.Of(db).DB, grace, func(violation audit.Violation) { found = append(found, violation) })
	return found, err
}

// Drain empties the outbox of its events, and returns them.
func Drain(ctx context.Context, db *store.Store) (sent []broker.Record, err error) {
	for more := true; more && err == nil; {
		more, err = ledger.Of(db).RelayEvents(ctx, func(_ context.Context, records []broker.Record) error {
			sent = append(sent, records...)
			return nil
		})
	}
	return sent, err
}
