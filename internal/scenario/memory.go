package scenario

import (
	"cmp"
	"context"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/engine"
)

// memory gives a batch copies of the rows that it asks for and no others, so
// that a row that is read unasked, or changed unlisted, fails a test.
type memory struct {
	tables Tables
	clock  func() domain.Time
}

// InMemory is the Open of a back end with no database.
func InMemory(clock func() domain.Time) Backend { return &memory{clock: clock} }

func (m *memory) Tables(context.Context) (*Tables, error) { return clone(&m.tables), nil }

func (m *memory) Apply(_ context.Context, requests []engine.Request) (*engine.Changes, error) {
	batch := engine.NewBatch(requests)
	batch.Split(1 + len(requests)%4)
	var changes *engine.Changes
	// placed has each order as it was at the end of its part, when a store would insert it.
	var placed []*domain.Order
	for more := true; more; more = batch.Next() {
		changes, _ = batch.Decide(m.load) // load cannot fail
		placed = append(placed, clone(changes.Orders.Inserted[len(placed):])...)
	}
	written := *changes
	written.Orders.Inserted = placed
	return changes, m.tables.Write(&written)
}

func (m *memory) load(need engine.Need, state *engine.State) error {
	t := &m.tables
	state.Now = m.clock()
	load(t.Activities, need.Activities, state.Activities)
	load(t.Orders, need.Orders, state.Orders)
	load(t.Orders, need.Members, state.Orders)
	load(t.Groups, need.Groups, state.Groups)
	load(t.Payments, need.Payments, state.Payments)
	load(t.Refunds, need.Refunds, state.Refunds)
	load(t.Outcomes, need.Outcomes, state.Outcomes)
	load(t.Adjustments, need.Adjustments, state.Adjustments)
	load(t.Products, need.Products, state.Products)
	load(t.Coupons, need.Coupons, state.Coupons)
	load(t.Tasks, need.Tasks, state.Tasks)
	loadCounts(t.bought, need.Bought, state.Bought)
	loadCounts(t.redeemed, need.Redeemed, state.Redeemed)
	for _, query := range need.Listed {
		listed := t.listed(query.ActivityID, state.Now)
		state.Listed[query.ActivityID] = load(t.Groups, listed[:min(len(listed), query.Limit)], state.Groups)
	}
	if len(need.Due.Activities) > 0 {
		state.Due.Groups = loadDue(t.Groups, need.Due, state.Groups, func(g *domain.Group) domain.Deadline {
			return domain.Deadline{ActivityID: g.ActivityID, At: g.DueAt}
		})
		state.Due.Orders = loadDue(t.Orders, need.Due, state.Orders, func(o *domain.Order) domain.Deadline {
			return domain.Deadline{ActivityID: o.ActivityID, At: o.DueAt}
		})
		state.Due.Refunds = loadDue(t.Refunds, need.Due, state.Refunds, func(r *domain.Refund) domain.Deadline {
			return domain.Deadline{ActivityID: r.ActivityID, At: r.DueAt}
		})
		state.Due.Tasks = loadDue(t.Tasks, need.Due, state.Tasks, func(t *domain.Task) domain.Deadline { return domain.Deadline{At: t.WakeAt} })
	}
	return nil
}

func loadCounts[K comparable](count func() map[K]domain.Units, keys []K, into map[K]domain.Units) {
	if len(keys) == 0 {
		return
	}
	counts := count()
	for _, key := range keys {
		into[key] = counts[key]
	}
}

// listed is the groups that a buyer may be matched with, the closest to forming first.
func (t *Tables) listed(activity domain.ActivityID, now domain.Time) (ids []domain.GroupID) {
	for id, g := range t.Groups {
		if g.ActivityID == activity && g.Status == domain.GroupOpen && g.EndsAt > now && len(g.Members) < g.Size && g.PaidSeats() > 0 {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b domain.GroupID) int {
		x, y := t.Groups[a], t.Groups[b]
		return cmp.Or(cmp.Compare(x.Size-x.PaidSeats(), y.Size-y.PaidSeats()), cmp.Compare(x.EndsAt, y.EndsAt), cmp.Compare(a, b))
	})
	return ids
}

