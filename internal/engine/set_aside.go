package engine

import (
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// Expiry sets an order or a group aside when it is due but must not close yet: a payment may
// still come, or a row that it needs is bad. Its DueAt is negated, which takes it out of every
// search for what is due, however many such rows there are. The ledger restores it later.

// awaited reports whether a command that would keep the order from closing may still be sent again.
func (d *DueRows) awaited(order *domain.Order) bool {
	if d.Awaits != nil {
		return order.Status != domain.OrderShipped && d.Awaits(order.OrderID)
	}
	withinCap := order.TimesOutAt() >= d.OutageFloor
	switch order.Status {
	case domain.OrderUnpaid:
		return order.PlacedAt <= d.OutageEnd && withinCap
	case domain.OrderConfirmed:
		return order.ShipBy <= d.OutageEnd && withinCap
	default:
		return false
	}
}

// awaitsPayment reports whether an unpaid member's payment may still be sent again.
func (s *State) awaitsPayment(g *domain.Group) bool {
	return slices.ContainsFunc(g.Members, func(member domain.Member) bool {
		return !member.Paid && s.Due.awaited(loaded(s.Orders, member.OrderID))
	})
}

func (b *Batch) setOrderAside(o *domain.Order) {
	o.DueAt = -o.DueAt
	b.changes.Orders.update(o)
}

func (b *Batch) setGroupAside(g *domain.Group) {
	g.DueAt = -g.DueAt
	b.changes.Groups.update(g)
}

// reportBad lists a bad row in the changes, and reports whether there is one.
func (b *Batch) reportBad(activity domain.ActivityID, row *domain.BadRowError) bool {
	if row != nil {
		b.changes.BadRows = append(b.changes.BadRows, BadRow{activity, row})
	}
	return row != nil
}
