package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

type place struct{ domain.Place }

func (c place) names() names { return names{order: c.OrderID} }

func (c place) effects() effects {
	return effects{buyer: c.UserID, product: c.ProductID, cart: c.Lines, coupon: c.CouponID, joins: c.GroupID, matches: c.Match}
}

func (c place) content() string {
	content := fmt.Sprintf("%q %q %q %d %q %t %q %d %d %s", c.ActivityID, c.ProductID, c.UserID, c.Quantity, c.GroupID,
		c.Match, c.CouponID, c.ShippingFee, c.expected(), c.Metadata.Canonical())
	if c.Solo || c.ShopDiscount != 0 || len(c.Lines) > 0 {
		content += fmt.Sprintf(" %t %d %#v", c.Solo, c.ShopDiscount, byProduct(c.Lines))
	}
	return content
}

// byProduct sorts a copy of a cart, whose order a retry may change.
func byProduct(lines []domain.Line) []domain.Line {
	return slices.SortedFunc(slices.Values(lines), func(a, b domain.Line) int { return cmp.Compare(a.ProductID, b.ProductID) })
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
	return c.ActivityID == other.ActivityID && c.ProductID == other.ProductID && c.UserID == other.UserID && c.Quantity == other.Quantity &&
		c.GroupID == other.GroupID && c.Match == other.Match && c.Solo == other.Solo && c.CouponID == other.CouponID &&
		c.ShippingFee == other.ShippingFee && c.ShopDiscount == other.ShopDiscount && c.expected() == place{other}.expected() &&
		c.Metadata.Equal(other.Metadata) && (len(c.Lines)+len(other.Lines) == 0 || slices.Equal(byProduct(c.Lines), byProduct(other.Lines)))
}

func (c place) recall(s *State) (domain.Result, bool) {
	switch order := loaded(s.Orders, c.OrderID); {
	case order == nil:
		return domain.Result{}, false
	case order.Status != domain.OrderRejected:
		return repeated(c.equal(requestOf(order)), "")
	default:
		// A cancel that overtook its order knew nothing of the request to compare with.
		return repeated(order.Reason == domain.Cancelled || c.equal(requestOf(order)), order.Reason)
	}
}

// OrderOf is a request as an order that has no status or price yet.
func OrderOf(request domain.Place) domain.Order {
	order := domain.Order{Place: request}
	order.Place.Lines = nil
	if len(request.Lines) > 0 {
		order.Lines = make([]domain.OrderLine, len(request.Lines))
	}
	for i, line := range request.Lines {
		order.Lines[i].Line, order.Quantity = line, order.Quantity+line.Quantity
	}
	if len(request.Lines) == 1 {
		order.ProductID = request.Lines[0].ProductID
	}
	return order
}

// requestOf is the Place that an order came from.
func requestOf(o *domain.Order) domain.Place {
	request := o.Place
	if o.Status != domain.OrderRejected && (request.Match || request.GroupID == domain.GroupID(o.OrderID)) {
		request.GroupID = ""
	}
	for _, line := range o.Lines {
		request.ProductID, request.Quantity, request.Lines = "", 0, append(request.Lines, line.Line)
	}
	return request
}

func (c place) decide(b *Batch) domain.Result {
	order := new(OrderOf(c.Place))
	group, reason := b.admit(order)
	if reason == "" {
		b.accept(order, group)
		return applied
	}
	// Only a refusal for its total keeps the prices, so that the shop can show the new ones.
	if reason != domain.PriceChanged {
		*order = OrderOf(c.Place)
	}
	return b.reject(order, reason)
}

func (b *Batch) reject(order *domain.Order, reason domain.Reason) domain.Result {
	order.Status, order.Reason = domain.OrderRejected, reason
	b.addOrder(order, domain.EventOrderRejected)
	return refused(reason)
}

// accept seats an admitted order in group, or in a new one if that is nil. A solo order gets no seat.
func (b *Batch) accept(order *domain.Order, group *domain.Group) {
	settings := b.settingsOf(order)
	order.Status, order.PayBy, order.Grace = domain.OrderUnpaid, b.State.Now.Add(settings.PayTimeout), settings.PayGrace
	if !order.Solo {
		if group == nil {
			group = b.openGroup(order, settings)
		}
		b.takeSeat(order, group)
		order.PayBy = min(order.PayBy, group.EndsAt)
		order.Grace = min(order.Grace, group.EndsAt.Add(group.Grace).Sub(order.PayBy))
	}
	activity := b.State.Activities[order.ActivityID]
	activity.Extended = activity.Extended || len(order.Lines) > 0
	b.noteAccepted(activity)
	b.takeUnits(order)
	b.countCoupon(order, 1)
	b.schedule(order, b.State.Now)
	b.addOrder(order, domain.EventOrderPlaced)
	if order.Amount == 0 {
		b.payOrder(order)
	}
}
