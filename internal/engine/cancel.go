package engine

import "github.com/pintuan-go/pintuan/domain"

type cancel struct{ domain.Cancel }

func (c cancel) names() names { return names{order: c.OrderID, outcome: domain.KeyOf(c)} }

func (c cancel) effects() effects { return effects{closesOrder: true} }

func (c cancel) common() orderCommand { return orderCommand{domain.OrderCommand(c.Cancel)} }

func (c cancel) content() string { return c.common().content() }

func (c cancel) decide(b *Batch) domain.Result {
	if loaded(b.State.Orders, c.OrderID) == nil && c.common().allows(domain.OrderUnpaid) {
		request := domain.Place{OrderID: c.OrderID, ActivityID: c.ActivityID}
		b.reject(&domain.Order{Place: request}, domain.Cancelled)
		return b.conclude(c, "")
	}
	order := b.State.orderIn(c.ActivityID, c.OrderID)
	if order != nil && order.Reason == domain.Cancelled && c.common().allows(order.Status) {
		return b.conclude(c, "")
	}
	refusal := c.common().refusal(order, domain.OrderUnpaid, domain.OrderPaid, domain.OrderConfirmed)
	if refusal == "" {
		b.closeOrder(order, domain.Cancelled)
	}
	return b.conclude(c, refusal)
}
