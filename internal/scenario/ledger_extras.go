package scenario

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// extras is the ledger's record of coupons, refunds and tasks.
type extras struct {
	coupons    map[domain.CouponID]domain.PutCoupon
	unrefunded map[domain.PaymentID]domain.Money
	refunds    map[domain.RefundID]*domain.Refund
	// givenBack and restocked add up the shop's own refunds, and those that tiers call for.
	givenBack map[domain.OrderID]domain.Money
	restocked map[lineKey]domain.Units
	// terms has the settings that each order was placed under, and formedWith the size of each formed group.
	terms      map[domain.OrderID]domain.Settings
	formedWith map[domain.GroupID]int
	waiting    map[domain.TaskID]domain.PutTask
	fired      map[domain.TaskID]bool
}

func newExtras() extras {
	return extras{
		coupons: map[domain.CouponID]domain.PutCoupon{}, unrefunded: map[domain.PaymentID]domain.Money{},
		refunds: map[domain.RefundID]*domain.Refund{}, givenBack: map[domain.OrderID]domain.Money{},
		terms: map[domain.OrderID]domain.Settings{}, formedWith: map[domain.GroupID]int{},
		restocked: map[lineKey]domain.Units{}, waiting: map[domain.TaskID]domain.PutTask{}, fired: map[domain.TaskID]bool{},
	}
}

type lineKey struct {
	order   domain.OrderID
	product domain.ProductID
}

// units is what an order has kept of each product.
func (l *ledger) units(order *domain.Order) map[domain.ProductID]domain.Units {
	units := map[domain.ProductID]domain.Units{}
	for line := range order.AllLines() {
		units[line.ProductID] = line.Quantity - l.restocked[lineKey{order.OrderID, line.ProductID}]
	}
	return units
}

func (l *ledger) noteRefund(event domain.Event) error {
	refund := event.Refund
	if refund == nil {
		return nil
	}
	earlier := l.refunds[refund.RefundID]
	l.refunds[refund.RefundID] = refund
	switch {
	case earlier == nil:
		l.kept -= refund.Amount
		l.unrefunded[refund.PaymentID] -= refund.Amount
	case earlier.Status == domain.RefundDone, earlier.Amount != refund.Amount,
		earlier.Status == refund.Status && refund.Status != domain.RefundDue,
		earlier.Status != refund.Status && refund.Version <= earlier.Version:
		return fmt.Errorf("P4: %s follows %+v", describeEvent(event), earlier)
	}
	if order := l.live[refund.OrderID]; l.unrefunded[refund.PaymentID] < 0 || order != nil && slices.Min(slices.Collect(maps.Values(l.units(order)))) < 0 {
		return fmt.Errorf("P4: %s gives back more than was paid or bought", describeEvent(event))
	}
	return nil
}

func (l *ledger) noteTask(event domain.Event) error {
	if event.Task == nil {
		return nil
	}
	id := event.Task.TaskID
	if put, waits := l.waiting[id]; !waits || l.fired[id] || put != event.Task.PutTask || event.Time < put.DueAt {
		return fmt.Errorf("P5: %s at %s, but the shop asked for %+v", describeEvent(event), relative(event.Time), put)
	}
	delete(l.waiting, id)
	l.fired[id] = true
	return nil
}

// checkExpired wants nothing left that an expire should have reached.
func (l *ledger) checkExpired(command domain.Command, decided Decisions) error {
	expire, is := command.(domain.Expire)
	if !is {
		return nil
	}
	asOf := min(expire.AsOf, decided.Batches[0].Now)
	for id, task := range l.waiting {
		if expire.ActivityID == "" && task.DueAt <= asOf {
			return fmt.Errorf("P5: task %s is still waiting", id)
		}
	}
	for id, order := range l.live {
		if deadline := deadlineOf(order); order.ActivityID == expire.ActivityID && deadline != 0 && deadline <= asOf {
			return fmt.Errorf("P5: order %s is still %s", id, order.Status)
		}
	}
	return nil
}

func deadlineOf(order *domain.Order) domain.Time {
	return map[domain.OrderStatus]domain.Time{
		domain.OrderUnpaid: order.PayBy.Add(order.Grace), domain.OrderConfirmed: order.ShipBy, domain.OrderShipped: order.ReceiveBy,
	}[order.Status]
}

// steps is the state diagram: the statuses that each event may follow.
var steps = map[domain.EventType][]domain.OrderStatus{
	domain.EventOrderPaid:      {domain.OrderUnpaid},
	domain.EventOrderConfirmed: {domain.OrderPaid},
	domain.EventOrderShipped:   {domain.OrderConfirmed},
	domain.EventOrderTracking:  {domain.OrderShipped, domain.OrderCompleted},
	domain.EventOrderCompleted: {domain.OrderShipped},
	domain.EventOrderClosed:    {domain.OrderUnpaid, domain.OrderPaid, domain.OrderConfirmed},
	domain.EventOrderReminder:  {domain.OrderUnpaid, domain.OrderConfirmed, domain.OrderCompleted},
}

func checkStep(event domain.Event, earlier *domain.Order) error {
	if earlier == nil {
		return nil
	}
	timedOut := event.Order.Reason == domain.PayTimeout || event.Order.Reason == domain.NotShipped
	if !slices.Contains(steps[event.Type], earlier.Status) || timedOut && event.Time < deadlineOf(earlier) {
		return fmt.Errorf("P5: %s at %s follows %+v", describeEvent(event), relative(event.Time), earlier)
	}
	return nil
}

func (l *ledger) checkCoupons(tables *Tables) error {
	for id, coupon := range l.coupons {
		held := l.countLive(func(o *domain.Order) bool { return o.CouponID == id })
		if available := tables.Coupons[id].Available; available != *coupon.Total-held || available < 0 {
			return fmt.Errorf("P2: coupon %s has %d of %d available, and %d orders hold it", id, available, *coupon.Total, held)
		}
	}
	return nil
}

func (l *ledger) countLive(counts func(*domain.Order) bool) (count domain.Units) {
	for _, order := range l.live {
		if counts(order) {
			count++
		}
	}
	return count
}
