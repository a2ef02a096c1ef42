package audit

import (
	"fmt"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
)

// checkPrices checks that an accepted order's amount follows from its parts, and its lines' amounts from theirs.
func (f finding) checkPrices(order *domain.Order) {
	goods := order.Goods()
	if want := goods - order.Discount - order.ShopDiscount + order.ShippingFee; order.Amount != want {
		f.fail(PromiseMoney, fmt.Sprintf("has the amount %d, but its prices come to %d", order.Amount, want))
	}
	if order.Discount < 0 || order.Discount > goods || order.Discount > 0 && order.CouponID == "" {
		f.fail(PromiseMoney, fmt.Sprintf("has a discount of %d that no coupon can have given", order.Discount))
	} else if want := min(order.Place.ShopDiscount, goods-order.Discount); order.ShopDiscount != want {
		f.fail(PromiseMoney, fmt.Sprintf("has a shop's discount of %d, not %d", order.ShopDiscount, want))
	}
	var shares domain.Money
	for line := range order.AllLines() {
		shares += line.Discount
		if len(order.Lines) > 0 && (line.Amount != line.Goods()-line.Discount || min(line.Amount, line.Discount) < 0) {
			f.fail(PromiseMoney, fmt.Sprintf("has the amount %d for %q, but its prices come to %d", line.Amount, line.ProductID, line.Goods()-line.Discount))
		}
		if over := -engine.UnrefundedOfLine(order, &line); over > 0 && line.ProductID != "" {
			f.fail(PromiseMoney, fmt.Sprintf("has refunds for %q of %d more than was paid for it", line.ProductID, over))
		}
	}
	if all := order.Discount + order.ShopDiscount; shares != all {
		f.fail(PromiseMoney, fmt.Sprintf("has discounts of %d, but its lines' shares add up to %d", all, shares))
	}
}

// checkTiers checks that a member has got back what the size of their group gives, and no one else anything. group may be nil.
func (f finding) checkTiers(order *domain.Order, group *domain.Group) {
	members := 0
	if group != nil && order.ConfirmedAt != 0 {
		members = len(group.Members)
	}
	var owed, shown, refunded domain.Money
	for line := range order.AllLines() {
		owed, shown = owed+engine.TierRefund(&line, members), shown+line.TierRefund
	}
	for _, refund := range order.Refunds {
		if refund.Reason == domain.TierPrice && refund.RefundID == domain.AutomaticRefundID(refund.PaymentID, domain.RefundTierPrice) {
			refunded += refund.Amount
		}
	}
	if shown != owed || refunded != owed {
		f.failUnlessBad([]rowKey{paymentOf(order.OrderID), keyOf("group", order.GroupID), keyOf("order", order.OrderID)}, PromiseMoney,
			fmt.Sprintf("is owed %d by its tiers, but shows %d and was refunded %d", owed, shown, refunded))
	}
}
