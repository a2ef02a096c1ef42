package engine

import (
	"cmp"

	"github.com/pintuan-go/pintuan/domain"
)

// admit prices a request and finds the group that it joins, which is nil if it
// opens one or is solo. Otherwise it gives the first reason to reject it. It takes nothing.
func (b *Batch) admit(order *domain.Order) (*domain.Group, domain.Reason) {
	activity := loaded(b.State.Activities, order.ActivityID)
	if activity == nil {
		return nil, domain.ActivityNotFound
	}
	if reason := cmp.Or(b.outsideSale(&activity.Settings), b.closedSince(activity)); reason != "" {
		if b.queuedAt >= activity.Settings.EndsAt {
			b.noteTooLate(activity)
		}
		return nil, reason
	}
	items, reason := b.itemsOf(order)
	if reason != "" {
		return nil, reason
	}
	if reason := b.overLimit(order, &activity.Settings); reason != "" {
		return nil, reason
	}
	group, reason := b.seatFor(order)
	if reason != "" {
		return nil, reason
	}
	if reason := b.price(order, items, group == nil); reason != "" {
		return nil, reason
	}
	for line := range order.AllLines() {
		if product := loaded(b.State.Products, line.ProductID); line.Quantity > activity.Remaining(*items[line.ProductID], product) || b.soldOutSince(activity, product) {
			return nil, domain.SoldOut
		}
	}
	return group, ""
}

// offers is an activity's items, by product.
type offers map[domain.ProductID]*domain.Item

// offersOf is empty for an activity that does not exist. No batch both places orders and edits an activity, so it keeps the answer.
func (b *Batch) offersOf(id domain.ActivityID) offers {
	items, known := b.offers[id]
	if activity := b.State.Activities[id]; !known && activity != nil {
		items = make(offers, len(activity.Settings.Items))
		for i := range activity.Settings.Items {
			items[activity.Settings.Items[i].ProductID] = &activity.Settings.Items[i]
		}
		b.offers[id] = items
	}
	return items
}

// itemsOf returns the activity's items, and why they do not cover the order, if they do not.
func (b *Batch) itemsOf(order *domain.Order) (items offers, reason domain.Reason) {
	items = b.offersOf(order.ActivityID)
	for line := range order.AllLines() {
		switch item := items[line.ProductID]; {
		case item == nil:
			return nil, domain.ProductNotOffered
		case order.Solo && item.SoloPrice == nil:
			reason = domain.SoloNotOffered
		}
	}
	return items, reason
}

// outsideSale judges the window by when the request was queued, so that a backlog costs no one their place.
func (b *Batch) outsideSale(settings *domain.Settings) domain.Reason {
	switch {
	case b.queuedAt < settings.StartsAt:
		return domain.ActivityNotStarted
	case b.queuedAt >= settings.EndsAt:
		return domain.ActivityEnded
	case settings.Paused:
		return domain.ActivityPaused
	case b.State.Now.Sub(b.queuedAt)-b.heldFor > cmp.Or(settings.MaxQueueTime, domain.MaxQueueTime):
		return domain.RequestTooOld
	}
	return ""
}

func (b *Batch) overLimit(order *domain.Order, settings *domain.Settings) domain.Reason {
	switch {
	case settings.PerOrderLimit > 0 && order.Quantity > settings.PerOrderLimit:
		return domain.OverOrderLimit
	case settings.PerUserLimit > 0 && loaded(b.State.Bought, buyerOf(order))+order.Quantity > settings.PerUserLimit:
		return domain.OverUserLimit
	}
	return ""
}

func (b *Batch) seatFor(order *domain.Order) (*domain.Group, domain.Reason) {
	switch {
	case order.Match:
		return b.State.match(order.ActivityID, order.UserID), ""
	case order.GroupID == "":
		return nil, ""
	}
	group := b.State.groupIn(order.ActivityID, order.GroupID)
	return group, seatRefusal(group, order.UserID, b.State.Now)
}
