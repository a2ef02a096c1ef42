package engine

import (
	"fmt"

	"github.com/pintuan-go/pintuan/domain"
)

type place struct{ domain.Place }

func (c place) names() names { return names{order: c.OrderID} }

func (c place) effects() effects {
	return effects{buyer: c.UserID, product: c.ProductID, coupon: c.CouponID, joins: c.GroupID, matches: c.Match}
}

func (c place) content() string {
	return fmt.Sprintf("%q %q %q %d %q %t %q %d %d %s", c.ActivityID, c.ProductID, c.UserID, c.Quantity, c.GroupID,
		c.Match, c.CouponID, c.ShippingFee, c.expected(), c.Metadata.Canonical())
}

// expected is -1 when no amount is expected.
func (c place) expected() domain.Money {
	if c.ExpectedAmount == nil {
		return -1
	}
	return *c.ExpectedAmount
}

// equal reports whether two requests are the same. It compares the fields of content, without building the string.
func (c place) equal(other domain.Place) bool {
	same := c.expected() == place{other}.expected() && c.Metadata.Equal(other.Metadata)
	other.ExpectedAmount, other.Metadata = c.ExpectedAmount, c.Metadata
	return same && c.Place == other
}

func (c place) recall(s *State) (domain.Result, bool) {
	switch order := loaded(s.Orders, c.OrderID); {
	case order == nil:
		return domain.Result{}, false
	case order.Status != domain.OrderRejected:
		return repeated(c.equal(requestOf(order)), "")
	default:
		// A cancel that overtook its order knew nothing of the request to compare with.
		return repeated(order.Reason == domain.Cancelled || c.equal(order.Place), order.Reason)
	}
}

// requestOf is the Place that an accepted order came from.
func requestOf(o *domain.Order) domain.Place {
	request := o.Place
	if request.Match || request.GroupID == domain.GroupID(o.OrderID) {
		request.GroupID = ""
	}
	return request
}

func (c place) decide(b *Batch) domain.Result {
	order := &domain.Order{Place: c.Place}
	group, reason := b.admit(order)
	if reason != "" {
		order.Status, order.Reason = domain.OrderRejected, reason
		b.addOrder(order, domain.EventOrderRejected)
		return refused(reason)
	}
	b.accept(order, group)
	return applied
}

// accept seats an admitted order in group, or in a new one if that is nil.
func (b *Batch) accept(order *domain.Order, group *domain.Group) {
	settings := b.settingsOf(order)
	if group == nil {
		group = b.openGroup(order, settings)
	}
	b.takeSeat(order, group)
	b.takeUnits(order)
	b.countCoupon(order, 1)
	order.Status, order.PayBy = domain.OrderUnpaid, min(b.State.Now.Add(settings.PayTimeout), group.EndsAt)
	order.Grace = min(settings.PayGrace, group.EndsAt.Add(group.Grace).Sub(order.PayBy))
	b.schedule(order, b.State.Now)
	b.addOrder(order, domain.EventOrderPlaced)
	if order.Amount == 0 {
		b.payOrder(order)
	}
}
