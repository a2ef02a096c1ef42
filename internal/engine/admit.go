package engine

import (
	"cmp"

	"github.com/pintuan-go/pintuan/domain"
)

// admit prices a request and finds the group that it joins, which is nil if it
// opens one. Otherwise it gives the first reason to reject it. It takes nothing.
func (b *Batch) admit(order *domain.Order) (*domain.Group, domain.Reason) {
	activity := loaded(b.State.Activities, order.ActivityID)
	if activity == nil {
		return nil, domain.ActivityNotFound
	}
	if reason := b.outsideSale(&activity.Settings); reason != "" {
		return nil, reason
	}
	item := activity.Item(order.ProductID)
	if item == nil {
		return nil, domain.ProductNotOffered
	}
	if reason := b.overLimit(order, &activity.Settings); reason != "" {
		return nil, reason
	}
	group, reason := b.seatFor(order)
	if reason != "" {
		return nil, reason
	}
	if reason := b.price(order, item, group == nil); reason != "" {
		return nil, reason
	}
	if order.Quantity > activity.Remaining(*item, loaded(b.State.Products, order.ProductID)) {
		order.Price, order.Discount, order.Amount = 0, 0, 0
		return nil, domain.SoldOut
	}
	return group, ""
}

// outsideSale judges the window by when the request was queued, so that a backlog costs no one their place.
func (b *Batch) outsideSale(settings *domain.Settings) domain.Reason {
	switch {
	case b.queuedAt < settings.StartsAt:
		return domain.ActivityNotStarted
	case b.queuedAt >= settings.EndsAt:
		return domain.ActivityEnded
	case settings.Paused:
		return domain.ActivityPaused
	case b.State.Now.Sub(b.queuedAt)-b.heldFor > cmp.Or(settings.MaxQueueTime, domain.MaxQueueTime):
		return domain.RequestTooOld
	}
	return ""
}

func (b *Batch) overLimit(order *domain.Order, settings *domain.Settings) domain.Reason {
	switch {
	case settings.PerOrderLimit > 0 && order.Quantity > settings.PerOrderLimit:
		return domain.OverOrderLimit
	case settings.PerUserLimit > 0 && loaded(b.State.Bought, buyerOf(order))+order.Quantity > settings.PerUserLimit:
		return domain.OverUserLimit
	}
	return ""
}

func (b *Batch) seatFor(order *domain.Order) (*domain.Group, domain.Reason) {
	switch {
	case order.Match:
		return b.State.match(order.ActivityID, order.UserID), ""
	case order.GroupID == "":
		return nil, ""
	}
	group := b.State.groupIn(order.ActivityID, order.GroupID)
	return group, seatRefusal(group, order.UserID, b.State.Now)
}

// price fills in the order's breakdown. One rejected as PriceChanged keeps it, so that the shop can show the new total.
func (b *Batch) price(order *domain.Order, item *domain.Item, leads bool) domain.Reason {
	var amountOff domain.Money
	if order.CouponID != "" {
		coupon := b.State.couponFor(Holder{order.CouponID, order.UserID})
		if coupon == nil {
			return domain.CouponUnavailable
		}
		amountOff = coupon.AmountOff
	}
	order.Price = *item.Price
	if leads && item.LeaderPrice != nil {
		order.Price = *item.LeaderPrice
	}
	order.Discount = min(amountOff, order.Price*domain.Money(order.Quantity))
	order.Amount = Total(order)
	if order.ExpectedAmount != nil && *order.ExpectedAmount != order.Amount {
		return domain.PriceChanged
	}
	return ""
}

// Total is what an order comes to, from its breakdown.
func Total(o *domain.Order) domain.Money {
	return o.Price*domain.Money(o.Quantity) - o.Discount + o.ShippingFee
}
