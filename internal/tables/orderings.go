package tables

import (
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// The orders in which rows are listed. An index serves each.
var (
	NewestOrders     = sqldb.Ordering[domain.Order]{At: "placed_at", ID: "order_id", Descending: true, PlaceOf: placeOfOrder}
	OldestOrders     = sqldb.Ordering[domain.Order]{At: "placed_at", ID: "order_id", PlaceOf: placeOfOrder}
	OrdersByActivity = sqldb.Ordering[domain.Order]{Activity: "activity_id", At: "placed_at", ID: "order_id", Descending: true, PlaceOf: func(o *domain.Order) sqldb.Place {
		return sqldb.Place{Activity: o.ActivityID, At: int64(o.PlacedAt), ID: string(o.OrderID)}
	}}
	OldestPayments = sqldb.Ordering[domain.Payment]{At: "received_at", ID: "payment_id", PlaceOf: func(p *domain.Payment) sqldb.Place {
		return sqldb.Place{At: int64(p.ReceivedAt), ID: string(p.PaymentID)}
	}}
	OldestRefunds = sqldb.Ordering[domain.Refund]{At: "created_at", ID: "refund_id", PlaceOf: func(r *domain.Refund) sqldb.Place {
		return sqldb.Place{At: int64(r.CreatedAt), ID: string(r.RefundID)}
	}}
	// ClosestGroups is the order in which the engine matches buyers with groups, too.
	ClosestGroups = sqldb.Ordering[domain.Group]{Rank: "seats_to_pay", At: "ends_at", ID: "group_id", PlaceOf: func(g *domain.Group) sqldb.Place {
		return sqldb.Place{Rank: g.SeatsToPay(), At: int64(g.EndsAt), ID: string(g.GroupID)}
	}}
	SoonestTasks = sqldb.Ordering[domain.Task]{At: "due_at", ID: "task_id", PlaceOf: func(t *domain.Task) sqldb.Place {
		return sqldb.Place{At: int64(t.WakeAt), ID: string(t.TaskID)}
	}}
)

func placeOfOrder(o *domain.Order) sqldb.Place {
	return sqldb.Place{At: int64(o.PlacedAt), ID: string(o.OrderID)}
}
