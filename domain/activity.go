package domain

import "slices"

// Activity is a sale: its settings, and what its orders have taken.
type Activity struct {
	ActivityID ActivityID
	Settings   Settings
	// Taken is the units of each product in this activity's live orders, with or without a quota.
	Taken map[ProductID]Units
	// LoosestUserLimit is the highest PerUserLimit it has ever had, or 0 if it ever
	// had none. The audit holds buyers to this, since lowering a limit closes no order.
	LoosestUserLimit Units
	// Extended is true once the activity has had a setting or an order that Pintuan's first version does not know.
	Extended bool
	// Version grows with each change.
	Version int64
	// Door is nil unless the activity has ever had TurnAway.
	Door *DoorState
}

// Item returns the offer of a product, or nil.
func (a *Activity) Item(product ProductID) *Item {
	at := slices.IndexFunc(a.Settings.Items, func(item Item) bool { return item.ProductID == product })
	if at < 0 {
		return nil
	}
	return &a.Settings.Items[at]
}

// Remaining is how many more units of item can be ordered: the lesser of its
// quota left and the available stock. A nil product has no stock.
func (a *Activity) Remaining(item Item, product *Product) Units {
	if product == nil {
		return 0
	}
	return min(product.Available, a.QuotaLeft(&item))
}

// QuotaLeft is MaxStock for an item that has no quota.
func (a *Activity) QuotaLeft(item *Item) Units {
	if item.Quota == nil {
		return MaxStock
	}
	return *item.Quota - a.Taken[item.ProductID]
}

// PutActivity creates an activity or replaces its settings. It changes no
// existing order or group, and is refused if a quota is below what orders have taken.
type PutActivity struct {
	ActivityID ActivityID `json:"activityId"`
	Settings
}

// Activity implements Command.
func (c PutActivity) Activity() ActivityID { return c.ActivityID }

func (PutActivity) route() Route { return RouteDirect }

// Validate implements Command.
func (c PutActivity) Validate() error {
	return firstError(CheckID("activityId", c.ActivityID), c.validate())
}

// PauseActivity sets Settings.Paused, and leaves the other settings as they are.
type PauseActivity struct {
	ActivityID ActivityID `json:"activityId"`
	Paused     bool       `json:"paused"`
}

// Activity implements Command.
func (c PauseActivity) Activity() ActivityID { return c.ActivityID }

func (PauseActivity) route() Route { return RouteDirect }

// Validate implements Command.
func (c PauseActivity) Validate() error { return CheckID("activityId", c.ActivityID) }

// ActivityView is an activity as a shop reads it.
type ActivityView struct {
	ActivityID ActivityID `json:"activityId"`
	Settings
	Items []ItemView `json:"items"`
}

// TakesOrders reports whether the activity is within its window, is not paused, and has something left to sell.
func (a *ActivityView) TakesOrders(now Time) bool {
	return a.StartsAt <= now && now < a.EndsAt && !a.Paused && slices.ContainsFunc(a.Items, func(item ItemView) bool { return item.Remaining > 0 })
}

// ItemView is an item, and how many more units of it can be ordered.
type ItemView struct {
	Item
	Remaining Units `json:"remaining"`
}

// View takes the stock of the activity's products.
func (a *Activity) View(products map[ProductID]*Product) *ActivityView {
	view := &ActivityView{ActivityID: a.ActivityID, Settings: a.Settings}
	for _, item := range a.Settings.Items {
		view.Items = append(view.Items, ItemView{item, a.Remaining(item, products[item.ProductID])})
	}
	return view
}
