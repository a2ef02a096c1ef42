package store

import (
	"context"
	"fmt"
	"slices"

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
	// ActivityID narrows the list, unless it is empty.
	ActivityID domain.ActivityID
	// Status and Statuses keep the orders that are in any of them. With neither, all are kept.
	Status   domain.OrderStatus
	Statuses []domain.OrderStatus
	// WithoutRejected leaves the refusals out.
	WithoutRejected bool
	// WithGroups sets each order's Group, with one query for the page.
	WithGroups bool
}

// chosen returns those of all that are wanted, or all if none is. An empty status counts as none.
func chosen[S ~string](wanted, all []S) ([]S, error) {
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(status S) bool { return status == "" })
	for _, status := range wanted {
		if err := domain.CheckOptionalChoice("status", status, all); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(all, func(status S) bool { return len(wanted) > 0 && !slices.Contains(wanted, status) }), nil
}

// statuses validates the filter, and returns the statuses that it keeps.
func (f OrderFilter) statuses() ([]domain.OrderStatus, error) {
	switch {
	case f.UserID == "" && !f.AllUsers:
		return nil, &domain.InvalidError{Field: "userId", Cause: "is empty; set OrderFilter.AllUsers to list every user's orders"}
	case f.UserID != "" && f.AllUsers:
		return nil, &domain.InvalidError{Field: "userId", Cause: "cannot be set together with OrderFilter.AllUsers"}
	}
	statuses, err := chosen(append(slices.Clip(f.Statuses), f.Status), domain.OrderStatuses())
	return slices.DeleteFunc(statuses, func(status domain.OrderStatus) bool { return f.WithoutRejected && status == domain.OrderRejected }), err
}

// Orders lists orders, newest first. For all users and no one activity, it goes activity by activity.
func (s *Store) Orders(ctx context.Context, filter OrderFilter, paging Paging) (Page[domain.Order], error) {
	statuses, err := filter.statuses()
	if err != nil {
		return Page[domain.Order]{}, err
	}
	order := tables.NewestOrders
	if filter.AllUsers && filter.ActivityID == "" {
		order = tables.OrdersByActivity
	}
	order = order.FilteredBy(string(filter.UserID), string(filter.ActivityID), fmt.Sprint(statuses))
	return sqldb.Query(ctx, s.db.Snapshot, func(view sqldb.Session) (page Page[domain.Order], err error) {
		queries, err := filter.queries(view, statuses, paging)
		if err != nil {
			return page, err
		}
		if page, err = order.Page(view, tables.Orders, paging, queries...); err != nil {
			return page, err
		}
		if page.Items, err = tables.WithMoney(view, page.Items); err != nil || !filter.WithGroups {
			return page, err
		}
		return page, attachGroups(view, &page)
	})
}

// attachGroups names a damaged group among the page's damaged rows, and leaves its orders without one.
func attachGroups(s sqldb.Session, page *Page[domain.Order]) error {
	// A rejected order has the id of the group that it asked for, but no seat.
	seated := slices.DeleteFunc(slices.Clone(page.Items), func(o *domain.Order) bool { return o.Solo || o.Status == domain.OrderRejected })
	s = s.SkippingDamage(func(bad *domain.BadRowError) {
		page.Damaged = append(page.Damaged, sqldb.DamagedRow{Table: bad.Table, ID: bad.ID, Detail: bad.Detail})
	})
	groups := map[domain.GroupID]*domain.Group{}
	err := sqldb.LoadKeys(s, tables.Groups, sqldb.Map(seated, func(o *domain.Order) domain.GroupID { return o.GroupID }), groups, tables.GroupID)
	for _, order := range seated {
		if group := groups[order.GroupID]; group != nil {
			order.Group = group.Progress()
		}
	}
	return err
}

// queries are each in the list's order in an index.
func (f OrderFilter) queries(s sqldb.Session, statuses []domain.OrderStatus, paging Paging) ([]*gorm.DB, error) {
	if !f.AllUsers {
		return f.userQueries(s, statuses, paging)
	}
	return sqldb.Map(statuses, func(status domain.OrderStatus) *gorm.DB { return f.inActivity(tables.OrdersIn(s, status)) }), nil
}

func (f OrderFilter) inActivity(query *gorm.DB) *gorm.DB {
	if f.ActivityID == "" {
		return query
	}
	return query.Where("activity_id = ?", f.ActivityID)
}

// Refunds lists the refunds in any of statuses, or in all if there are none, oldest first.
func (s *Store) Refunds(ctx context.Context, statuses []domain.RefundStatus, paging Paging) (Page[domain.Refund], error) {
	statuses, err := chosen(statuses, domain.RefundStatuses())
	if err != nil {
		return Page[domain.Refund]{}, err
	}
	return sqldb.Query(ctx, s.db.Snapshot, func(view sqldb.Session) (Page[domain.Refund], error) {
		queries := sqldb.Map(statuses, func(status domain.RefundStatus) *gorm.DB { return tables.RefundsIn(view, status) })
		return tables.OldestRefunds.FilteredBy(fmt.Sprint(statuses)).Page(view, tables.Refunds, paging, queries...)
	})
}

// JoinableGroups lists an activity's open groups that have a free seat and a paid member, the closest to
// forming first. It lists none while the activity takes no orders: outside its window, paused or sold out.
func (s *Store) JoinableGroups(ctx context.Context, id domain.ActivityID, paging Paging) (Page[domain.Group], error) {
	return sqldb.Query(ctx, s.db.Snapshot, func(view sqldb.Session) (Page[domain.Group], error) {
		now, err := view.Now()
		if err != nil {
			return Page[domain.Group]{}, err
		}
		activities, err := readViews(view, []domain.ActivityID{id})
		if err != nil {
			return Page[domain.Group]{}, err
		}
		var queries []*gorm.DB
		if activity := activities[id]; activity != nil && activity.TakesOrders(now) {
			queries = append(queries, tables.ListedGroups(view, id, now))
		}
		return tables.ClosestGroups.FilteredBy(string(id)).Page(view, tables.Groups, paging, queries...)
	})
}

// Products lists the products' stock, by id.
func (s *Store) Products(ctx context.Context, paging Paging) (Page[domain.Product], error) {
	return listByID(s.db.Lister(ctx), tables.ProductCounts, paging)
}

// Coupons lists the coupons, by id.
func (s *Store) Coupons(ctx context.Context, paging Paging) (Page[domain.Coupon], error) {
	return listByID(s.db.Lister(ctx), tables.Coupons, paging)
}

func listByID[T any](s sqldb.Session, t sqldb.Table[T], paging Paging) (Page[T], error) {
	return t.ByKey().Page(s, t, paging, s.From(t.Name, sqldb.PrimaryKey))
}

// WaitingTasks lists the tasks that have neither fired nor been deleted, the soonest first.
func (s *Store) WaitingTasks(ctx context.Context, paging Paging) (Page[domain.Task], error) {
	reading := s.db.Lister(ctx)
	return tables.SoonestTasks.Page(reading, tables.Tasks, paging, reading.From(tables.Tasks.Name, "tasks_by_due").Where("due_at IS NOT NULL"))
}
