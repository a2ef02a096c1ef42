package domain

// Place asks for an order. It takes stock, quota, a seat, a coupon and the
// user's allowance together, or is rejected and takes nothing.
type Place struct {
	// OrderID is chosen by the shop. Send the same one again after any doubt.
	OrderID    OrderID    `json:"orderId"`
	ActivityID ActivityID `json:"activityId"`
	// Set either ProductID and Quantity, or Lines.
	ProductID ProductID `json:"productId,omitzero"`
	UserID    UserID    `json:"userId"`
	Quantity  Units     `json:"quantity"`
	// Lines is a cart: several products of the activity, with one seat and one payment.
	Lines []Line `json:"lines,omitempty"`
	// Solo buys alone, at each item's SoloPrice. The order has no group, and is confirmed when it is paid.
	Solo bool `json:"solo,omitzero"`
	// GroupID is the group to join. Without one, the order opens a group and leads it.
	GroupID GroupID `json:"groupId,omitzero"`
	// Match joins the listed group closest to forming that the user is not in, or else opens one.
	Match       bool     `json:"match,omitzero"`
	CouponID    CouponID `json:"couponId,omitzero"`
	ShippingFee Money    `json:"shippingFee,omitzero"`
	// ShopDiscount is what the shop has worked out itself. It comes off the goods after the coupon, down to 0.
	ShopDiscount Money `json:"shopDiscount,omitzero"`
	// ExpectedAmount is the total that the buyer was shown. If it is set, any other total is rejected.
	ExpectedAmount *Money `json:"expectedAmount,omitzero"`
	// Metadata is a JSON object of the shop's own, echoed on the order.
	Metadata JSON `json:"metadata,omitzero"`
}

// Activity implements Command.
func (c Place) Activity() ActivityID { return c.ActivityID }

func (Place) route() Route { return RouteOrders }

func (c Place) key() OutcomeKey {
	return OutcomeKey{KindPlace, string(c.OrderID), CommandID(c.OrderID)}
}

// Validate implements Command.
func (c Place) Validate() error {
	return firstError(
		CheckID("orderId", c.OrderID),
		CheckID("activityId", c.ActivityID),
		c.validateGoods(),
		CheckID("userId", c.UserID),
		require("solo", !c.Solo || c.GroupID == "" && !c.Match, "cannot go with a groupId or match"),
		checkOptionalID("groupId", c.GroupID),
		require("match", !c.Match || c.GroupID == "", "cannot go with a groupId"),
		checkOptionalID("couponId", c.CouponID),
		checkRange("shippingFee", c.ShippingFee, 0, MaxPrice),
		checkRange("shopDiscount", c.ShopDiscount, 0, MaxPrice),
		checkRangeIfSet("expectedAmount", c.ExpectedAmount, 0, MaxPayment),
		require("metadata", c.Metadata.IsObjectOrAbsent(), "must be a JSON object"),
		c.Metadata.check("metadata", MaxMetadataBytes),
	)
}
