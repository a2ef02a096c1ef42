package domain

import "slices"

// OrderStatus is where an order stands.
type OrderStatus string

// The statuses of an order.
const (
	OrderRejected  OrderStatus = "rejected"
	OrderUnpaid    OrderStatus = "unpaid"
	OrderPaid      OrderStatus = "paid"
	OrderConfirmed OrderStatus = "confirmed"
	OrderShipped   OrderStatus = "shipped"
	OrderCompleted OrderStatus = "completed"
	OrderClosed    OrderStatus = "closed"
)

// OrderStatuses lists every status, in the order of an order's life.
func OrderStatuses() []OrderStatus {
	return []OrderStatus{OrderRejected, OrderUnpaid, OrderPaid, OrderConfirmed, OrderShipped, OrderCompleted, OrderClosed}
}

// Live reports whether an order in this status still has its stock, seat and coupon.
func (s OrderStatus) Live() bool { return s != OrderRejected && s != OrderClosed }

// Holding reports whether the order's stock is held rather than sold.
func (s OrderStatus) Holding() bool { return s == OrderUnpaid || s == OrderPaid }

// Order is a decided request. A refused request is an order too, with status OrderRejected.
type Order struct {
	// Place is the request. Unless the order is rejected or solo, GroupID is the group that it has a seat in.
	// In a cart, Quantity is all its units, and ProductID and Price are set only if it has a single line.
	Place
	Status OrderStatus `json:"status"`
	// Reason is set when the order is rejected or closed.
	Reason Reason `json:"reason,omitzero"`
	// Price is per unit: the item's, its SoloPrice, or its LeaderPrice if that covers every unit.
	Price Money `json:"price"`
	// PriceTerms is empty in a cart, whose lines have their own.
	PriceTerms
	// Lines is set for a cart, and takes the place of the request's. AllLines serves any order.
	Lines []OrderLine `json:"lines,omitempty"`
	// Discount is what the coupon took off.
	Discount Money `json:"discount"`
	// ShopDiscount is what the request's took off, which is less if the goods did not cover it.
	ShopDiscount Money `json:"shopDiscount,omitzero"`
	// Amount is what the buyer must pay: Goods − Discount − ShopDiscount + ShippingFee.
	Amount Money `json:"amount"`
	// Restocked is the units that the shop's own refunds have put back on sale.
	Restocked      Units          `json:"restocked,omitzero"`
	TrackingNumber TrackingNumber `json:"trackingNumber,omitzero"`
	Carrier        Carrier        `json:"carrier,omitzero"`

	PayBy     Time `json:"payBy,omitzero"`
	ShipBy    Time `json:"shipBy,omitzero"`
	ReceiveBy Time `json:"receiveBy,omitzero"`
	// PlacedAt is when the request was decided, either way.
	PlacedAt    Time `json:"placedAt"`
	PaidAt      Time `json:"paidAt,omitzero"`
	ConfirmedAt Time `json:"confirmedAt,omitzero"`
	ShippedAt   Time `json:"shippedAt,omitzero"`
	CompletedAt Time `json:"completedAt,omitzero"`
	ClosedAt    Time `json:"closedAt,omitzero"`
	RemindedAt  Time `json:"remindedAt,omitzero"`

	// Payments and Refunds are oldest first. Their elements are never changed in place.
	Payments []Payment `json:"payments"`
	Refunds  []Refund  `json:"refunds"`
	// Version is 1 when the order is decided, and grows with each change.
	Version int64 `json:"version"`

	// Group is set only in a list that asks for it.
	Group *GroupProgress `json:"group,omitzero"`

	// DueAt is when expiry must next look at the order. Zero is never, and a negative time is set aside.
	DueAt Time `json:"-"`
	// Grace is how long after PayBy an unpaid order closes.
	Grace Duration `json:"-"`
}

// Kept is the order's units that have not been restocked.
func (o *Order) Kept() Units { return o.Quantity - o.Restocked }

// TimesOutAt is when the order leaves its status by itself. Zero is never.
func (o *Order) TimesOutAt() Time {
	switch o.Status {
	case OrderUnpaid:
		return o.PayBy.Add(o.Grace)
	case OrderConfirmed:
		return o.ShipBy
	case OrderShipped:
		return o.ReceiveBy
	default:
		return 0
	}
}

// AcceptedPayment is the payment that paid the order, or nil.
func (o *Order) AcceptedPayment() *Payment {
	at := slices.IndexFunc(o.Payments, func(payment Payment) bool { return payment.Accepted })
	if at < 0 {
		return nil
	}
	return &o.Payments[at]
}
