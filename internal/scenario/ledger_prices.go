package scenario

import (
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// itemOf is empty for a product that is not offered.
func itemOf(settings domain.Settings, product domain.ProductID) domain.Item {
	if at := slices.IndexFunc(settings.Items, func(item domain.Item) bool { return item.ProductID == product }); at >= 0 {
		return settings.Items[at]
	}
	return domain.Item{}
}

// unitPrices prices a line unit by unit, under the settings that its order was placed under.
func (l *ledger) unitPrices(order *domain.Order, line domain.OrderLine) (prices []domain.Money) {
	item := itemOf(l.terms[order.OrderID], line.ProductID)
	for unit := range line.Quantity {
		price := item.Price
		if order.Solo {
			price = item.SoloPrice
		} else if item.LeaderPrice != nil && string(order.GroupID) == string(order.OrderID) && (unit == 0 || unit < item.LeaderUnits) {
			price = item.LeaderPrice
		}
		prices = append(prices, *price)
	}
	return prices
}

// checkPrice works out a new order's amount, and holds it to its coupon's terms.
func (l *ledger) checkPrice(placed *domain.Order) error {
	l.terms[placed.OrderID] = l.settings[placed.ActivityID]
	var goods, ofLines domain.Money
	for line := range placed.AllLines() {
		ofLines += line.Amount
		for _, price := range l.unitPrices(placed, line) {
			goods += price
		}
	}
	coupon, exists := l.coupons[placed.CouponID]
	want := max(0, goods-coupon.AmountOff-placed.Place.ShopDiscount) + placed.ShippingFee
	if placed.Amount != want || ofLines != want-placed.ShippingFee || placed.ExpectedAmount != nil && *placed.ExpectedAmount != want {
		return fmt.Errorf("P4: order %s should come to %d: %+v", placed.OrderID, want, placed)
	}
	held := l.countLive(func(o *domain.Order) bool { return o.CouponID == placed.CouponID && o.UserID == placed.UserID })
	fits := goods >= coupon.MinSpend && placed.PlacedAt >= coupon.StartsAt && (coupon.ActivityIDs == nil || slices.Contains(coupon.ActivityIDs, placed.ActivityID))
	if placed.CouponID != "" && (!exists || !fits || coupon.PerUserLimit > 0 && held > coupon.PerUserLimit) {
		return fmt.Errorf("P2: order %s gives its user %d of coupon %+v", placed.OrderID, held, coupon)
	}
	return nil
}

// owedByTiers is what an order must get back as it is confirmed.
func (l *ledger) owedByTiers(order *domain.Order) (owed domain.Money) {
	for line := range order.AllLines() {
		var ofLine domain.Money
		for _, paid := range l.unitPrices(order, line) {
			best := paid
			for _, tier := range itemOf(l.terms[order.OrderID], line.ProductID).Tiers {
				if tier.Members <= l.formedWith[order.GroupID] {
					best = min(best, *tier.Price)
				}
			}
			ofLine += paid - best
		}
		owed += min(ofLine, line.Amount)
	}
	return owed
}
