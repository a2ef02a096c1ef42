package tables

import (
	"errors"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// orderDetails is what a plain order of one product lacks. Such an order has NULL, and so pays nothing for the others' features.
type orderDetails struct {
	Solo              bool               `json:"solo,omitzero"`
	AskedShopDiscount domain.Money       `json:"askedShopDiscount,omitzero"`
	ShopDiscount      domain.Money       `json:"shopDiscount,omitzero"`
	Lines             []domain.OrderLine `json:"lines,omitempty"`
	Carrier           domain.Carrier     `json:"carrier,omitzero"`
	domain.PriceTerms
}

func packOrder(o *domain.Order) *orderDetails {
	if !o.Solo && o.Place.ShopDiscount == 0 && len(o.Lines) == 0 && o.Carrier == "" && o.LeaderUnits == 0 && len(o.Tiers) == 0 {
		return nil
	}
	return &orderDetails{o.Solo, o.Place.ShopDiscount, o.ShopDiscount, o.Lines, o.Carrier, o.PriceTerms}
}

// unpackOrder needs the order's quantity to have been read.
func unpackOrder(o *domain.Order, d *orderDetails) error {
	o.Solo, o.Place.ShopDiscount, o.ShopDiscount = d.Solo, d.AskedShopDiscount, d.ShopDiscount
	o.Lines, o.Carrier, o.PriceTerms = d.Lines, d.Carrier, d.PriceTerms
	var units domain.Units
	for line := range o.AllLines() {
		if units += line.Quantity; line.ProductID == "" || lacksPrice(line.Tiers) {
			return errors.New("a line lacks its product, or a tier its price")
		}
	}
	if units != o.Quantity {
		return errors.New("its lines do not add up to its quantity")
	}
	return nil
}

func lacksPrice(tiers []domain.Tier) bool {
	return slices.ContainsFunc(tiers, func(tier domain.Tier) bool { return tier.Price == nil })
}

func packGroup(g *domain.Group) *domain.GroupTerms {
	if len(g.Tiers) == 0 {
		return nil
	}
	return &g.GroupTerms
}

// unpackGroup needs the group's status and members to have been read.
func unpackGroup(g *domain.Group, terms *domain.GroupTerms) error {
	g.GroupTerms = *terms
	g.ShowTiers()
	return nil
}

type couponConditions struct {
	MinSpend    domain.Money        `json:"minSpend,omitzero"`
	ActivityIDs []domain.ActivityID `json:"activityIds,omitempty"`
	StartsAt    domain.Time         `json:"startsAt,omitzero"`
	EndsAt      domain.Time         `json:"endsAt,omitzero"`
}

func packCoupon(c *domain.Coupon) *couponConditions {
	if c.MinSpend == 0 && len(c.ActivityIDs) == 0 && c.StartsAt == 0 && c.EndsAt == 0 {
		return nil
	}
	return &couponConditions{c.MinSpend, c.ActivityIDs, c.StartsAt, c.EndsAt}
}

func unpackCoupon(c *domain.Coupon, d *couponConditions) error {
	c.MinSpend, c.ActivityIDs, c.StartsAt, c.EndsAt = d.MinSpend, d.ActivityIDs, d.StartsAt, d.EndsAt
	return nil
}

func unpackDoor(a *domain.Activity, door *domain.DoorState) error {
	a.Door = door
	return nil
}
