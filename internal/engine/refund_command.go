package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

type refundOrder struct{ domain.RefundOrder }

func (c refundOrder) names() names {
	return names{order: c.OrderID, refund: c.RefundID, outcome: domain.KeyOf(c)}
}

func (c refundOrder) effects() effects { return effects{restocksOrder: c.Restock > 0} }

func (c refundOrder) content() string {
	content := fmt.Sprintf("%q %d %q %d", c.ActivityID, c.Amount, c.Reason, c.Restock)
	if c.ProductID != "" {
		content += fmt.Sprintf(" %q", c.ProductID)
	}
	return content
}

// recall falls back on the refund, which outlives the outcome and may be another order's.
func (c refundOrder) recall(s *State) (domain.Result, bool) {
	result, decided := s.recallOutcome(c)
	if r := loaded(s.Refunds, c.RefundID); !decided && r != nil {
		earlier := domain.RefundOrder{
			RefundID: r.RefundID, OrderID: r.OrderID, ActivityID: r.ActivityID, Amount: r.Amount, Reason: r.Reason, ProductID: r.ProductID, Restock: r.Restock,
		}
		return repeated(c.RefundOrder == earlier, "")
	}
	return result, decided
}

func (c refundOrder) decide(b *Batch) domain.Result {
	order := b.State.orderIn(c.ActivityID, c.OrderID)
	if refusal := c.refusal(order); refusal != "" {
		return b.conclude(c, refusal)
	}
	if c.Restock > 0 {
		b.restock(order, cmp.Or(c.ProductID, order.ProductID), c.Restock)
	}
	refund := &domain.Refund{RefundID: c.RefundID, Amount: c.Amount, Reason: c.Reason, ProductID: c.ProductID, Restock: c.Restock}
	b.addRefund(refund, paymentOf(order), order)
	b.touchOrder(order)
	b.announceRefund(refund)
	return b.conclude(c, "")
}

// paymentOf is the payment that paid a confirmed order. For a free one it is a payment of 0, with no id.
func paymentOf(order *domain.Order) *domain.Payment {
	return cmp.Or(order.AcceptedPayment(), &domain.Payment{Pay: domain.Pay{OrderID: order.OrderID, ActivityID: order.ActivityID}})
}

func (b *Batch) restock(order *domain.Order, product domain.ProductID, units domain.Units) {
	b.returnUnits(order, product, units)
	order.Restocked += units
	// Earlier events share the old slice.
	order.Lines = slices.Clone(order.Lines)
	for i := range order.Lines {
		if order.Lines[i].ProductID == product {
			order.Lines[i].Restocked += units
		}
	}
}

func (c refundOrder) refusal(order *domain.Order) domain.Reason {
	if refusal := (orderCommand{}).refusal(order, domain.OrderConfirmed, domain.OrderShipped, domain.OrderCompleted); refusal != "" {
		return refusal
	}
	switch line, found := order.LineOf(cmp.Or(c.ProductID, order.ProductID)); {
	case !found && (c.ProductID != "" || c.Restock > 0):
		return domain.LineNotFound
	case c.Amount > order.Unrefunded(paymentOf(order)), c.ProductID != "" && c.Amount > UnrefundedOfLine(order, &line):
		return domain.MoreThanPaid
	case c.Restock > line.Kept():
		return domain.MoreThanBought
	case len(order.Refunds) >= domain.MaxShopRefunds+len(order.Lines):
		return domain.TooManyRefunds
	}
	return ""
}

// UnrefundedOfLine is what was paid for a line, less its tier's refund and the refunds that name it.
func UnrefundedOfLine(order *domain.Order, line *domain.OrderLine) domain.Money {
	left := line.Amount - line.TierRefund
	for _, refund := range order.Refunds {
		if refund.ProductID == line.ProductID {
			left -= refund.Amount
		}
	}
	return left
}

type updateRefund struct{ domain.UpdateRefund }

func (c updateRefund) names() names { return names{refund: c.RefundID, outcome: domain.KeyOf(c)} }

func (updateRefund) effects() effects { return effects{} }

func (c updateRefund) content() string {
	return fmt.Sprintf("%q %q %q", c.ActivityID, c.Status, c.Note)
}

func (c updateRefund) decide(b *Batch) domain.Result {
	refund := b.State.refundIn(c.ActivityID, c.RefundID)
	switch {
	case refund == nil:
		return b.conclude(c, domain.RefundNotFound)
	case refund.Status == c.Status:
		return b.conclude(c, "")
	case refund.Status == domain.RefundDone, c.Status == domain.RefundFailed && refund.Status != domain.RefundDue:
		return b.conclude(c, domain.WrongStatus)
	}
	b.setRefundStatus(refund, c.Status)
	refund.Note, refund.UpdatedAt = c.Note, b.State.Now
	refund.Version++
	b.changes.Refunds.update(refund)
	order := b.State.orderIn(c.ActivityID, refund.OrderID)
	if order != nil && slices.ContainsFunc(order.Refunds, func(r domain.Refund) bool { return r.RefundID == refund.RefundID }) {
		order.ListRefund(refund)
		b.touchOrder(order)
	}
	b.announceRefund(refund)
	return b.conclude(c, "")
}
