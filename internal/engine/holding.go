package engine

import "github.com/pintuan-go/pintuan/domain"

// takeUnits holds a new order's stock, and counts it against its quotas and its buyer's limit.
func (b *Batch) takeUnits(order *domain.Order) {
	for line := range order.AllLines() {
		product := b.stock(line.ProductID)
		product.Available -= line.Quantity
		product.Held += line.Quantity
		b.countUnits(order, line.ProductID, line.Quantity)
	}
}

// sellUnits turns an order's held stock into sold.
func (b *Batch) sellUnits(order *domain.Order) {
	for line := range order.AllLines() {
		product := b.stock(line.ProductID)
		product.Held -= line.Quantity
		product.Sold += line.Quantity
	}
}

// returnUnits undoes takeUnits for some or all of a live order's units of a product.
func (b *Batch) returnUnits(order *domain.Order, id domain.ProductID, units domain.Units) {
	product := b.stock(id)
	b.addAvailable(product, units)
	if order.Status.Holding() {
		product.Held -= units
	} else {
		product.Sold -= units
	}
	b.countUnits(order, id, -units)
}

func (b *Batch) countUnits(order *domain.Order, product domain.ProductID, units domain.Units) {
	activity := loaded(b.State.Activities, order.ActivityID)
	if units < 0 && activity.Settings.TurnAway {
		b.noteQuotaBack(activity, activity.Item(product))
	}
	activity.Taken[product] += units
	b.touchActivity(activity)
	addIfCounted(b.State.Bought, buyerOf(order), units)
}

// addIfCounted updates a count only if this batch has loaded it. Counts are not stored: each batch adds them up from the orders.
func addIfCounted[K comparable](counts map[K]domain.Units, key K, units domain.Units) {
	if count, counted := counts[key]; counted {
		counts[key] = count + units
	}
}

// closeOrder returns all that a live order took, and refunds what was paid for it.
func (b *Batch) closeOrder(order *domain.Order, reason domain.Reason) {
	seated := order.Status.Holding() && !order.Solo
	for line := range order.AllLines() {
		b.returnUnits(order, line.ProductID, line.Kept())
	}
	b.countCoupon(order, -1)
	order.Reason, order.ClosedAt = reason, b.State.Now
	var refund *domain.Refund
	if payment := order.AcceptedPayment(); payment != nil && order.Unrefunded(payment) > 0 {
		refund = &domain.Refund{RefundID: domain.AutomaticRefundID(payment.PaymentID, domain.RefundRemainder), Amount: order.Unrefunded(payment), Reason: reason}
		b.addRefund(refund, payment, order)
	}
	b.moveOrder(order, domain.OrderClosed, domain.EventOrderClosed)
	if refund != nil {
		b.announceRefund(refund)
	}
	if seated {
		b.freeSeat(order)
	}
}
