package engine

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// price fills in the order's breakdown. opens is true if it joins no group.
func (b *Batch) price(order *domain.Order, items offers, opens bool) domain.Reason {
	for i := range order.Lines {
		line := &order.Lines[i]
		line.Price, line.PriceTerms = unitPrice(items[line.ProductID], line.Quantity, order.Solo, opens)
	}
	switch len(order.Lines) {
	case 0:
		order.Price, order.PriceTerms = unitPrice(items[order.ProductID], order.Quantity, order.Solo, opens)
	case 1:
		order.Price = order.Lines[0].Price
	}
	goods := order.Goods()
	if order.CouponID != "" {
		coupon := b.couponFor(order, goods)
		if coupon == nil {
			return domain.CouponUnavailable
		}
		order.Discount = min(coupon.AmountOff, goods)
	}
	order.ShopDiscount = min(order.Place.ShopDiscount, goods-order.Discount)
	order.Amount = goods - order.Discount - order.ShopDiscount + order.ShippingFee
	splitDiscount(order.Lines, order.Discount+order.ShopDiscount, goods)
	if order.ExpectedAmount != nil && *order.ExpectedAmount != order.Amount {
		return domain.PriceChanged
	}
	return ""
}

func unitPrice(item *domain.Item, quantity domain.Units, solo, opens bool) (domain.Money, domain.PriceTerms) {
	terms, leaderUnits := domain.PriceTerms{Tiers: item.Tiers}, max(item.LeaderUnits, 1)
	switch {
	case solo:
		return *item.SoloPrice, domain.PriceTerms{}
	case !opens || item.LeaderPrice == nil:
		return *item.Price, terms
	case quantity <= leaderUnits:
		return *item.LeaderPrice, terms
	}
	terms.LeaderUnits, terms.LeaderDiscount = leaderUnits, (*item.Price-*item.LeaderPrice)*domain.Money(leaderUnits)
	return *item.Price, terms
}

// splitDiscount shares a discount out by the lines' value, rounded down, and sets their amounts. The largest line takes
// the remainder, and the first if several are as large. What would take it below 0 goes to the next largest.
func splitDiscount(lines []domain.OrderLine, discount, goods domain.Money) {
	remainder := discount
	for i := range lines {
		line := &lines[i]
		if discount > 0 {
			// The product can pass 64 bits.
			high, low := bits.Mul64(uint64(discount), uint64(line.Goods()))
			share, _ := bits.Div64(high, low, uint64(goods))
			line.Discount = domain.Money(share)
		}
		line.Amount = line.Goods() - line.Discount
		remainder -= line.Discount
	}
	if remainder == 0 || len(lines) == 0 {
		return
	}
	largestFirst := make([]*domain.OrderLine, len(lines))
	for i := range lines {
		largestFirst[i] = &lines[i]
	}
	slices.SortStableFunc(largestFirst, func(a, b *domain.OrderLine) int { return cmp.Compare(b.Goods(), a.Goods()) })
	for _, line := range largestFirst {
		more := min(remainder, line.Amount)
		line.Discount, line.Amount, remainder = line.Discount+more, line.Amount-more, remainder-more
	}
}
