//go:build e2e

package e2e

import (
	"errors"
	"net/http"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/e2e/rig"
)

// Every activity sells this one product, to groups of two.
const (
	product = "1001"
	price   = 990
)

func (d *deployment) stock(units domain.Units) {
	must(d.client.AdjustStock(d.t.Context(), domain.AdjustStock{ProductID: product, AdjustmentID: "opening", Delta: units}))(d.t)
}

func (d *deployment) open(activity domain.ActivityID, payTimeout, groupTTL domain.Duration, edits ...func(*domain.Settings)) {
	now := domain.TimeOf(time.Now())
	settings := domain.Settings{
		StartsAt: now.Add(-domain.Minute), EndsAt: now.Add(domain.Hour), GroupSize: 2, GroupTTL: groupTTL, PayTimeout: payTimeout,
		Items: []domain.Item{{ProductID: product, Price: new(domain.Money(price))}},
	}
	for _, edit := range edits {
		edit(&settings)
	}
	must(d.client.PutActivity(d.t.Context(), domain.PutActivity{ActivityID: activity, Settings: settings}))(d.t)
}

func requestFor(activity domain.ActivityID, id domain.OrderID) domain.Place {
	return domain.Place{OrderID: id, ActivityID: activity, ProductID: product, UserID: domain.UserID("buyer-" + id), Quantity: 1}
}

func paymentFor(order *domain.Order) domain.Pay {
	return domain.Pay{PaymentID: domain.PaymentID("pay-" + order.OrderID), OrderID: order.OrderID, ActivityID: order.ActivityID, Amount: order.Amount}
}

// place returns an unpaid order.
func (d *deployment) place(activity domain.ActivityID, id domain.OrderID) *domain.Order {
	d.t.Helper()
	order := must(d.waiting.Place(d.t.Context(), requestFor(activity, id)))(d.t)
	if order == nil || order.Status != domain.OrderUnpaid {
		d.t.Fatalf("order %s is %+v, want unpaid", id, order)
	}
	return order
}

// order is nil until the request is decided.
func (d *deployment) order(id domain.OrderID) *domain.Order {
	d.t.Helper()
	order, err := d.client.Order(d.t.Context(), id)
	if refusal, is := errors.AsType[*rig.StatusError](err); is && refusal.Status == http.StatusNotFound {
		return nil
	}
	return must(order, err)(d.t)
}

func (d *deployment) await(id domain.OrderID, status domain.OrderStatus) (order *domain.Order) {
	d.t.Helper()
	eventually(d.t, "order "+string(id)+" is "+string(status), func() bool {
		order = d.order(id)
		return order != nil && order.Status == status
	})
	return order
}

// awaitTimeout checks by the row, and by this process's clock, that an order closes neither early nor later than lateness.
func (d *deployment) awaitTimeout(placed *domain.Order, lateness domain.Duration) {
	d.t.Helper()
	closed := d.await(placed.OrderID, domain.OrderClosed)
	byRow, seen := closed.ClosedAt.Sub(placed.PayBy), domain.TimeOf(time.Now()).Sub(placed.PayBy)
	if closed.Reason != domain.PayTimeout || byRow < 0 || byRow > lateness || seen < byRow || seen > lateness+domain.Second {
		d.t.Errorf("closed as %s %s after its deadline, and was seen so %s after it; want a timeout within %s", closed.Reason, byRow, seen, lateness)
	}
}

func (d *deployment) wantHeld(units domain.Units) {
	d.t.Helper()
	if stock := must(d.client.Product(d.t.Context(), product))(d.t); stock.Held != units {
		d.t.Errorf("the stock is %+v, want %d held", stock, units)
	}
}
