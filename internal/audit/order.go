package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// Order checks an order, with its payments attached, against its group, which may be nil.
func (a *Auditor) Order(order *domain.Order, group *domain.Group) {
	f := finding{a, "order", string(order.OrderID)}
	if !slices.Contains(domain.OrderStatuses(), order.Status) {
		f.fail(PromiseOneOutcome, fmt.Sprintf("has the unknown status %q", order.Status))
		return
	}
	if order.Status.Live() != (order.Reason == "") {
		f.fail(PromiseOneOutcome, fmt.Sprintf("is %s with the reason %q", order.Status, order.Reason))
	}
	if !order.Metadata.IsObjectOrAbsent() {
		a.damaged("orders", f.id, "column metadata: it is not a JSON object")
	}
	f.checkMoney(order)
	f.checkRestock(order)
	f.checkOrderTimes(order)
	if order.Status != domain.OrderRejected {
		a.checkSeat(order, group)
		f.checkTiers(order, group)
		a.count(order)
	}
}

func (f finding) checkMoney(order *domain.Order) {
	if order.Status != domain.OrderRejected {
		f.checkPrices(order)
	}
	accepted := 0
	for _, payment := range order.Payments {
		if payment.Accepted {
			accepted++
		}
	}
	wasPaid := order.Status.Live() && order.Status != domain.OrderUnpaid || order.Status == domain.OrderClosed && order.PaidAt != 0
	want := 0
	if wasPaid && order.Amount > 0 {
		want = 1
	}
	if accepted != want {
		f.failUnlessBad([]rowKey{paymentOf(order.OrderID)}, PromiseMoney, fmt.Sprintf("is %s and has %d accepted payments, not %d", order.Status, accepted, want))
	}
}

func (f finding) checkRestock(order *domain.Order) {
	var restocked domain.Units
	for _, refund := range order.Refunds {
		restocked += refund.Restock
	}
	if restocked != order.Restocked || order.Kept() < 0 {
		f.failUnlessBad([]rowKey{paymentOf(order.OrderID)}, PromiseLimits, fmt.Sprintf("has %d of %d units restocked, and its refunds restocked %d", order.Restocked, order.Quantity, restocked))
	}
	for _, line := range order.Lines {
		restocked = 0
		for _, refund := range order.Refunds {
			if cmp.Or(refund.ProductID, order.ProductID) == line.ProductID {
				restocked += refund.Restock
			}
		}
		if restocked != line.Restocked || line.Kept() < 0 {
			f.failUnlessBad([]rowKey{paymentOf(order.OrderID)}, PromiseLimits, fmt.Sprintf("has %d of %d units of %q restocked, and its refunds restocked %d", line.Restocked, line.Quantity, line.ProductID, restocked))
		}
	}
}

func (f finding) checkOrderTimes(order *domain.Order) {
	if deadline := order.TimesOutAt(); deadline != 0 {
		f.checkDeadline(order.DueAt, deadline, func() []rowKey { return rowsToClose(order) })
	}
	var deadline domain.Time
	switch order.Reason {
	case domain.PayTimeout:
		deadline = order.PayBy.Add(order.Grace)
	case domain.NotShipped:
		deadline = cmp.Or(order.ShipBy, domain.LatestTime)
	default:
	}
	if order.ClosedAt < deadline {
		f.fail(PromiseDeadlines, fmt.Sprintf("was closed at %v, before its deadline, %v", order.ClosedAt, deadline))
	}
	if (order.Status == domain.OrderShipped || order.Status == domain.OrderCompleted) != (order.ShippedAt != 0) {
		f.fail(PromiseOneOutcome, fmt.Sprintf("is %s, which does not agree with when it was shipped", order.Status))
	}
}

