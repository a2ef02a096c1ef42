package domain

import (
	"cmp"
	"slices"
)

// Pay is a payment provider's notice that money has arrived. It is never
// refused: it pays its order, or it is recorded and refunded in full.
type Pay struct {
	// PaymentID counts once, however often it is sent.
	PaymentID PaymentID `json:"paymentId"`
	OrderID   OrderID   `json:"orderId"`
	// ActivityID should be the order's. If it is not, the payment still finds its order, and is recorded under the order's.
	ActivityID ActivityID `json:"activityId"`
	// Amount is the order's total, before any voucher of the provider's.
	Amount Money `json:"amount"`
	// Channel names the provider, and is repeated on the payment's refunds.
	Channel Channel `json:"channel,omitzero"`
	// PaidAt is the provider's own time. It is kept, and decides nothing.
	PaidAt Time `json:"paidAt,omitzero"`
}

// Payment is a recorded Pay.
type Payment struct {
	Pay
	// Accepted is true if it paid its order. If not, Reason says why.
	Accepted   bool   `json:"accepted"`
	Reason     Reason `json:"reason,omitzero"`
	ReceivedAt Time   `json:"receivedAt"`
	// Unlisted is true if neither it nor its refund shows on an order: the order was
	// not found, or already had MaxListedPayments. It is refunded all the same.
	Unlisted bool `json:"-"`
}

// MaxListedPayments keeps an order, and so its events, small however many wrong
// payments arrive for it. The payment that pays the order is always listed.
const MaxListedPayments = 20

// Activity implements Command.
func (c Pay) Activity() ActivityID { return c.ActivityID }

func (Pay) route() Route { return RouteControl }

func (c Pay) key() OutcomeKey { return OutcomeKey{KindPay, string(c.OrderID), CommandID(c.PaymentID)} }

// Validate implements Command.
func (c Pay) Validate() error {
	return firstError(
		CheckID("paymentId", c.PaymentID),
		CheckID("orderId", c.OrderID),
		CheckID("activityId", c.ActivityID),
		checkRange("amount", c.Amount, 1, MaxPayment),
		checkOptionalID("channel", c.Channel),
		checkOptionalRange("paidAt", c.PaidAt, 1, LatestTime),
	)
}

// ListPayment adds a copy of payment to Payments. It makes a new slice, since events share the old one.
func (o *Order) ListPayment(payment *Payment) {
	o.Payments = append(slices.Clone(o.Payments), *payment)
	slices.SortFunc(o.Payments, func(a, b Payment) int {
		return cmp.Or(cmp.Compare(a.ReceivedAt, b.ReceivedAt), cmp.Compare(a.PaymentID, b.PaymentID))
	})
}

// PaymentView is a payment as a shop reads it.
type PaymentView struct {
	Payment
	Refunds []Refund `json:"refunds"`
}

// View takes the payment's refunds, in any order.
func (p *Payment) View(refunds []*Refund) *PaymentView {
	view := &PaymentView{Payment: *p}
	for _, refund := range refunds {
		view.Refunds = withRefund(view.Refunds, refund)
	}
	return view
}
