package domain

// Coupon takes an amount off a limited number of orders, in any activity.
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
	)
}
