package engine

import (
	"cmp"
	"fmt"

	"github.com/pintuan-go/pintuan/domain"
)

type ship struct{ domain.Ship }

func (c ship) names() names { return names{order: c.OrderID, outcome: domain.KeyOf(c)} }

func (ship) effects() effects { return effects{} }

func (c ship) common() orderCommand { return orderCommand{c.OrderCommand()} }

func (c ship) content() string {
	content := fmt.Sprintf("%s %q", c.common().content(), c.TrackingNumber)
	if c.Carrier != "" {
		content += fmt.Sprintf(" %q", c.Carrier)
	}
	return content
}

// describes reports whether the order has the command's number, and its carrier if it gives one.
func (c ship) describes(order *domain.Order) bool {
	return order.TrackingNumber == c.TrackingNumber && (c.Carrier == "" || order.Carrier == c.Carrier)
}

func (c ship) decide(b *Batch) domain.Result {
	order := b.State.orderIn(c.ActivityID, c.OrderID)
	if order != nil && order.Status == domain.OrderShipped && c.describes(order) && c.common().allows(order.Status) {
		return b.conclude(c, "")
	}
	if refusal := c.common().refusal(order, domain.OrderConfirmed); refusal != "" {
		return b.conclude(c, refusal)
	}
	if nothingToShip(order) {
		return b.conclude(c, domain.NothingToShip)
	}
	order.ShippedAt, order.TrackingNumber, order.Carrier = b.State.Now, c.TrackingNumber, c.Carrier
	order.ReceiveBy = b.after(b.settingsOf(order).ReceiveTimeout)
	b.moveOrder(order, domain.OrderShipped, domain.EventOrderShipped)
	return b.conclude(c, "")
}

// nothingToShip reports whether the shop's own refunds have taken back all the units, or all the money.
// A tier's refund is a lower price, so it never cancels a shipment by itself.
func nothingToShip(order *domain.Order) bool {
	payment := order.AcceptedPayment()
	var toTier domain.Money
	for line := range order.AllLines() {
		toTier += line.TierRefund
	}
	return order.Kept() == 0 || payment != nil && order.Unrefunded(payment) == 0 && toTier < payment.Amount
}

type correctTracking struct{ domain.CorrectTracking }

func (c correctTracking) names() names { return names{order: c.OrderID, outcome: domain.KeyOf(c)} }

func (correctTracking) effects() effects { return effects{} }

func (c correctTracking) shipment() ship { return ship{domain.Ship(c.CorrectTracking)} }

func (c correctTracking) content() string { return c.shipment().content() }

func (c correctTracking) decide(b *Batch) domain.Result {
	order := b.State.orderIn(c.ActivityID, c.OrderID)
	refusal := c.shipment().common().refusal(order, domain.OrderShipped, domain.OrderCompleted)
	if refusal == "" && !c.shipment().describes(order) {
		order.TrackingNumber, order.Carrier = c.TrackingNumber, cmp.Or(c.Carrier, order.Carrier)
		b.changeOrder(order, domain.EventOrderTracking)
	}
	return b.conclude(c, refusal)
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

// confirmOrder takes the number of members that the order's group has formed with.
func (b *Batch) confirmOrder(order *domain.Order, members int) {
	b.sellUnits(order)
	refund := b.refundToTier(order, members)
	order.ConfirmedAt, order.ShipBy = b.State.Now, b.after(b.settingsOf(order).ShipTimeout)
	b.moveOrder(order, domain.OrderConfirmed, domain.EventOrderConfirmed)
	if refund != nil {
		b.announceRefund(refund)
	}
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
