package store

import (
	"context"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// OrderFilter chooses a list of orders. Set either UserID or AllUsers.
type OrderFilter struct {
	// UserID is whose orders to list. An empty one, as from a lost login, is an error.
	UserID domain.UserID
	// AllUsers lists every user's orders, as a back office does.
	AllUsers bool
	// ActivityID and Status narrow the list, unless they are empty.
	ActivityID domain.ActivityID
	Status     domain.OrderStatus
}

func (f OrderFilter) validate() error {
	switch {
	case f.UserID == "" && !f.AllUsers:
		return &domain.InvalidError{Field: "userId", Cause: "is empty; set OrderFilter.AllUsers to list every user's orders"}
	case f.UserID != "" && f.AllUsers:
		return &domain.InvalidError{Field: "userId", Cause: "cannot be set together with OrderFilter.AllUsers"}
	}
	return domain.CheckOptionalChoice("status", f.Status, domain.OrderStatuses())
}

// Orders lists orders, rejected ones too, newest first. For all users and no one activity, it goes activity by activity.
func (s *Store) Orders(ctx context.Context, filter OrderFilter, paging Paging) (Page[domain.Order], error) {
	if err := filter.validate(); err != nil {
		return Page[domain.Order]{}, err
	}
	order := tables.NewestOrders
	if filter.AllUsers && filter.ActivityID == "" {
		order = tables.OrdersByActivity
	}
	order = order.FilteredBy(string(filter.UserID), string(filter.ActivityID), string(filter.Status))
	return sqldb.Query(ctx, s.db.Snapshot, func(view sqldb.Session) (page Page[domain.Order], err error) {
		queries, err := filter.queries(view, paging)
		if err != nil {
			return page, err
		}
		if page, err = order.Page(view, tables.Orders, paging, queries...); err != nil {
			return page, err
		}
		page.Items, err = tables.WithMoney(view, page.Items)
		return page, err
	})
}

// queries are each in the list's order in an index.
func (f OrderFilter) queries(s sqldb.Session, paging Paging) ([]*gorm.DB, error) {
	if !f.AllUsers {
		return f.userQueries(s, paging)
	}
	return sqldb.Map(sqldb.OneOrAll(f.Status, domain.OrderStatuses()), func(status domain.OrderStatus) *gorm.DB {
		return f.inActivity(tables.OrdersIn(s, status))
	}), nil
}

func (f OrderFilter) inActivity(query *gorm.DB) *gorm.DB {
	if f.ActivityID == "" {
		return query
	}
	return query.Where("activity_id = ?", f.ActivityID)
}

// Refunds lists the refunds in a status, or in all if it is empty, oldest first.
func (s *Store) Refunds(ctx context.Context, status domain.RefundStatus, paging Paging) (Page[domain.Refund], error) {
	if err := domain.CheckOptionalChoice("status", status, domain.RefundStatuses()); err != nil {
		return Page[domain.Refund]{}, err
	}
	return sqldb.Query(ctx, s.db.Snapshot, func(view sqldb.Session) (Page[domain.Refund], error) {
		queries := sqldb.Map(sqldb.OneOrAll(status, domain.RefundStatuses()), func(status domain.RefundStatus) *gorm.DB { return tables.RefundsIn(view, status) })
		return tables.OldestRefunds.FilteredBy(string(status)).Page(view, tables.Refunds, paging, queries...)
	})
}

// JoinableGroups lists an activity's open groups that have a free seat and a paid member, the closest to forming first.
func (s *Store) JoinableGroups(ctx context.Context, activity domain.ActivityID, paging Paging) (Page[domain.Group], error) {
	reading := s.db.Lister(ctx)
	now, err := reading.Now()
	if err != nil {
		return Page[domain.Group]{}, err
	}
	return tables.ClosestGroups.FilteredBy(string(activity)).Page(reading, tables.Groups, paging, tables.ListedGroups(reading, activity, now))
}

// WaitingTasks lists the tasks that have neither fired nor been deleted, the soonest first.
func (s *Store) WaitingTasks(ctx context.Context, paging Paging) (Page[domain.Task], error) {
	reading := s.db.Lister(ctx)
	return tables.SoonestTasks.Page(reading, tables.Tasks, paging, reading.From(tables.Tasks.Name, "tasks_by_due").Where("due_at IS NOT NULL"))
}
