//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/e2e/rig"
)

// Of one group of three, one order is received, one completes by itself, and one is never shipped.
func TestLifeCycleRunsOnTimersAlone(t *testing.T) {
	t.Parallel()
	f, ctx := newFleet(t), t.Context()
	f.startConsumers(1, noSweep)
	f.stock(10)
	now := domain.TimeOf(time.Now())
	must(f.client.PutActivity(ctx, domain.PutActivity{ActivityID: "sale", Settings: domain.Settings{
		StartsAt: now.Add(-domain.Minute), EndsAt: now.Add(domain.Hour), GroupSize: 3, GroupTTL: domain.Hour, PayTimeout: domain.Hour,
		Items:       []domain.Item{{ProductID: product, Price: new(domain.Money(price)), LeaderPrice: new(domain.Money(900)), LeaderUnits: 2}},
		ShipTimeout: 3 * domain.Second, ReceiveTimeout: 1500 * domain.Millisecond,
		Reminders: []domain.Reminder{{Kind: domain.RemindToReview, After: 200 * domain.Millisecond}},
	}}))(t)
	must(f.client.PutCoupon(ctx, domain.PutCoupon{CouponID: "off", AmountOff: 100, Total: new(domain.Units(3))}))(t)
	for id, amount := range f.buyInOneGroup("received", "silent", "unshipped") {
		if want := map[bool]domain.Money{true: 2*900 - 100, false: 2*price - 100}[id == "received"]; amount != want {
			t.Errorf("%s costs %d, want %d", id, amount, want)
		}
	}

	must(f.client.Ship(ctx, domain.Ship{OrderID: "silent"}))(t)
	must(f.waiting.Ship(ctx, domain.Ship{OrderID: "received", TrackingNumber: "SF1"}))(t)
	must(f.waiting.Receive(ctx, domain.Receive{OrderID: "received"}))(t)
	must(f.waiting.Refund(ctx, domain.RefundOrder{RefundID: "part", OrderID: "received", Amount: 800, Reason: "torn", Restock: 1}))(t)
	must(f.waiting.RefundDone(ctx, "part"))(t)
	task := f.fireOneTaskOfTwo()

	silent, unshipped := f.await("silent", domain.OrderCompleted), f.await("unshipped", domain.OrderClosed)
	for what, late := range map[string]domain.Duration{
		"receiveTimeout": silent.CompletedAt.Sub(silent.ReceiveBy), "shipTimeout": unshipped.ClosedAt.Sub(unshipped.ShipBy), "the task": task.EndedAt.Sub(task.DueAt),
	} {
		if late < 0 || late > promptly {
			t.Errorf("%s came %s after its deadline", what, late)
		}
	}
	eventually(t, "both are reminded", func() bool { return f.order("silent").RemindedAt != 0 && f.order("received").RemindedAt != 0 })

	due := must(rig.List[domain.Refund](ctx, f.client, "/v1/refunds?status=due"))(t).Items
	if len(due) != 1 || due[0].Reason != domain.NotShipped || due[0].Amount != unshipped.Amount {
		t.Fatalf("the due refunds are %+v, want that of the unshipped order", due)
	}
	completed := must(rig.List[domain.Order](ctx, f.client, "/v1/orders?activityId=sale&status=completed"))(t).Items
	stock, coupon := must(f.client.Product(ctx, product))(t), must(f.client.Coupon(ctx, "off"))(t)
	if len(completed) != 2 || stock.Available != 7 || stock.Sold != 3 || coupon.Available != 1 {
		t.Errorf("%d orders are completed, the stock is %+v and the coupon %+v", len(completed), stock, coupon)
	}
	f.wantStories(map[string]string{
		"order/received": "placed paid confirmed shipped completed reminder", "order/silent": "placed paid confirmed shipped completed reminder",
		"order/unshipped": "placed paid confirmed closed", "group/received": "formed",
		"refund/part": "due done", "refund/" + string(due[0].RefundID): "due", "task/kept": "due", "task/deleted": "",
	})
	f.audit()
}

// buyInOneGroup has each buyer match, with the coupon, and pay. It returns the amounts.
func (d *deployment) buyInOneGroup(ids ...domain.OrderID) map[domain.OrderID]domain.Money {
	amounts := map[domain.OrderID]domain.Money{}
	for _, id := range ids {
		request := requestFor("sale", id)
		request.Quantity, request.Match, request.CouponID = 2, true, "off"
		order := must(d.waiting.Place(d.t.Context(), request))(d.t)
		amounts[id] = must(d.waiting.Pay(d.t.Context(), paymentFor(order)))(d.t).Amount
	}
	return amounts
}

// fireOneTaskOfTwo gives both one deadline, so that the deleted one would have fired with the one that it returns.
func (d *deployment) fireOneTaskOfTwo() (kept *domain.Task) {
	dueAt := domain.TimeOf(time.Now()).Add(2 * domain.Second)
	for _, id := range []domain.TaskID{"deleted", "kept"} {
		must(d.client.PutTask(d.t.Context(), domain.PutTask{TaskID: id, DueAt: dueAt, Payload: `{"seat":5}`}))(d.t)
	}
	check(d.t, d.client.DeleteTask(d.t.Context(), "deleted"))
	eventually(d.t, "the task has fired", func() bool {
		kept = must(d.client.Task(d.t.Context(), "kept"))(d.t)
		return kept.Status == domain.TaskFired
	})
	return kept
}

// wantStories takes the last words of each subject's event types, in the order of its versions.
func (d *deployment) wantStories(stories map[string]string) {
	d.t.Helper()
	d.awaitEmptyOutbox()
	events := d.readEvents()
	for subject, want := range stories {
		var story []string
		slices.SortFunc(events[subject], func(a, b event) int { return int(a.Data.Version - b.Data.Version) })
		for _, e := range events[subject] {
			story = append(story, strings.Split(e.Type, ".")[2])
		}
		if got := strings.Join(story, " "); got != want {
			d.t.Errorf("the events of %s are %q, want %q", subject, got, want)
		}
	}
}
