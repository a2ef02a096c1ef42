package domain

import (
	"fmt"
	"iter"
	"slices"
)

// MaxLines is the most products in a cart.
const MaxLines = 100

// Line is one product of a cart.
type Line struct {
	ProductID ProductID `json:"productId"`
	Quantity  Units     `json:"quantity"`
}

// OrderLine is one product of an order, and what it costs.
type OrderLine struct {
	Line
	// Price is per unit.
	Price Money `json:"price"`
	PriceTerms
	// Discount is the line's share of the order's Discount and ShopDiscount together.
	Discount Money `json:"discount"`
	// Amount is what the buyer pays for the line: Goods less Discount.
	Amount Money `json:"amount"`
	// Restocked is the units that the shop's own refunds have put back on sale.
	Restocked Units `json:"restocked,omitzero"`
}

// PriceTerms is what applies to one product of an order besides its unit price.
type PriceTerms struct {
	// LeaderUnits is set if only that many units had the leader's price. LeaderDiscount is what that took off.
	LeaderUnits    Units `json:"leaderUnits,omitzero"`
	LeaderDiscount Money `json:"leaderDiscount,omitzero"`
	// Tiers is the item's when the order was placed. TierRefund is what they gave back when its group formed.
	Tiers      []Tier `json:"tiers,omitempty"`
	TierRefund Money  `json:"tierRefund,omitzero"`
}

// Goods is what the line's units cost before its Discount.
func (l *OrderLine) Goods() Money { return l.Price*Money(l.Quantity) - l.LeaderDiscount }

// Kept is the line's units that have not been restocked.
func (l *OrderLine) Kept() Units { return l.Quantity - l.Restocked }

// AllLines yields a cart's Lines. For any other order it yields one line, made from the order's own fields.
func (o *Order) AllLines() iter.Seq[OrderLine] {
	return func(yield func(OrderLine) bool) {
		for i := range max(1, len(o.Lines)) {
			if !yield(o.lineAt(i)) {
				return
			}
		}
	}
}

func (o *Order) lineAt(index int) OrderLine {
	if len(o.Lines) > 0 {
		return o.Lines[index]
	}
	return OrderLine{
		Line: Line{o.ProductID, o.Quantity}, Price: o.Price, PriceTerms: o.PriceTerms,
		Discount: o.Discount + o.ShopDiscount, Amount: max(0, o.Amount-o.ShippingFee), Restocked: o.Restocked,
	}
}

// Goods is what all the order's units cost before Discount and ShopDiscount.
func (o *Order) Goods() (goods Money) {
	for line := range o.AllLines() {
		goods += line.Goods()
	}
	return goods
}

// LineOf finds the line of a product.
func (o *Order) LineOf(product ProductID) (OrderLine, bool) {
	for line := range o.AllLines() {
		if line.ProductID == product {
			return line, true
		}
	}
	return OrderLine{}, false
}

func (c Place) validateGoods() error {
	switch {
	case len(c.Lines) == 0 && (c.Lines == nil || c.ProductID != ""):
		return firstError(CheckID("productId", c.ProductID), checkRange("quantity", c.Quantity, 1, MaxQuantity))
	case len(c.Lines) == 0 || len(c.Lines) > MaxLines:
		return invalid("lines", fmt.Sprintf("must list from 1 to %d products", MaxLines))
	case c.ProductID != "":
		return invalid("productId", "cannot go with lines")
	case c.Quantity != 0:
		return invalid("quantity", "cannot go with lines")
	}
	var units Units
	for i, line := range c.Lines {
		listed := slices.ContainsFunc(c.Lines[:i], func(earlier Line) bool { return earlier.ProductID == line.ProductID })
		err := firstError(CheckID("productId", line.ProductID), require("productId", !listed, "is listed twice"), checkRange("quantity", line.Quantity, 1, MaxQuantity))
		if err != nil {
			return inElement("lines", i, err)
		}
		units += line.Quantity
	}
	if units > MaxQuantity {
		return invalid("lines", fmt.Sprintf("add up to %d units; an order has at most %d", units, MaxQuantity))
	}
	return nil
}
