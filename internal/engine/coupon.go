package engine

import (
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// Holder is one user of one coupon.
type Holder struct {
	CouponID domain.CouponID
	UserID   domain.UserID
}

type putCoupon struct{ domain.PutCoupon }

func (putCoupon) names() names { return names{} }

func (c putCoupon) effects() effects { return effects{coupon: c.CouponID} }

func (c putCoupon) decide(b *Batch) domain.Result {
	coupon := loaded(b.State.Coupons, c.CouponID)
	if coupon == nil {
		coupon = &domain.Coupon{PutCoupon: c.PutCoupon, Available: *c.Total, LoosestUserLimit: c.PerUserLimit}
		b.State.Coupons[c.CouponID] = coupon
		b.changes.Coupons.insert(coupon)
	}
	held := *coupon.Total - coupon.Available
	if *c.Total < held {
		return refused(domain.BelowAlreadyTaken)
	}
	*coupon = domain.Coupon{PutCoupon: c.PutCoupon, Available: *c.Total - held, LoosestUserLimit: looser(coupon.LoosestUserLimit, c.PerUserLimit)}
	b.changes.Coupons.update(coupon)
	return applied
}

// couponFor is the order's coupon, if the order meets its conditions and its buyer may have one more.
// Its window is judged by when the request was queued, as the activity's is.
func (b *Batch) couponFor(order *domain.Order, goods domain.Money) *domain.Coupon {
	switch coupon := loaded(b.State.Coupons, order.CouponID); {
	case coupon == nil, coupon.Available == 0, goods < coupon.MinSpend,
		b.queuedAt < coupon.StartsAt, coupon.EndsAt != 0 && b.queuedAt >= coupon.EndsAt,
		len(coupon.ActivityIDs) > 0 && !slices.Contains(coupon.ActivityIDs, order.ActivityID),
		coupon.PerUserLimit > 0 && loaded(b.State.Redeemed, Holder{order.CouponID, order.UserID}) >= coupon.PerUserLimit:
		return nil
	default:
		return coupon
	}
}

// countCoupon takes an order's coupon with a count of 1, and returns it with -1.
func (b *Batch) countCoupon(order *domain.Order, count domain.Units) {
	if order.CouponID == "" {
		return
	}
	coupon := loaded(b.State.Coupons, order.CouponID)
	coupon.Available -= count
	b.changes.Coupons.update(coupon)
	addIfCounted(b.State.Redeemed, Holder{order.CouponID, order.UserID}, count)
}
