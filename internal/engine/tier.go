package engine

import (
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// tierTermsOf is the tiers that the group of a leader shows.
func tierTermsOf(leader *domain.Order) domain.GroupTerms {
	for line := range leader.AllLines() {
		if len(line.Tiers) > 0 {
			return domain.GroupTerms{TierProductID: line.ProductID, Tiers: line.Tiers}
		}
	}
	return domain.GroupTerms{}
}

// TierRefund is what a line gets back if its group forms with so many paid members. Each unit comes
// down to the tier's price, unless it cost less already. It is never more than was paid for the line.
func TierRefund(line *domain.OrderLine, members int) domain.Money {
	tier, _ := domain.TiersAt(line.Tiers, members)
	if tier == nil {
		return 0
	}
	perUnit := max(0, line.Price-*tier.Price)
	refund := perUnit * domain.Money(line.Quantity-line.LeaderUnits)
	if line.LeaderUnits > 0 {
		refund += max(0, (line.Price-*tier.Price)*domain.Money(line.LeaderUnits)-line.LeaderDiscount)
	}
	return min(refund, line.Amount)
}

// refundToTier adds the order's refund for a group of so many members, if it has one. The caller announces it.
func (b *Batch) refundToTier(order *domain.Order, members int) *domain.Refund {
	var total domain.Money
	for line := range order.AllLines() {
		total += TierRefund(&line, members)
	}
	if total == 0 {
		return nil
	}
	if len(order.Lines) == 0 {
		order.TierRefund = total
	}
	// Earlier events share the old slice.
	order.Lines = slices.Clone(order.Lines)
	for i := range order.Lines {
		order.Lines[i].TierRefund = TierRefund(&order.Lines[i], members)
	}
	payment := order.AcceptedPayment()
	refund := &domain.Refund{RefundID: domain.AutomaticRefundID(payment.PaymentID, domain.RefundTierPrice), Amount: total, Reason: domain.TierPrice}
	b.addRefund(refund, payment, order)
	return refund
}
