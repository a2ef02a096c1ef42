package engine

import "github.com/pintuan-go/pintuan/domain"

// A due refund is announced again after a minute, and then after twice as long each time, up to six hours.
const (
	firstRefundReminder   = domain.Minute
	longestRefundReminder = 6 * domain.Hour
)

// addRefund completes and stores a refund of payment, and lists it on order, if
// there is one. The caller records the order's change, and then announces the refund.
func (b *Batch) addRefund(refund *domain.Refund, payment *domain.Payment, order *domain.Order) {
	refund.PaymentID, refund.OrderID, refund.ActivityID = payment.PaymentID, payment.OrderID, payment.ActivityID
	refund.Channel, refund.CreatedAt, refund.Version = payment.Channel, b.State.Now, 1
	switch {
	case order == nil:
		b.setRefundStatus(refund, domain.RefundReview)
	case refund.Amount == 0:
		b.setRefundStatus(refund, domain.RefundDone)
	default:
		b.setRefundStatus(refund, domain.RefundDue)
	}
	if !payment.Unlisted {
		order.ListRefund(refund)
	}
	b.State.Refunds[refund.RefundID] = refund
	b.changes.Refunds.insert(refund)
}

func (b *Batch) setRefundStatus(refund *domain.Refund, status domain.RefundStatus) {
	refund.Status, refund.Backoff = status, 0
	if status == domain.RefundDue {
		refund.Backoff = firstRefundReminder
	}
	refund.DueAt = b.after(refund.Backoff)
}

// refundEventPrefix and a RefundStatus make the type of the event that announces it.
const refundEventPrefix = "pintuan.refund."

func (b *Batch) announceRefund(refund *domain.Refund) {
	b.announce(domain.Event{Type: domain.EventType(refundEventPrefix + refund.Status), ActivityID: refund.ActivityID, Refund: new(*refund)})
}

type dueRefund struct{ refund *domain.Refund }

func (d dueRefund) deadline() domain.Deadline {
	return domain.Deadline{ActivityID: d.refund.ActivityID, At: d.refund.DueAt}
}

// expire announces a due refund again. Nothing that a shop sees of it changes.
func (d dueRefund) expire(b *Batch) {
	r := d.refund
	r.Backoff = min(2*r.Backoff, longestRefundReminder)
	r.DueAt = b.after(r.Backoff)
	b.changes.Refunds.update(r)
	b.announceRefund(r)
}
