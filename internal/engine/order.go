package engine

import "github.com/pintuan-go/pintuan/domain"

func buyerOf(o *domain.Order) Buyer { return Buyer{o.ActivityID, o.UserID} }

func (b *Batch) addOrder(order *domain.Order, event domain.EventType) {
	order.PlacedAt, order.Version = b.State.Now, 1
	b.State.Orders[order.OrderID] = order
	b.changes.Orders.insert(order)
	b.announceOrder(order, event)
}

// touchOrder records a change that another subject's event announces.
func (b *Batch) touchOrder(order *domain.Order) {
	order.Version++
	b.changes.Orders.update(order)
}

// moveOrder takes an order to its next status, whose times the caller has set.
func (b *Batch) moveOrder(order *domain.Order, status domain.OrderStatus, event domain.EventType) {
	order.Status = status
	b.schedule(order, b.State.Now)
	b.changeOrder(order, event)
}

func (b *Batch) settingsOf(order *domain.Order) *domain.Settings {
	return &loaded(b.State.Activities, order.ActivityID).Settings
}

func (b *Batch) changeOrder(order *domain.Order, event domain.EventType) {
	b.touchOrder(order)
	b.announceOrder(order, event)
}

func (b *Batch) announceOrder(order *domain.Order, event domain.EventType) {
	b.announce(domain.Event{Type: event, ActivityID: order.ActivityID, Order: new(*order)})
}

func (b *Batch) announce(event domain.Event) {
	event.Time = b.State.Now
	b.changes.Events = append(b.changes.Events, event)
}
