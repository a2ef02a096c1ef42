package ledger

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// purgeChunk is the most rows that one transaction deletes. No page of a merge is longer.
const purgeChunk = sqldb.MergePage

// Purge deletes the refusals without a payment, the outcomes, and the fired or deleted
// tasks that date from before a time. The log must hold no command that old, or a
// replay would decide it again. Any number of processes may purge at once.
func (l *Ledger) Purge(ctx context.Context, before domain.Time, pause sqldb.Pause) error {
	return sqldb.RunAll(
		func() error { return l.purgeRefusals(ctx, before, pause) },
		func() error { return l.purgeOutcomes(ctx, before, pause) },
		func() error { return l.purgeTasks(ctx, before, pause) },
	)
}

// purgeRefusals holds the activity's lock for each delete, so that a batch never writes back an order that has gone since it was loaded.
func (l *Ledger) purgeRefusals(ctx context.Context, before domain.Time, pause sqldb.Pause) error {
	reading := l.reader(ctx)
	return tables.EachActivity(reading.Session, []domain.OrderStatus{domain.OrderRejected}, func(activity domain.ActivityID, queries []*gorm.DB) error {
		// Most activities have nothing to purge, but each costs queries.
		if err := pause(0); err != nil {
			return err
		}
		return tables.OldestOrders.Merge(reading.Session, tables.Orders.Without("metadata", "details"), sqldb.Period{To: before}, queries, func(orders []*domain.Order) error {
			// A rejected order changes only when a payment arrives for it.
			orders = slices.DeleteFunc(orders, func(order *domain.Order) bool { return order.Version > 1 })
			if len(orders) == 0 {
				return pause(0)
			}
			return l.DB.DeleteChunk(ctx, pause, func(locking sqldb.Session) (int, error) {
				tx := session{Session: locking, ledger: l}
				locked := engine.State{Activities: map[domain.ActivityID]*domain.Activity{}}
				if err := tx.lockActivities([]domain.ActivityID{activity}, &locked); err != nil {
					return 0, err
				}
				return tx.DeleteWhere(tables.Orders.Name, "order_id IN ? AND version = 1 AND placed_at < ?", sqldb.Args(sqldb.Map(orders, tables.OrderID)), before)
			})
		})
	})
}

func (l *Ledger) purgeOutcomes(ctx context.Context, before domain.Time, pause sqldb.Pause) error {
	return purgeOldest(ctx, l, tables.Outcomes, "outcomes_by_time", "decided_at", before, pause, func(tx sqldb.Session, outcomes []*domain.Outcome) (int, error) {
		keys := sqldb.Map(outcomes, func(o *domain.Outcome) []any { return []any{o.Subject, string(o.Kind), string(o.CommandID)} })
		// SQLite seeks by the first list, since it makes no index range of the second.
		subjects := sqldb.Args(sqldb.Map(outcomes, func(o *domain.Outcome) string { return o.Subject }))
		return tx.DeleteWhere(tables.Outcomes.Name, "subject_id IN ? AND (subject_id, kind, command_id) IN ? AND decided_at + 0 < ?", subjects, keys, before)
	})
}

func (l *Ledger) purgeTasks(ctx context.Context, before domain.Time, pause sqldb.Pause) error {
	return purgeOldest(ctx, l, tables.Tasks, "tasks_by_end", "ended_at", before, pause, func(tx sqldb.Session, tasks []*domain.Task) (int, error) {
		return tx.DeleteWhere(tables.Tasks.Name, "task_id IN ? AND ended_at + 0 < ?", sqldb.Args(sqldb.Map(tasks, tables.TaskID)), before)
	})
}

// purgeOldest finds each chunk without a lock, so remove must check the time again: another process may have
// purged a row, and its key be in use anew. Adding 0 to the column keeps that check off the index.
func purgeOldest[T any](ctx context.Context, l *Ledger, t sqldb.Table[T], index, column string, before domain.Time, pause sqldb.Pause, remove func(sqldb.Session, []*T) (int, error)) error {
	for {
		rows, _, err := t.ReadAll(l.reader(ctx).From(t.Name, index).Where(column+" > 0 AND "+column+" < ?", before).Order(column).Limit(purgeChunk))
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := l.DB.DeleteChunk(ctx, pause, func(tx sqldb.Session) (int, error) { return remove(tx, rows) }); err != nil {
			return err
		}
	}
}
