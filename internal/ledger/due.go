package ledger

import (
	"context"
	"database/sql"
	"slices"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// expiringTable has a due_at column, and an index that starts with it. The column
// is NULL or 0 if nothing is due, and negative while the row is set aside.
type expiringTable struct{ name, key string }

func expiringTables() []expiringTable {
	return []expiringTable{
		{tables.Groups.Name, tables.Groups.Key()}, {tables.Orders.Name, tables.Orders.Key()}, {tables.Refunds.Name, tables.Refunds.Key()}, {tables.Tasks.Name, tables.Tasks.Key()},
	}
}

func (s session) dueBy(table string, asOf domain.Time) *gorm.DB {
	return s.scheduled(table).Where("due_at > 0 AND due_at <= ?", asOf)
}

// scheduled repeats the condition of SQLite's partial index, which it uses only then.
func (s session) scheduled(table string) *gorm.DB {
	return s.From(table, table+"_by_due").Where("due_at <> 0")
}

func (l *loader) loadDue(query engine.DueQuery, state *engine.State) (err error) {
	if len(query.Activities) == 0 {
		return nil
	}
	s, due := l.session, &state.Due
	if err := s.loadHold(state); err != nil || query.AsOf < due.NotBefore {
		return err
	}
	skipping, err := s.skippingParked()
	if err != nil {
		return err
	}
	earliest := func(table string) *gorm.DB {
		return s.dueBy(table, query.AsOf).Scopes(sqldb.FilterIn("activity_id", query.Activities)).Order("due_at").Limit(query.Limit)
	}
	if due.Groups, err = readDue(l, state, tables.Groups, skipping(earliest(tables.Groups.Name), tables.Groups.Key()), activityOfGroup); err != nil {
		return err
	}
	if due.Orders, err = readDue(l, state, tables.Orders, skipping(earliest(tables.Orders.Name), tables.Orders.Key()), activityOfOrder); err != nil {
		return err
	}
	if _, err = tables.WithMoney(s.Session, due.Orders); err != nil {
		return err
	}
	if due.Refunds, err = tables.Refunds.Read(earliest(tables.Refunds.Name)); err != nil {
		return err
	}
	if slices.Contains(query.Activities, tables.NoActivity) {
		if due.Tasks, err = readDue(l, state, tables.Tasks, earliest(tables.Tasks.Name), activityOfTask); err != nil {
			return err
		}
	}
	sqldb.Index(state.Refunds, due.Refunds, tables.RefundID)
	sqldb.Index(state.Tasks, due.Tasks, tables.TaskID)
	sqldb.Index(state.Groups, due.Groups, tables.GroupID)
	sqldb.Index(state.Orders, due.Orders, tables.OrderID)
	return nil
}

// readDue sets the damaged rows aside and reads again, so that the query's limit counts sound rows alone.
func readDue[T any](l *loader, state *engine.State, t sqldb.Table[T], query *gorm.DB, activityOf func(*T) domain.ActivityID) ([]*T, error) {
	for {
		rows, damaged, err := t.ReadAll(query.Session(&gorm.Session{}))
		if err != nil || len(damaged) == 0 {
			return rows, err
		}
		if !l.skipsDamage {
			return nil, damaged[0].Cause
		}
		ids := make([]string, len(damaged))
		for i, bad := range damaged {
			ids[i], state.Damaged[engine.RowName{Table: t.Name, ID: bad.Cause.ID}] = bad.Cause.ID, bad.Cause
			l.damagedDue = append(l.damagedDue, engine.BadRow{ActivityID: activityOf(bad.Row), BadRowError: bad.Cause})
		}
		if err := l.negateDue(t.Name, t.Key(), ids, "due_at > 0"); err != nil {
			return nil, err
		}
	}
}

func activityOfGroup(g *domain.Group) domain.ActivityID { return g.ActivityID }

func activityOfOrder(o *domain.Order) domain.ActivityID { return o.ActivityID }

func activityOfTask(*domain.Task) domain.ActivityID { return tables.NoActivity }

// loadHold tells the rules what they must leave open.
func (s session) loadHold(state *engine.State) error {
	if s.replay != nil {
		state.Due.Awaits = s.replay.Awaits
		return nil
	}
	hold, err := s.expiryHold()
	if hold.HeldSince == 0 && state.Now < hold.ResumesAt {
		state.Due.OutageEnd, state.Due.OutageFloor = hold.OutageEndedAt, hold.floor
	} else {
		state.Due.NotBefore = hold.notBefore()
	}
	return err
}

// skippingParked returns a function that leaves the orders that await a parked
// payment, or their groups, out of a query. Usually there are none, and it adds nothing.
func (s session) skippingParked() (func(query *gorm.DB, idColumn string) *gorm.DB, error) {
	var some []string
	err := s.From(parkedTable.Name, "parked_messages_by_order").Where("pays_order IS NOT NULL").Limit(1).Pluck("pays_order", &some).Error
	return func(query *gorm.DB, idColumn string) *gorm.DB {
		if len(some) == 0 {
			return query
		}
		// A solo order has no group, and one NULL would make NOT IN match nothing.
		return query.Where(idColumn+" NOT IN (?)", s.awaitingPayment().Where(idColumn+" IS NOT NULL").Select(idColumn))
	}, err
}

// Overdue lists the activities in which something is due by asOf.
func (l *Ledger) Overdue(ctx context.Context, asOf domain.Time) (overdue []domain.ActivityID, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		overdue, err = activitiesWith(func(table string) *gorm.DB { return reading.dueBy(table, asOf) })
		return err
	})
	return overdue, err
}

// activitiesWith lists the activities that have some of the rows chosen from each expiring table.
func activitiesWith(rows func(table string) *gorm.DB) (all []domain.ActivityID, err error) {
	for _, table := range expiringTables() {
		var activities []domain.ActivityID
		if err := rows(table.name).Distinct().Pluck("activity_id", &activities).Error; err != nil {
			return nil, err
		}
		all = append(all, activities...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// Deadlines visits each deadline later than after, up to until, for a timer that has forgotten them.
func (l *Ledger) Deadlines(ctx context.Context, after, until domain.Time, visit func(domain.Deadline)) error {
	scan := func(rows *sql.Rows) error {
		var deadline domain.Deadline
		if err := rows.Scan(&deadline.At, &deadline.ActivityID); err != nil {
			return err
		}
		visit(deadline)
		return nil
	}
	return l.readWithTimeout(ctx, func(reading session) error {
		for _, table := range expiringTables() {
			if err := sqldb.EachRow(reading.dueBy(table.name, until).Where("due_at > ?", after).Distinct("due_at", "activity_id"), scan); err != nil {
				return err
			}
		}
		return nil
	})
}
