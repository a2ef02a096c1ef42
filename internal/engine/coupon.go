package engine

import "github.com/pintuan-go/pintuan/domain"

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

// couponFor is the coupon, if holder may have one more of it.
func (s *State) couponFor(holder Holder) *domain.Coupon {
	coupon := loaded(s.Coupons, holder.CouponID)
	if coupon == nil || coupon.Available == 0 || coupon.PerUserLimit > 0 && loaded(s.Redeemed, holder) >= coupon.PerUserLimit {
		return nil
	}
	return coupon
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
