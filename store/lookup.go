package store

import (
	"context"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// ErrNotFound is the answer of a look-up by an id that nothing has.
var ErrNotFound = sqldb.ErrNotFound

func lookUp[T any, K ~string](ctx context.Context, s *Store, t sqldb.Table[T], id K) (*T, error) {
	return sqldb.First(sqldb.ReadKeys(s.db.Reader(ctx), t, []K{id}))
}

// Product looks up a product's stock.
func (s *Store) Product(ctx context.Context, id domain.ProductID) (*domain.Product, error) {
	return lookUp(ctx, s, tables.ProductCounts, id)
}

// Group looks up a group.
func (s *Store) Group(ctx context.Context, id domain.GroupID) (*domain.Group, error) {
	return lookUp(ctx, s, tables.Groups, id)
}

// Coupon looks up a coupon.
func (s *Store) Coupon(ctx context.Context, id domain.CouponID) (*domain.Coupon, error) {
	return lookUp(ctx, s, tables.Coupons, id)
}

// Refund looks up a refund.
func (s *Store) Refund(ctx context.Context, id domain.RefundID) (*domain.Refund, error) {
	return lookUp(ctx, s, tables.Refunds, id)
}

// Task looks up a task that is waiting or has fired. A deleted one is ErrNotFound.
func (s *Store) Task(ctx context.Context, id domain.TaskID) (*domain.Task, error) {
	task, err := lookUp(ctx, s, tables.Tasks, id)
	if err == nil && task.Status == domain.TaskDeleted {
		return nil, ErrNotFound
	}
	return task, err
}

// Payment looks up a payment by the provider's id, with its refunds.
func (s *Store) Payment(ctx context.Context, id domain.PaymentID) (*domain.PaymentView, error) {
	return sqldb.Query(ctx, s.db.LookUpSnapshot, func(view sqldb.Session) (*domain.PaymentView, error) {
		payment, err := sqldb.First(sqldb.ReadKeys(view, tables.Payments, []domain.PaymentID{id}))
		if err != nil {
			return nil, err
		}
		refunds, err := tables.RefundsOf(view, []*domain.Payment{payment})
		if err != nil {
			return nil, err
		}
		return payment.View(refunds[id]), nil
	})
}

// Order looks up an order, with its payments and refunds. It is ErrNotFound until
// the request is decided. Concurrent calls share a query; do not change the order's slices.
func (s *Store) Order(ctx context.Context, id domain.OrderID) (*domain.Order, error) {
	return s.orders.get(ctx, id)
}

// Activity looks up an activity, with what remains of each item. Concurrent calls share a query, as for Order.
func (s *Store) Activity(ctx context.Context, id domain.ActivityID) (*domain.ActivityView, error) {
	if id == tables.NoActivity {
		return nil, ErrNotFound
	}
	return s.activities.get(ctx, id)
}

func (s *Store) readActivities(ctx context.Context, ids []domain.ActivityID) (map[domain.ActivityID]*domain.ActivityView, error) {
	return sqldb.Query(ctx, s.db.LookUpSnapshot, func(view sqldb.Session) (map[domain.ActivityID]*domain.ActivityView, error) {
		return readViews(view, ids)
	})
}

func readViews(s sqldb.Session, ids []domain.ActivityID) (map[domain.ActivityID]*domain.ActivityView, error) {
	activities, err := sqldb.ReadKeys(s, tables.Activities, ids)
	if err != nil {
		return nil, err
	}
	return tables.ViewsOf(s, activities)
}

// ActivityOfOrder reads only the activity's id, and so works on an order whose row is damaged.
func (s *Store) ActivityOfOrder(ctx context.Context, id domain.OrderID) (domain.ActivityID, error) {
	orders, _, err := tables.Orders.ReadAll(s.db.Reader(ctx).From(tables.Orders.Name, sqldb.PrimaryKey).Where("order_id = ?", id))
	order, err := sqldb.First(orders, err)
	if err != nil {
		return "", err
	}
	return order.ActivityID, nil
}

// Answers says what has become of each command, with a few queries for all of them.
// A command that names a damaged row counts as not decided.
func (s *Store) Answers(ctx context.Context, commands []domain.OnceCommand) ([]domain.Answer, error) {
	return ledger.Of(s).Answers(ctx, commands)
}

// Door serves a producer's door, which turns away the requests that cannot win. Programs need not call it themselves.
func (s *Store) Door(ctx context.Context, query domain.DoorQuery) (domain.DoorView, error) {
	if err := query.Validate(); err != nil {
		return domain.DoorView{}, err
	}
	return ledger.Of(s).Door(ctx, query)
}
