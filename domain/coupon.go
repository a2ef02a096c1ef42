package domain

import "fmt"

// MaxCouponActivities bounds the activities that a coupon lists.
const MaxCouponActivities = 1000

// Coupon takes an amount off a limited number of orders. Activities share it.
type Coupon struct {
	PutCoupon
	// Available is Total less the live orders that hold one.
	Available Units `json:"available"`
	// LoosestUserLimit is as for an Activity.
	LoosestUserLimit Units `json:"-"`
}

// PutCoupon creates a coupon or replaces its terms. It changes no existing
// order, and is refused if Total is below what orders hold.
type PutCoupon struct {
	CouponID CouponID `json:"couponId"`
	// AmountOff comes off the goods, never off the shipping fee.
	AmountOff Money `json:"amountOff"`
	// Total is how many orders may hold the coupon, and is required.
	Total *Units `json:"total"`
	// PerUserLimit is how many of one user's live orders may hold it. Zero is no limit.
	PerUserLimit Units `json:"perUserLimit,omitzero"`
	// MinSpend is the least that an order's goods must cost, before discounts.
	MinSpend Money `json:"minSpend,omitzero"`
	// ActivityIDs, if it lists any, are the only activities in which the coupon counts.
	ActivityIDs []ActivityID `json:"activityIds,omitempty"`
	// The coupon counts in a request that was queued at or after StartsAt, and before EndsAt. Zero is no bound.
	StartsAt Time `json:"startsAt,omitzero"`
	EndsAt   Time `json:"endsAt,omitzero"`
}

// Activity is empty: activities share coupons.
func (PutCoupon) Activity() ActivityID { return "" }

func (PutCoupon) route() Route { return RouteDirect }

// Validate implements Command.
func (c PutCoupon) Validate() error {
	return firstError(
		CheckID("couponId", c.CouponID),
		checkRange("amountOff", c.AmountOff, 1, MaxPrice),
		require("total", c.Total != nil, "is required"),
		checkRangeIfSet("total", c.Total, 0, MaxStock),
		checkOptionalRange("perUserLimit", c.PerUserLimit, 1, MaxStock),
		checkRange("minSpend", c.MinSpend, 0, MaxPayment),
		checkOptionalRange("startsAt", c.StartsAt, 1, LatestTime),
		checkOptionalRange("endsAt", c.EndsAt, 1, LatestTime),
		require("endsAt", c.EndsAt == 0 || c.EndsAt > c.StartsAt, "must be after startsAt"),
		c.validateActivities(),
	)
}

func (c PutCoupon) validateActivities() error {
	if len(c.ActivityIDs) > MaxCouponActivities {
		return invalid("activityIds", fmt.Sprintf("must list at most %d", MaxCouponActivities))
	}
	for i, id := range c.ActivityIDs {
		if err := CheckID(fmt.Sprintf("activityIds[%d]", i), id); err != nil {
			return err
		}
	}
	return nil
}