func (t *Tables) redeemed() map[engine.Holder]domain.Units {
	redeemed := map[engine.Holder]domain.Units{}
	for _, order := range t.Orders {
		if order.Status.Live() && order.CouponID != "" {
			redeemed[engine.Holder{CouponID: order.CouponID, UserID: order.UserID}]++
		}
	}
	return redeemed
}

func load[K comparable, T any](table map[K]*T, keys []K, into map[K]*T) (rows []*T) {
	for _, key := range keys {
		if into[key] == nil {
			into[key] = clone(table[key])
		}
		rows = append(rows, into[key])
	}
	return rows
}

// loadDue breaks ties as the store's index does.
func loadDue[K ~string, T any](table map[K]*T, query engine.DueQuery, into map[K]*T, deadline func(*T) domain.Deadline) []*T {
	var keys []K
	for key, row := range table {
		if due := deadline(row); due.At > 0 && due.At <= query.AsOf && slices.Contains(query.Activities, due.ActivityID) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b K) int {
		x, y := deadline(table[a]), deadline(table[b])
		return cmp.Or(cmp.Compare(x.At, y.At), cmp.Compare(x.ActivityID, y.ActivityID), cmp.Compare(a, b))
	})
	return load(table, keys[:min(len(keys), query.Limit)], into)
}

func (t *Tables) bought() map[engine.Buyer]domain.Units {
	bought := map[engine.Buyer]domain.Units{}
	for _, order := range t.Orders {
		if order.Status != domain.OrderRejected && order.Status != domain.OrderClosed {
			bought[engine.Buyer{ActivityID: order.ActivityID, UserID: order.UserID}] += order.Quantity - order.Restocked
		}
	}
	return bought
}

func (t *Tables) adjusted() map[domain.ProductID]domain.Units {
	adjusted := map[domain.ProductID]domain.Units{}
	for _, adjustment := range t.Adjustments {
		adjusted[adjustment.ProductID] += adjustment.Delta
	}
	return adjusted
}

func (m *memory) Violations(_ context.Context, grace domain.Duration) (found []audit.Violation, _ error) {
	t := &m.tables
	auditor := audit.NewAuditor(m.clock(), grace, func(v audit.Violation) { found = append(found, v) })
	for _, order := range t.Orders {
		auditor.Order(order, t.Groups[order.GroupID])
	}
	for _, group := range t.Groups {
		auditor.Group(group, t.Orders)
	}
	t.auditMoney(auditor)
	adjusted := t.adjusted()
	for id, product := range t.Products {
		auditor.Product(product, adjusted[id])
	}
	for _, activity := range t.Activities {
		auditor.Activity(activity)
	}
	for buyer, units := range t.bought() {
		auditor.Buyer(buyer, units, t.Activities[buyer.ActivityID].LoosestUserLimit)
	}
	for _, coupon := range t.Coupons {
		auditor.Coupon(coupon)
	}
	for holder, count := range t.redeemed() {
		auditor.Holder(holder, count, t.Coupons[holder.CouponID].LoosestUserLimit)
	}
	for _, task := range t.Tasks {
		auditor.Task(task)
	}
	auditor.Finish()
	return found, nil
}

func (t *Tables) auditMoney(auditor *audit.Auditor) {
	refunds := map[domain.PaymentID][]*domain.Refund{}
	for _, refund := range t.Refunds {
		refunds[refund.PaymentID] = append(refunds[refund.PaymentID], refund)
		auditor.Refund(refund, t.Payments[refund.PaymentID])
	}
	for id, payment := range t.Payments {
		auditor.Payment(payment, refunds[id], t.Orders[payment.OrderID])
	}
}
