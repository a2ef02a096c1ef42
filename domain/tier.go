package domain

import "fmt"

// MaxTiers bounds an item's list of tiers.
const MaxTiers = 20

// RefundTierPrice is the refund of the difference between what a member paid and the tier that their group reached.
const RefundTierPrice RefundPurpose = "tier_price"

// Tier is a lower unit price for a group that forms with at least Members paid members.
type Tier struct {
	Members int `json:"members"`
	// Price is required. It is a pointer so that a forgotten price is not a gift.
	Price *Money `json:"price"`
}

// TiersAt returns the best of tiers that so many paid members reach, and the one after it. Either may be nil.
func TiersAt(tiers []Tier, paid int) (reached, next *Tier) {
	for i := range tiers {
		switch tier := &tiers[i]; {
		case tier.Members <= paid && (reached == nil || tier.Members > reached.Members):
			reached = tier
		case tier.Members > paid && (next == nil || tier.Members < next.Members):
			next = tier
		}
	}
	return reached, next
}

// ShowTiers sets Tier and NextTier from the group's terms, members and status.
func (g *Group) ShowTiers() {
	if len(g.Tiers) == 0 {
		return
	}
	g.Tier, g.NextTier = TiersAt(g.Tiers, g.PaidSeats())
	if g.Status != GroupOpen {
		g.NextTier = nil
	}
	if g.Status == GroupFailed {
		g.Tier = nil
	}
}

// validateTiers takes them in any order.
func validateTiers(item Item, groupSize int) error {
	if len(item.Tiers) > MaxTiers {
		return invalid("tiers", fmt.Sprintf("must list at most %d", MaxTiers))
	}
	for i, tier := range item.Tiers {
		err := firstError(
			checkRange("members", tier.Members, 1, MaxGroupSize),
			require("members", tier.Members <= groupSize, "must not be more than groupSize"),
			require("price", tier.Price != nil, "is required"),
			checkRangeIfSet("price", tier.Price, 0, *item.Price),
		)
		for _, other := range item.Tiers[:i] {
			err = firstError(err, require("members", tier.Members != other.Members, "is listed twice"))
			if err == nil && *tier.Price != *other.Price && (tier.Members > other.Members) != (*tier.Price < *other.Price) {
				err = invalid("price", "must not rise as members do")
			}
		}
		if err != nil {
			return inElement("tiers", i, err)
		}
	}
	return nil
}
