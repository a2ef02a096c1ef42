package engine

import (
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
	return fmt.Sprintf("%q %d %q %d", c.ActivityID, c.Amount, c.Reason, c.Restock)
}

// recall falls back on the refund, which outlives the outcome and may be another order's.
func (c refundOrder) recall(s *State) (domain.Result, bool) {
	result, decided := s.recallOutcome(c)
	if r := loaded(s.Refunds, c.RefundID); !decided && r != nil {
		earlier := domain.RefundOrder{RefundID: r.RefundID, OrderID: r.OrderID, ActivityID: r.ActivityID, Amount: r.Amount, Reason: r.Reason, Restock: r.Restock}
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
		b.returnUnits(order, c.Restock)
		order.Restocked += c.Restock
	}
	refund := &domain.Refund{RefundID: c.RefundID, Amount: c.Amount, Reason: c.Reason, Restock: c.Restock}
	b.addRefund(refund, order.AcceptedPayment(), order)
	b.touchOrder(order)
	b.announceRefund(refund)
	return b.conclude(c, "")
}

func (c refundOrder) refusal(order *domain.Order) domain.Reason {
	if refusal := (orderCommand{}).refusal(order, domain.OrderConfirmed, domain.OrderShipped, domain.OrderCompleted); refusal != "" {
		return refusal
	}
	switch payment := order.AcceptedPayment(); {
	case payment == nil || c.Amount > order.Unrefunded(payment):
		return domain.MoreThanPaid
	case c.Restock > order.Kept():
		return domain.MoreThanBought
	case len(order.Refunds) >= domain.MaxShopRefunds:
		return domain.TooManyRefunds
	}
	return ""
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
