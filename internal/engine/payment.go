package engine

import (
	"fmt"

	"github.com/pintuan-go/pintuan/domain"
)

type pay struct{ domain.Pay }

func (c pay) names() names { return names{order: c.OrderID, payment: c.PaymentID} }

func (c pay) effects() effects { return effects{paysOrder: true} }

// content leaves out the activity, and the details that a provider's notice and its query API spell differently.
func (c pay) content() string { return fmt.Sprintf("%q %d", c.OrderID, c.Amount) }

func (c pay) recall(s *State) (domain.Result, bool) {
	earlier := loaded(s.Payments, c.PaymentID)
	if earlier == nil {
		return domain.Result{}, false
	}
	return repeated(pay{earlier.Pay}.content() == c.content(), "")
}

func (c pay) decide(b *Batch) domain.Result {
	order := b.State.orderIn(c.ActivityID, c.OrderID)
	if order == nil && b.State.Orders[c.OrderID] != nil {
		// A cancel in this batch has just made the order, in another activity. The next batch redirects the payment there.
		return unfinished
	}
	if order == nil && b.mayWait {
		return domain.Result{Verdict: domain.Deferred}
	}
	b.recordPayment(c.Pay, order, c.mismatch(order))
	return applied
}

// mismatch is why the payment cannot pay order, or none. No time is compared: a
// payment is late only if the order's expiry is ahead of it in the log.
func (c pay) mismatch(order *domain.Order) domain.Reason {
	switch {
	case order == nil:
		return domain.OrderNotFound
	case order.Status == domain.OrderRejected:
		return domain.OrderWasRejected
	case order.PaidAt != 0:
		return domain.SecondPayment
	case order.Status == domain.OrderClosed:
		return domain.LatePayment
	case c.Amount != order.Amount:
		return domain.WrongAmount
	}
	return ""
}

// recordPayment pays order, or refunds the payment for the reason given.
func (b *Batch) recordPayment(notice domain.Pay, order *domain.Order, mismatch domain.Reason) {
	payment := &domain.Payment{Pay: notice, Accepted: mismatch == "", Reason: mismatch, ReceivedAt: b.State.Now}
	b.State.Payments[payment.PaymentID] = payment
	b.changes.Payments.insert(payment)
	if payment.Accepted {
		order.ListPayment(payment)
		b.payOrder(order)
		return
	}
	payment.Unlisted = order == nil || len(order.Payments) >= domain.MaxListedPayments
	refund := &domain.Refund{RefundID: domain.AutomaticRefundID(payment.PaymentID, domain.RefundRemainder), Amount: payment.Amount, Reason: mismatch}
	b.addRefund(refund, payment, order)
	if !payment.Unlisted {
		order.ListPayment(payment)
		b.touchOrder(order)
	}
	b.announceRefund(refund)
}

func (b *Batch) payOrder(order *domain.Order) {
	order.PaidAt = b.State.Now
	b.moveOrder(order, domain.OrderPaid, domain.EventOrderPaid)
	if order.Solo {
		b.confirmOrder(order, 0)
	} else {
		b.paySeat(order)
	}
}
