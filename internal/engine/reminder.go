package engine

import (
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// reminderTime is when a reminder is due for order in its present status. Zero is never.
func reminderTime(r domain.Reminder, order *domain.Order) domain.Time {
	switch {
	case r.Kind == domain.RemindToPay && order.Status == domain.OrderUnpaid:
		return order.PayBy.Add(-r.Before)
	case r.Kind == domain.RemindToShip && order.Status == domain.OrderConfirmed:
		return order.ConfirmedAt.Add(r.After)
	case r.Kind == domain.RemindToReview && order.Status == domain.OrderCompleted:
		return order.CompletedAt.Add(r.After)
	}
	return 0
}

// schedule sets DueAt to the order's first reminder later than after, or to its timeout if that comes first.
func (b *Batch) schedule(order *domain.Order, after domain.Time) {
	order.DueAt = order.TimesOutAt()
	if !order.Status.Live() {
		return
	}
	for _, reminder := range b.settingsOf(order).Reminders {
		if at := reminderTime(reminder, order); at > after && (order.DueAt == 0 || at < order.DueAt) {
			order.DueAt = at
		}
	}
}

// remind says nothing if the activity no longer has a reminder at the order's DueAt.
func (b *Batch) remind(order *domain.Order) {
	wanted := slices.ContainsFunc(b.settingsOf(order).Reminders, func(r domain.Reminder) bool { return reminderTime(r, order) == order.DueAt })
	b.schedule(order, order.DueAt)
	b.changes.Orders.update(order)
	if wanted && worthReminding(order, b.State.Now) {
		order.RemindedAt = b.State.Now
		b.changeOrder(order, domain.EventOrderReminder)
	}
}

// worthReminding is false once it is too late to act, or a refund has left nothing to act on.
func worthReminding(o *domain.Order, now domain.Time) bool {
	actBy := o.TimesOutAt()
	if o.Status == domain.OrderUnpaid {
		actBy = o.PayBy
	}
	return (actBy == 0 || now < actBy) && o.Kept() > 0 && (o.Status != domain.OrderConfirmed || !nothingToShip(o))
}
