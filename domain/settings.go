package domain

import (
	"fmt"
	"slices"
)

// Bounds of an activity's settings.
const (
	MinGroupSize = 2
	MaxGroupSize = 1000
	MaxItems     = 1000
	MinTimeout   = 100 * Millisecond
	MaxTimeout   = 365 * Day
	// MaxQueueTime is how long a request may wait in the log and still become an order.
	MaxQueueTime = 7 * Day
)

// Settings is what a shop chooses about an activity.
type Settings struct {
	// A request counts if it was queued at or after StartsAt, and before EndsAt.
	StartsAt Time `json:"startsAt"`
	EndsAt   Time `json:"endsAt"`
	// GroupSize is how many paid seats form a group.
	GroupSize int `json:"groupSize"`
	// GroupTTL is how long a group has to form.
	GroupTTL Duration `json:"groupTtl"`
	// PayTimeout is how long a buyer has to pay.
	PayTimeout Duration `json:"payTimeout"`
	Items      []Item   `json:"items"`
	// PerOrderLimit is the most units in one order. Zero is no limit.
	PerOrderLimit Units `json:"perOrderLimit,omitzero"`
	// PerUserLimit is the most units in one user's live orders, of all products together. Zero is no limit.
	PerUserLimit Units `json:"perUserLimit,omitzero"`
	// Paused rejects every request that is decided meanwhile. Orders already placed go on.
	Paused bool `json:"paused,omitzero"`
	// TurnAway has producers refuse at once a request that cannot win. Such a request is not queued, stored or announced.
	TurnAway bool `json:"turnAway,omitzero"`
	// MaxQueueTime rejects a request that has waited longer in the log. Zero is the package's MaxQueueTime.
	MaxQueueTime Duration `json:"maxQueueTime,omitzero"`
	// PayGrace delays closing past an order's PayBy, for slow payment notices.
	PayGrace Duration `json:"payGrace,omitzero"`
	// FormAtDeadlineIfPaid forms a group that has this many paid members at its deadline. Zero fails every such group.
	FormAtDeadlineIfPaid int `json:"formAtDeadlineIfPaid,omitzero"`
	// ShipTimeout closes and refunds an order that is not shipped this long after it was confirmed. Zero is never.
	ShipTimeout Duration `json:"shipTimeout,omitzero"`
	// ReceiveTimeout completes an order this long after it was shipped. Zero is never.
	ReceiveTimeout Duration   `json:"receiveTimeout,omitzero"`
	Reminders      []Reminder `json:"reminders,omitempty"`
}

// Item is one product on offer.
type Item struct {
	ProductID ProductID `json:"productId"`
	// Price is per unit, and required. It is a pointer so that a forgotten price is not a gift.
	Price *Money `json:"price"`
	// LeaderPrice, if set, is the price of the first LeaderUnits units in the order that opens a group. Zero units is one.
	LeaderPrice *Money `json:"leaderPrice,omitzero"`
	LeaderUnits Units  `json:"leaderUnits,omitzero"`
	// SoloPrice, if set, lets a buyer order alone at that price.
	SoloPrice *Money `json:"soloPrice,omitzero"`
	// Tiers lower the price as a group grows. Members pay Price, and get the difference back when it forms.
	Tiers []Tier `json:"tiers,omitempty"`
	// Quota is the most units that this activity may sell. Nil leaves only the stock as the limit.
	Quota *Units `json:"quota,omitzero"`
}

func (s Settings) validate() error {
	return firstError(
		checkTime("startsAt", s.StartsAt),
		checkTime("endsAt", s.EndsAt),
		require("endsAt", s.EndsAt > s.StartsAt, "must be after startsAt"),
		checkRange("groupSize", s.GroupSize, MinGroupSize, MaxGroupSize),
		checkRange("groupTtl", s.GroupTTL, MinTimeout, MaxTimeout),
		checkRange("payTimeout", s.PayTimeout, MinTimeout, MaxTimeout),
		checkOptionalRange("perOrderLimit", s.PerOrderLimit, 1, MaxStock),
		checkOptionalRange("perUserLimit", s.PerUserLimit, 1, MaxStock),
		checkOptionalRange("maxQueueTime", s.MaxQueueTime, MinTimeout, MaxQueueTime),
		checkOptionalRange("payGrace", s.PayGrace, Millisecond, Day),
		checkOptionalRange("formAtDeadlineIfPaid", s.FormAtDeadlineIfPaid, 1, s.GroupSize),
		checkOptionalRange("shipTimeout", s.ShipTimeout, MinTimeout, MaxTimeout),
		checkOptionalRange("receiveTimeout", s.ReceiveTimeout, MinTimeout, MaxTimeout),
		validateReminders(s.Reminders),
		require("items", len(s.Items) >= 1 && len(s.Items) <= MaxItems, fmt.Sprintf("must list from 1 to %d products", MaxItems)),
		validateItems(s.Items, s.GroupSize),
	)
}

func validateItems(items []Item, groupSize int) error {
	offered := map[ProductID]bool{}
	for i, item := range items {
		err := firstError(
			CheckID("productId", item.ProductID),
			require("productId", !offered[item.ProductID], "is listed twice"),
			require("price", item.Price != nil, "is required"),
			checkRangeIfSet("price", item.Price, 0, MaxPrice),
			checkRangeIfSet("leaderPrice", item.LeaderPrice, 0, MaxPrice),
			checkOptionalRange("leaderUnits", item.LeaderUnits, 1, MaxQuantity),
			require("leaderUnits", item.LeaderUnits == 0 || item.LeaderPrice != nil, "needs a leaderPrice"),
			checkRangeIfSet("soloPrice", item.SoloPrice, 0, MaxPrice),
			checkRangeIfSet("quota", item.Quota, 0, MaxStock),
		)
		if err == nil {
			err = validateTiers(item, groupSize)
		}
		if err != nil {
			return inElement("items", i, err)
		}
		offered[item.ProductID] = true
	}
	return nil
}

// IsExtended reports whether the settings go beyond those of Pintuan's first version, whose leader's price covered every unit.
func (s Settings) IsExtended() bool {
	return s.TurnAway || slices.ContainsFunc(s.Items, func(item Item) bool {
		return item.SoloPrice != nil || len(item.Tiers) > 0 || item.LeaderPrice != nil && item.LeaderUnits != MaxQuantity
	})
}
