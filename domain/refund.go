package domain

import (
	"cmp"
	"slices"
)

// RefundStatus is where a refund stands.
type RefundStatus string

// The statuses of a refund.
const (
	// RefundDue is money that the shop must send back. It is announced until the shop reports on it.
	RefundDue RefundStatus = "due"
	// RefundDone has been sent back.
	RefundDone RefundStatus = "done"
	// RefundFailed could not be sent back, and is still owed.
	RefundFailed RefundStatus = "failed"
	// RefundReview is for a payment that matches no order. Someone should look before it is sent back.
	RefundReview RefundStatus = "review"
)

// RefundStatuses lists every status.
func RefundStatuses() []RefundStatus {
	return []RefundStatus{RefundReview, RefundDue, RefundFailed, RefundDone}
}

// Refund is money owed back from one payment. One that only restocks has the amount 0, and
// is done at once. It has no PaymentID if its order was free.
type Refund struct {
	// RefundID is stable: give it to the payment provider as the refund's number.
	RefundID   RefundID   `json:"refundId"`
	PaymentID  PaymentID  `json:"paymentId"`
	OrderID    OrderID    `json:"orderId"`
	ActivityID ActivityID `json:"activityId"`
	// Channel is that of the payment.
	Channel Channel `json:"channel,omitzero"`
	Amount  Money   `json:"amount"`
	// Reason is one of this package's, or the shop's own words for a RefundOrder.
	Reason Reason `json:"reason"`
	// ProductID is the line that a RefundOrder named.
	ProductID ProductID `json:"productId,omitzero"`
	// Restock is the units that a RefundOrder put back on sale.
	Restock Units        `json:"restock,omitzero"`
	Status  RefundStatus `json:"status"`
	// Note is from the latest UpdateRefund.
	Note      string `json:"note,omitzero"`
	CreatedAt Time   `json:"createdAt"`
	// UpdatedAt is when Status last changed.
	UpdatedAt Time `json:"updatedAt,omitzero"`
	// Version is 1 when the refund is made, and grows with each change.
	Version int64 `json:"version"`

	// DueAt is when the refund is next announced, after a wait of Backoff. Zero is never.
	DueAt   Time     `json:"-"`
	Backoff Duration `json:"-"`
}

// Unrefunded is how much of one of the order's payments no refund covers yet.
func (o *Order) Unrefunded(payment *Payment) Money {
	left := payment.Amount
	for _, refund := range o.Refunds {
		if refund.PaymentID == payment.PaymentID {
			left -= refund.Amount
		}
	}
	return left
}

// ListRefund adds a copy of refund to Refunds, or replaces the copy that is there.
func (o *Order) ListRefund(refund *Refund) { o.Refunds = withRefund(o.Refunds, refund) }

// withRefund adds or replaces a copy of refund, oldest first. It makes a new slice, since events share the old one.
func withRefund(list []Refund, refund *Refund) []Refund {
	shown := *refund
	shown.DueAt, shown.Backoff = 0, 0
	list = append(slices.DeleteFunc(slices.Clone(list), func(r Refund) bool { return r.RefundID == refund.RefundID }), shown)
	slices.SortFunc(list, func(a, b Refund) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.RefundID, b.RefundID))
	})
	return list
}

// Attach gives an order, as read from its own row, one of its payments and that payment's refunds.
func (o *Order) Attach(payment *Payment, refunds []*Refund) {
	if payment.Unlisted {
		return
	}
	o.ListPayment(payment)
	for _, refund := range refunds {
		o.ListRefund(refund)
	}
}
