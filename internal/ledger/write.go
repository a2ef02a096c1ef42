package ledger

import (
	"slices"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// largeBatch is how many rows make it worth using a second goroutine or connection.
const largeBatch = 200

// writes returns the statements that store a batch. changes holds what its first part has decided.
func (s session) writes(batch *engine.Batch, changes *engine.Changes) sqldb.Statements {
	return func(emit func(sqldb.Statement) error) (err error) {
		defer s.markPoison(&err)
		if err := s.placeInParts(batch, changes, emit); err != nil {
			return err
		}
		d := s.Dialect
		return sqldb.InOrder(
			tables.Orders.UpdatesAlike(d, changes.Orders.Updated),
			writeRows(d, tables.Groups, changes.Groups),
			writeRows(d, tables.Payments, changes.Payments),
			writeRows(d, tables.Refunds, changes.Refunds),
			writeRows(d, tables.Outcomes, changes.Outcomes),
			writeRows(d, tables.Tasks, changes.Tasks),
			writeRows(d, tables.Coupons, changes.Coupons),
			writeRows(d, tables.Adjustments, changes.Adjustments),
			writeRows(d, tables.Products, changes.Products),
			writeRows(d, tables.Activities, changes.Activities),
			s.outboxInserts(changes),
		)(emit)
	}
}

func writeRows[T any](d sqldb.Dialect, t sqldb.Table[T], rows engine.Rows[T]) sqldb.Statements {
	return sqldb.InOrder(t.Inserts(d, rows.Inserted, ""), t.Upserts(d, rows.Updated))
}

// placeInParts inserts each part's new orders. While the server is busy with
// them, the next part is loaded on a second connection and decided.
func (s session) placeInParts(batch *engine.Batch, changes *engine.Changes, emit func(sqldb.Statement) error) error {
	sent := 0
	insertNew := func() error {
		placed := changes.Orders.Inserted[sent:]
		sent += len(placed)
		return tables.Orders.Inserts(s.Dialect, placed, "")(emit)
	}
	if err := insertNew(); err != nil || !batch.Next() {
		return err
	}
	return s.onSecondConnection(func(other session) error {
		for more := true; more; more = batch.Next() {
			if _, err := batch.Decide((&loader{session: other}).load); err != nil {
				return err
			}
			if err := insertNew(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s session) outboxInserts(changes *engine.Changes) sqldb.Statements {
	return func(emit func(sqldb.Statement) error) error {
		events := changes.Events
		if s.replay != nil && s.replay.Announce != nil {
			events = slices.DeleteFunc(slices.Clone(events), func(event domain.Event) bool { return !s.replay.Announce(&event) })
		}
		rows, err := outboxRowsOf(changes.Now, events, changes.Deadlines())
		if err != nil {
			return err
		}
		return outboxTable.Inserts(s.Dialect, rows, "")(emit)
	}
}
