package engine

import "github.com/pintuan-go/pintuan/domain"

// A door turns a request away while a sale is closed or sold out, though an earlier attempt with the same id may still be in the
// queue. That attempt must then lose too. So in an activity with TurnAway, what has come back is only for requests queued since.

// missedOut reports whether the request was queued before something came back. A time ahead of the clock counts for nothing.
func (b *Batch) missedOut(backAt domain.Time) bool {
	return b.queuedAt < backAt && backAt <= b.State.Now && !b.Replaying
}

// closedSince is why the doors have turned requests away since this one was queued, or none.
func (b *Batch) closedSince(activity *domain.Activity) domain.Reason {
	switch {
	case !activity.Settings.TurnAway:
	case b.missedOut(activity.Door.ReopenedAt):
		return activity.Door.ClosedFor
	case activity.Door.Drained && b.heldFor == 0 && !b.Replaying:
		// The request is timely, and came by another partition than the late one.
		return domain.ActivityEnded
	}
	return ""
}

// soldOutSince reports whether a product of the activity has been sold out since the request was queued.
func (b *Batch) soldOutSince(activity *domain.Activity, product *domain.Product) bool {
	return activity.Settings.TurnAway && (b.missedOut(product.BackAt) || b.missedOut(activity.Door.QuotaBackAt[product.ProductID]))
}

// addAvailable changes a product's available stock, and notes when it comes back.
func (b *Batch) addAvailable(product *domain.Product, units domain.Units) {
	if product.Available == 0 && units > 0 {
		product.BackAt = b.State.Now
	}
	product.Available += units
}

// noteQuotaBack is called before an item whose quota may have run out gets units again.
func (b *Batch) noteQuotaBack(activity *domain.Activity, item *domain.Item) {
	if item == nil || !activity.Settings.TurnAway || activity.QuotaLeft(item) > 0 {
		return
	}
	if activity.Door.QuotaBackAt == nil {
		activity.Door.QuotaBackAt = map[domain.ProductID]domain.Time{}
	}
	activity.Door.QuotaBackAt[item.ProductID] = b.State.Now
}

// noteAccepted tells the doors if the new order does not sort after the winners that they have read.
func (b *Batch) noteAccepted(activity *domain.Activity) {
	if !activity.Settings.TurnAway {
		return
	}
	if b.State.Now < activity.Door.AcceptedAt || b.Replaying {
		activity.Door.Generation++
	}
	activity.Door.AcceptedAt = max(activity.Door.AcceptedAt, b.State.Now)
}

// noteTooLate lets the doors turn requests away as ended. The queue keeps an activity's requests in order, so no timely one is left.
func (b *Batch) noteTooLate(activity *domain.Activity) {
	if activity.Settings.TurnAway && !activity.Door.Drained {
		activity.Door.Drained = true
		b.touchActivity(activity)
	}
}

// closedFor is why the doors may be turning all requests away now, or none.
func closedFor(activity *domain.Activity, now domain.Time) domain.Reason {
	switch s := &activity.Settings; {
	case now < s.StartsAt:
		return domain.ActivityNotStarted
	case now >= s.EndsAt && activity.Door.Drained:
		return domain.ActivityEnded
	case s.Paused:
		return domain.ActivityPaused
	}
	return ""
}

// editSettings replaces an activity's settings, and notes what that opens again.
func (b *Batch) editSettings(activity *domain.Activity, settings domain.Settings) {
	before := *activity
	activity.Settings, activity.Extended = settings, activity.Extended || settings.IsExtended()
	b.touchActivity(activity)
	if !before.Settings.TurnAway {
		if settings.TurnAway {
			// No door knows the orders that were accepted meanwhile.
			activity.Door = &domain.DoorState{Generation: activity.Version, AcceptedAt: b.State.Now}
		}
		return
	}
	door, wasClosed := activity.Door, closedFor(&before, b.State.Now)
	door.Drained = door.Drained && settings.EndsAt == before.Settings.EndsAt
	if wasClosed != "" && closedFor(activity, b.State.Now) == "" {
		door.ReopenedAt, door.ClosedFor = b.State.Now, wasClosed
	}
	for i := range settings.Items {
		if item := &settings.Items[i]; activity.QuotaLeft(item) > 0 {
			b.noteQuotaBack(&before, before.Item(item.ProductID))
		}
	}
}
