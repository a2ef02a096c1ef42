// Package tables maps the rows of package domain to their tables, and has the reads of them that several packages share.
package tables

import (
	"errors"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Activities is the table of domain.Activity.
var Activities = sqldb.Table[domain.Activity]{Name: "activities", Columns: []sqldb.Column[domain.Activity]{
	sqldb.Text("activity_id", func(a *domain.Activity) *domain.ActivityID { return &a.ActivityID }),
	sqldb.JSON("settings", func(a *domain.Activity) *storedSettings { return (*storedSettings)(a) }).Mutable().Checked(hasTerms),
	sqldb.JSON("taken", func(a *domain.Activity) *map[domain.ProductID]domain.Units { return &a.Taken }).Mutable(),
	sqldb.Int("loosest_user_limit", func(a *domain.Activity) *domain.Units { return &a.LoosestUserLimit }).Optional().Mutable(),
	sqldb.Int("version", func(a *domain.Activity) *int64 { return &a.Version }).Defaulted().Mutable(),
	sqldb.Packed("door", func(a *domain.Activity) *domain.DoorState { return a.Door }, unpackDoor).Mutable(),
	sqldb.Derived("ends_at", func(a *domain.Activity) int64 { return int64(a.Settings.EndsAt) }).Mutable(),
}}

// hasTerms refuses JSON that decodes, but to settings that would reject every order for good.
func hasTerms(a *domain.Activity) error {
	if a.ActivityID != NoActivity && (a.Settings.EndsAt == 0 || a.Settings.GroupSize == 0 || len(a.Settings.Items) == 0) {
		return errors.New("it lacks endsAt, groupSize or items")
	}
	return nil
}

// Products is the table of domain.Product.
var Products = sqldb.Table[domain.Product]{Name: "products", Columns: []sqldb.Column[domain.Product]{
	sqldb.Text("product_id", func(p *domain.Product) *domain.ProductID { return &p.ProductID }),
	sqldb.Int("available", func(p *domain.Product) *domain.Units { return &p.Available }).Mutable(),
	sqldb.Int("held", func(p *domain.Product) *domain.Units { return &p.Held }).Mutable(),
	sqldb.Int("sold", func(p *domain.Product) *domain.Units { return &p.Sold }).Mutable(),
	sqldb.Int("back_at", func(p *domain.Product) *domain.Time { return &p.BackAt }).Defaulted().Mutable(),
}}

// ProductCounts is Products as a shop reads it.
var ProductCounts = Products.Without("back_at")

// Adjustments is the table of domain.Adjustment.
var Adjustments = sqldb.Table[domain.Adjustment]{Name: "stock_adjustments", Columns: []sqldb.Column[domain.Adjustment]{
	sqldb.Text("product_id", func(a *domain.Adjustment) *domain.ProductID { return &a.ProductID }),
	sqldb.Text("adjustment_id", func(a *domain.Adjustment) *domain.AdjustmentID { return &a.AdjustmentID }),
	sqldb.Int("delta", func(a *domain.Adjustment) *domain.Units { return &a.Delta }),
	sqldb.Int("adjusted_at", func(a *domain.Adjustment) *domain.Time { return &a.AdjustedAt }),
}}

// Orders is the table of domain.Order.
var Orders = sqldb.Table[domain.Order]{Name: "orders", Columns: []sqldb.Column[domain.Order]{
	sqldb.Text("order_id", func(o *domain.Order) *domain.OrderID { return &o.OrderID }),
	sqldb.Text("activity_id", func(o *domain.Order) *domain.ActivityID { return &o.ActivityID }),
	sqldb.Text("product_id", func(o *domain.Order) *domain.ProductID { return &o.ProductID }),
	sqldb.Text("user_id", func(o *domain.Order) *domain.UserID { return &o.UserID }),
	sqldb.Int("quantity", func(o *domain.Order) *domain.Units { return &o.Quantity }),
	sqldb.Text("group_id", func(o *domain.Order) *domain.GroupID { return &o.GroupID }).Optional(),
	sqldb.Flag("matching", func(o *domain.Order) *bool { return &o.Match }),
	sqldb.Text("coupon_id", func(o *domain.Order) *domain.CouponID { return &o.CouponID }).Optional(),
	sqldb.Int("shipping_fee", func(o *domain.Order) *domain.Money { return &o.ShippingFee }).Optional(),
	sqldb.IntPointer("expected_amount", func(o *domain.Order) **domain.Money { return &o.ExpectedAmount }),
	sqldb.JSONText("metadata", func(o *domain.Order) *domain.JSON { return &o.Metadata }).Optional(),
	sqldb.Text("status", func(o *domain.Order) *domain.OrderStatus { return &o.Status }).Mutable(),
	sqldb.Derived("rejected", func(o *domain.Order) int64 { return sqldb.OneIf(o.Status == domain.OrderRejected) }),
	sqldb.Text("reason", func(o *domain.Order) *domain.Reason { return &o.Reason }).Defaulted().Mutable(),
	sqldb.Int("price", func(o *domain.Order) *domain.Money { return &o.Price }).Optional(),
	sqldb.Int("discount", func(o *domain.Order) *domain.Money { return &o.Discount }).Optional(),
	sqldb.Int("amount", func(o *domain.Order) *domain.Money { return &o.Amount }).Optional(),
	sqldb.Int("restocked", func(o *domain.Order) *domain.Units { return &o.Restocked }).Optional().Mutable(),
	sqldb.Text("tracking_number", func(o *domain.Order) *domain.TrackingNumber { return &o.TrackingNumber }).Optional().Mutable(),
	sqldb.Int("pay_by", func(o *domain.Order) *domain.Time { return &o.PayBy }).Optional(),
	sqldb.Int("grace_ms", func(o *domain.Order) *domain.Duration { return &o.Grace }).Optional(),
	sqldb.Int("ship_by", func(o *domain.Order) *domain.Time { return &o.ShipBy }).Defaulted().Mutable(),
	sqldb.Int("receive_by", func(o *domain.Order) *domain.Time { return &o.ReceiveBy }).Optional().Mutable(),
	sqldb.Int("placed_at", func(o *domain.Order) *domain.Time { return &o.PlacedAt }),
	sqldb.Int("paid_at", func(o *domain.Order) *domain.Time { return &o.PaidAt }).Defaulted().Mutable(),
	sqldb.Int("confirmed_at", func(o *domain.Order) *domain.Time { return &o.ConfirmedAt }).Defaulted().Mutable(),
	sqldb.Int("shipped_at", func(o *domain.Order) *domain.Time { return &o.ShippedAt }).Optional().Mutable(),
	sqldb.Int("completed_at", func(o *domain.Order) *domain.Time { return &o.CompletedAt }).Optional().Mutable(),
	sqldb.Int("closed_at", func(o *domain.Order) *domain.Time { return &o.ClosedAt }).Defaulted().Mutable(),
	sqldb.Int("reminded_at", func(o *domain.Order) *domain.Time { return &o.RemindedAt }).Optional().Mutable(),
	sqldb.Int("version", func(o *domain.Order) *int64 { return &o.Version }).Mutable(),
	sqldb.Int("due_at", func(o *domain.Order) *domain.Time { return &o.DueAt }).Defaulted().Mutable(),
	sqldb.Packed("details", packOrder, unpackOrder).Mutable(),
}}

// Groups is the table of domain.Group.
var Groups = sqldb.Table[domain.Group]{Name: "buy_groups", Columns: []sqldb.Column[domain.Group]{
	sqldb.Text("group_id", func(g *domain.Group) *domain.GroupID { return &g.GroupID }),
	sqldb.Text("activity_id", func(g *domain.Group) *domain.ActivityID { return &g.ActivityID }),
	sqldb.Text("status", func(g *domain.Group) *domain.GroupStatus { return &g.Status }).Mutable(),
	sqldb.Text("reason", func(g *domain.Group) *domain.Reason { return &g.Reason }).Optional().Mutable(),
	sqldb.Int("size", func(g *domain.Group) *int { return &g.Size }),
	sqldb.Int("form_if_paid", func(g *domain.Group) *int { return &g.FormAtDeadlineIfPaid }).Optional(),
	sqldb.Int("seats_left", func(g *domain.Group) *int { return &g.SeatsLeft }).Mutable(),
	sqldb.Derived("seats_to_pay", func(g *domain.Group) int64 { return int64(g.SeatsToPay()) }).Mutable(),
	sqldb.Text("leader_id", func(g *domain.Group) *domain.UserID { return &g.LeaderID }).Mutable(),
	sqldb.Int("opened_at", func(g *domain.Group) *domain.Time { return &g.OpenedAt }),
	sqldb.Int("ends_at", func(g *domain.Group) *domain.Time { return &g.EndsAt }),
	sqldb.Int("grace_ms", func(g *domain.Group) *domain.Duration { return &g.Grace }).Optional(),
	sqldb.Int("settled_at", func(g *domain.Group) *domain.Time { return &g.SettledAt }).Optional().Mutable(),
	sqldb.JSON("members", func(g *domain.Group) *[]domain.Member { return &g.Members }).Mutable(),
	sqldb.Int("version", func(g *domain.Group) *int64 { return &g.Version }).Mutable(),
	sqldb.Int("due_at", func(g *domain.Group) *domain.Time { return &g.DueAt }).Optional().Mutable(),
	sqldb.Packed("terms", packGroup, unpackGroup),
}}

// Payments is the table of domain.Payment.
var Payments = sqldb.Table[domain.Payment]{Name: "payments", Columns: []sqldb.Column[domain.Payment]{
	sqldb.Text("payment_id", func(p *domain.Payment) *domain.PaymentID { return &p.PaymentID }),
	sqldb.Text("order_id", func(p *domain.Payment) *domain.OrderID { return &p.OrderID }),
	sqldb.Text("activity_id", func(p *domain.Payment) *domain.ActivityID { return &p.ActivityID }),
	sqldb.Int("amount", func(p *domain.Payment) *domain.Money { return &p.Amount }),
	sqldb.Text("channel", func(p *domain.Payment) *domain.Channel { return &p.Channel }).Optional(),
	sqldb.Int("paid_at", func(p *domain.Payment) *domain.Time { return &p.PaidAt }).Optional(),
	sqldb.Flag("unlisted", func(p *domain.Payment) *bool { return &p.Unlisted }),
	sqldb.Flag("accepted", func(p *domain.Payment) *bool { return &p.Accepted }),
	sqldb.Text("reason", func(p *domain.Payment) *domain.Reason { return &p.Reason }).Optional(),
	sqldb.Int("received_at", func(p *domain.Payment) *domain.Time { return &p.ReceivedAt }),
}}

// Refunds is the table of domain.Refund.
var Refunds = sqldb.Table[domain.Refund]{Name: "refunds", Columns: []sqldb.Column[domain.Refund]{
	sqldb.Text("refund_id", func(r *domain.Refund) *domain.RefundID { return &r.RefundID }),
	sqldb.Text("payment_id", func(r *domain.Refund) *domain.PaymentID { return &r.PaymentID }),
	sqldb.Text("order_id", func(r *domain.Refund) *domain.OrderID { return &r.OrderID }),
	sqldb.Text("activity_id", func(r *domain.Refund) *domain.ActivityID { return &r.ActivityID }),
	sqldb.Text("channel", func(r *domain.Refund) *domain.Channel { return &r.Channel }).Optional(),
	sqldb.Int("amount", func(r *domain.Refund) *domain.Money { return &r.Amount }),
	sqldb.Text("reason", func(r *domain.Refund) *domain.Reason { return &r.Reason }),
	sqldb.Text("product_id", func(r *domain.Refund) *domain.ProductID { return &r.ProductID }).Optional(),
	sqldb.Int("restock", func(r *domain.Refund) *domain.Units { return &r.Restock }).Optional(),
	sqldb.Text("status", func(r *domain.Refund) *domain.RefundStatus { return &r.Status }).Mutable(),
	sqldb.Text("note", func(r *domain.Refund) *string { return &r.Note }).Optional().Mutable(),
	sqldb.Int("created_at", func(r *domain.Refund) *domain.Time { return &r.CreatedAt }),
	sqldb.Int("updated_at", func(r *domain.Refund) *domain.Time { return &r.UpdatedAt }).Optional().Mutable(),
	sqldb.Int("version", func(r *domain.Refund) *int64 { return &r.Version }).Mutable(),
	sqldb.Int("due_at", func(r *domain.Refund) *domain.Time { return &r.DueAt }).Optional().Mutable(),
	sqldb.Int("backoff_ms", func(r *domain.Refund) *domain.Duration { return &r.Backoff }).Optional().Mutable(),
}}

// Coupons is the table of domain.Coupon.
var Coupons = sqldb.Table[domain.Coupon]{Name: "coupons", Columns: []sqldb.Column[domain.Coupon]{
	sqldb.Text("coupon_id", func(c *domain.Coupon) *domain.CouponID { return &c.CouponID }),
	sqldb.Int("amount_off", func(c *domain.Coupon) *domain.Money { return &c.AmountOff }).Mutable(),
	sqldb.IntPointer("total", func(c *domain.Coupon) **domain.Units { return &c.Total }).Mutable(),
	sqldb.Int("available", func(c *domain.Coupon) *domain.Units { return &c.Available }).Mutable(),
	sqldb.Int("per_user_limit", func(c *domain.Coupon) *domain.Units { return &c.PerUserLimit }).Optional().Mutable(),
	sqldb.Int("loosest_user_limit", func(c *domain.Coupon) *domain.Units { return &c.LoosestUserLimit }).Optional().Mutable(),
	sqldb.Packed("conditions", packCoupon, unpackCoupon).Mutable(),
}}

// Tasks is the table of domain.Task.
var Tasks = sqldb.Table[domain.Task]{Name: "tasks", Columns: []sqldb.Column[domain.Task]{
	sqldb.Text("task_id", func(t *domain.Task) *domain.TaskID { return &t.TaskID }),
	sqldb.Int("fires_at", func(t *domain.Task) *domain.Time { return &t.DueAt }).Mutable(),
	sqldb.JSONText("payload", func(t *domain.Task) *domain.JSON { return &t.Payload }).Optional().Mutable(),
	sqldb.Text("status", func(t *domain.Task) *domain.TaskStatus { return &t.Status }).Mutable(),
	sqldb.Int("put_at", func(t *domain.Task) *domain.Time { return &t.PutAt }).Mutable(),
	sqldb.Int("ended_at", func(t *domain.Task) *domain.Time { return &t.EndedAt }).Optional().Mutable(),
	sqldb.Int("version", func(t *domain.Task) *int64 { return &t.Version }).Mutable(),
	sqldb.Int("due_at", func(t *domain.Task) *domain.Time { return &t.WakeAt }).Optional().Mutable(),
}}

// Outcomes is the table of domain.Outcome.
var Outcomes = sqldb.Table[domain.Outcome]{Name: "outcomes", Columns: []sqldb.Column[domain.Outcome]{
	sqldb.Text("subject_id", func(o *domain.Outcome) *string { return &o.Subject }),
	sqldb.Text("kind", func(o *domain.Outcome) *domain.CommandKind { return &o.Kind }),
	sqldb.Text("command_id", func(o *domain.Outcome) *domain.CommandID { return &o.CommandID }),
	sqldb.Text("activity_id", func(o *domain.Outcome) *domain.ActivityID { return &o.ActivityID }),
	sqldb.Text("reason", func(o *domain.Outcome) *domain.Reason { return &o.Reason }).Optional(),
	sqldb.Text("digest", func(o *domain.Outcome) *string { return &o.Digest }),
	sqldb.Int("decided_at", func(o *domain.Outcome) *domain.Time { return &o.DecidedAt }),
}}
