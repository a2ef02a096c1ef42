package engine

import (
	"fmt"

	"github.com/pintuan-go/pintuan/domain"
)

type ship struct{ domain.Ship }

func (c ship) names() names { return names{order: c.OrderID, outcome: domain.KeyOf(c)} }

func (ship) effects() effects { return effects{} }

func (c ship) common() orderCommand { return orderCommand{c.OrderCommand()} }

func (c ship) content() string { return fmt.Sprintf("%s %q", c.common().content(), c.TrackingNumber) }

func (c ship) decide(b *Batch) domain.Result {
	order := b.State.orderIn(c.ActivityID, c.OrderID)
	if order != nil && order.Status == domain.OrderShipped && order.TrackingNumber == c.TrackingNumber && c.common().allows(order.Status) {
		return b.conclude(c, "")
	}
	if refusal := c.common().refusal(order, domain.OrderConfirmed); refusal != "" {
		return b.conclude(c, refusal)
	}
	if order.Kept() == 0 {
		return b.conclude(c, domain.NothingToShip)
	}
	order.ShippedAt, order.TrackingNumber = b.State.Now, c.TrackingNumber
	order.ReceiveBy = b.after(b.settingsOf(order).ReceiveTimeout)
	b.moveOrder(order, domain.OrderShipped, domain.EventOrderShipped)
	return b.conclude(c, "")
}

type receive struct{ domain.Receive }

func (c receive) names() names { return names{order: c.OrderID, outcome: domain.KeyOf(c)} }

func (receive) effects() effects { return effects{} }

func (c receive) common() orderCommand { return orderCommand{domain.OrderCommand(c.Receive)} }

func (c receive) content() string { return c.common().content() }

func (c receive) decide(b *Batch) domain.Result {
	order := b.State.orderIn(c.ActivityID, c.OrderID)
	if order != nil && order.Status == domain.OrderCompleted && c.common().allows(order.Status) {
		return b.conclude(c, "")
	}
	refusal := c.common().refusal(order, domain.OrderShipped)
	if refusal == "" {
		b.completeOrder(order)
	}
	return b.conclude(c, refusal)
}

func (b *Batch) confirmOrder(order *domain.Order) {
	b.sellUnits(order)
	order.ConfirmedAt, order.ShipBy = b.State.Now, b.after(b.settingsOf(order).ShipTimeout)
	b.moveOrder(order, domain.OrderConfirmed, domain.EventOrderConfirmed)
}

func (b *Batch) completeOrder(order *domain.Order) {
	order.CompletedAt = b.State.Now
	b.moveOrder(order, domain.OrderCompleted, domain.EventOrderCompleted)
}

// after is the deadline of an optional timeout that starts now.
func (b *Batch) after(timeout domain.Duration) domain.Time {
	if timeout == 0 {
		return 0
	}
	return b.State.Now.Add(timeout)
}