func (a *Auditor) checkSeat(order *domain.Order, group *domain.Group) {
	switch {
	case order.Solo:
		if order.GroupID != "" || order.Status == domain.OrderPaid {
			finding{a, "order", string(order.OrderID)}.fail(PromiseOneOutcome, "is solo, but has a group or waits for one")
		}
	case group == nil:
		a.Missing("buy_groups", string(order.GroupID), fmt.Sprintf("order %q", order.OrderID))
	case order.Status.Live() && group.SeatOf(order.OrderID) < 0:
		a.damaged("buy_groups", string(group.GroupID), fmt.Sprintf("its members lack order %q", order.OrderID))
	}
}

func (a *Auditor) count(order *domain.Order) {
	if a.taken[order.ActivityID] == nil {
		a.taken[order.ActivityID] = map[domain.ProductID]domain.Units{}
	}
	if !order.Status.Live() {
		return
	}
	for line := range order.AllLines() {
		stock := a.stock[line.ProductID]
		if order.Status.Holding() {
			stock.Held += line.Kept()
		} else {
			stock.Sold += line.Kept()
		}
		a.stock[line.ProductID] = stock
		a.taken[order.ActivityID][line.ProductID] += line.Kept()
	}
	if order.CouponID != "" {
		a.redeemed[order.CouponID]++
	}
}

// Payment checks a payment against its refunds, and its order, which may be nil.
func (a *Auditor) Payment(payment *domain.Payment, refunds []*domain.Refund, order *domain.Order) {
	f := finding{a, "payment", string(payment.PaymentID)}
	var refunded domain.Money
	for _, refund := range refunds {
		refunded += refund.Amount
	}
	backsOrder := payment.Accepted && order != nil && order.Status.Live()
	switch {
	case order == nil && (payment.Accepted || a.bad[keyOf("order", payment.OrderID)]):
		a.missingOrder(payment.OrderID, payment.ActivityID, fmt.Sprintf("payment %q", payment.PaymentID))
	case refunded > payment.Amount:
		f.fail(PromiseMoney, fmt.Sprintf("is of %d, but its refunds add up to %d", payment.Amount, refunded))
	case !backsOrder && refunded < payment.Amount:
		f.fail(PromiseMoney, fmt.Sprintf("backs no live order, and only %d of its %d is refunded", refunded, payment.Amount))
	case backsOrder && order.Status.Holding() && refunded > 0:
		f.fail(PromiseMoney, fmt.Sprintf("is refunded, but its order %q is %s", order.OrderID, order.Status))
	case backsOrder && payment.Amount != order.Amount:
		f.fail(PromiseMoney, fmt.Sprintf("is of %d, but paid order %q, of %d", payment.Amount, order.OrderID, order.Amount))
	}
}

// Refund checks a refund against its payment, which may be nil.
func (a *Auditor) Refund(refund *domain.Refund, payment *domain.Payment) {
	f := finding{a, "refund", string(refund.RefundID)}
	onlyRestocks := refund.Amount == 0 && refund.Restock > 0 && refund.Status == domain.RefundDone
	if onlyRestocks && refund.PaymentID == "" {
		return
	}
	if payment == nil {
		a.Missing("payments", string(refund.PaymentID), fmt.Sprintf("refund %q", refund.RefundID))
		a.bad[paymentOf(refund.OrderID)] = true
	} else if payment.OrderID != refund.OrderID {
		f.fail(PromiseMoney, fmt.Sprintf("is from payment %q, which order %q never had", refund.PaymentID, refund.OrderID))
	}
	if !slices.Contains(domain.RefundStatuses(), refund.Status) {
		f.fail(PromiseMoney, fmt.Sprintf("has the unknown status %q", refund.Status))
	}
	if refund.Status == domain.RefundDue {
		f.checkDeadline(refund.DueAt, max(refund.DueAt, -refund.DueAt), func() []rowKey {
			return []rowKey{keyOf("activity", refund.ActivityID), keyOf("order", refund.OrderID), keyOf("payment", refund.PaymentID)}
		})
	}
	if refund.Amount <= 0 && !onlyRestocks {
		f.fail(PromiseMoney, fmt.Sprintf("is of %d", refund.Amount))
	}
}
