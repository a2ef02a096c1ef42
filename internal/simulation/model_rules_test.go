package simulation

import (
	"cmp"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

func (m *model) add(o *order) *order {
	m.orders[o.OrderID], m.sequence = o, append(m.sequence, o)
	return o
}

func (m *model) move(o *order, status domain.OrderStatus, reason domain.Reason) {
	o.status, o.reason = status, reason
	m.announce("order."+string(status), o.OrderID, reason)
}

func (m *model) place(c domain.Place, queuedAt domain.Time) domain.Reason {
	o, settings := &order{Place: c}, m.activities[c.ActivityID]
	if refusal := m.refusal(o, queuedAt); refusal != "" {
		m.move(m.add(&order{Place: c}), "rejected", refusal)
		return refusal
	}
	m.add(o)
	o.status, o.payBy = "unpaid", m.now+domain.Time(settings.PayTimeout)
	if o.group == nil && !c.Solo {
		endsAt := min(m.now+domain.Time(settings.GroupTTL), max(settings.EndsAt, m.now)+domain.Time(settings.PayTimeout))
		o.group = &group{id: domain.GroupID(c.OrderID), activity: c.ActivityID, status: "open", endsAt: endsAt}
		m.groups = append(m.groups, o.group)
	}
	if !c.Solo {
		o.group.members, o.payBy = append(o.group.members, o), min(o.payBy, o.group.endsAt)
	}
	m.announce("order.placed", c.OrderID, "")
	return ""
}

// item is empty for a product that is not offered.
func (m *model) item(o *order, product domain.ProductID) domain.Item {
	for _, item := range m.activities[o.ActivityID].Items {
		if item.ProductID == product {
			return item
		}
	}
	return domain.Item{}
}

// refusal also finds the order's group and amount.
func (m *model) refusal(o *order, queuedAt domain.Time) domain.Reason {
	settings, exists := m.activities[o.ActivityID]
	anyItem := func(holds func(domain.Item) bool) bool {
		return slices.ContainsFunc(linesOf(o.Place), func(line domain.Line) bool { return holds(m.item(o, line.ProductID)) })
	}
	_, bought := m.taken("", func(other *order) bool { return other.ActivityID == o.ActivityID && other.UserID == o.UserID })
	switch {
	case !exists:
		return "activity_not_found"
	case queuedAt < settings.StartsAt:
		return "activity_not_started"
	case queuedAt >= settings.EndsAt:
		return "activity_ended"
	case anyItem(func(item domain.Item) bool { return item.Price == nil }):
		return "product_not_offered"
	case o.Solo && anyItem(func(item domain.Item) bool { return item.SoloPrice == nil }):
		return "solo_not_offered"
	case unitsOf(o.Place, "") > settings.PerOrderLimit:
		return "over_order_limit"
	case settings.PerUserLimit > 0 && bought+unitsOf(o.Place, "") > settings.PerUserLimit:
		return "over_user_limit"
	}
	if refusal := m.findSeat(o, settings.GroupSize); refusal != "" {
		return refusal
	}
	return m.findGoods(o)
}

func (m *model) findSeat(o *order, size int) domain.Reason {
	if o.GroupID == "" {
		return ""
	}
	at := slices.IndexFunc(m.groups, func(g *group) bool { return g.id == o.GroupID && g.activity == o.ActivityID })
	if at < 0 {
		return "group_not_found"
	}
	switch o.group = m.groups[at]; {
	case o.group.status != "open" || m.now >= o.group.endsAt:
		return "group_closed"
	case slices.ContainsFunc(o.group.members, func(member *order) bool { return member.UserID == o.UserID }):
		return "already_in_group"
	case len(o.group.members) == size:
		return "group_full"
	}
	return ""
}

// unitPrices prices a line unit by unit.
func (m *model) unitPrices(o *order, line domain.Line) (prices []domain.Money) {
	item, leads := m.item(o, line.ProductID), o.GroupID == "" && !o.Solo
	for unit := range line.Quantity {
		switch {
		case o.Solo:
			prices = append(prices, *item.SoloPrice)
		case leads && item.LeaderPrice != nil && (unit == 0 || unit < item.LeaderUnits):
			prices = append(prices, *item.LeaderPrice)
		default:
			prices = append(prices, *item.Price)
		}
	}
	return prices
}

// findGoods needs no lower bound on the amount: the shop's discounts never reach the price of a unit.
func (m *model) findGoods(o *order) domain.Reason {
	var goods domain.Money
	soldOut := false
	for _, line := range linesOf(o.Place) {
		for _, price := range m.unitPrices(o, line) {
			goods += price
		}
		_, ofStock := m.taken(line.ProductID, func(*order) bool { return true })
		_, ofQuota := m.taken(line.ProductID, func(other *order) bool { return other.ActivityID == o.ActivityID })
		quota := m.item(o, line.ProductID).Quota
		soldOut = soldOut || ofStock+line.Quantity > m.stock[line.ProductID] || quota != nil && ofQuota+line.Quantity > *quota
	}
	o.amount = goods - o.ShopDiscount + o.ShippingFee
	if o.CouponID != "" {
		o.amount -= m.coupon.AmountOff
	}
	coupons, _ := m.taken("", func(other *order) bool { return other.CouponID != "" })
	ownCoupons, _ := m.taken("", func(other *order) bool { return other.CouponID != "" && other.UserID == o.UserID })
	switch {
	case o.CouponID != "" && (coupons == *m.coupon.Total || m.coupon.PerUserLimit > 0 && ownCoupons == m.coupon.PerUserLimit || goods < m.coupon.MinSpend):
		return "coupon_unavailable"
	case o.ExpectedAmount != nil && *o.ExpectedAmount != o.amount:
		return "price_changed"
	case soldOut:
		return "sold_out"
	}
	return ""
}

func (m *model) pay(c domain.Pay) {
	p := &payment{Pay: c, refunds: map[domain.Reason]domain.Money{}}
	m.payments[c.PaymentID] = p
	switch o := m.orders[c.OrderID]; {
	case o == nil:
		p.refunds["order_not_found"] = c.Amount
		m.announce("refund.review", p.PaymentID, "order_not_found")
	case o.status == "rejected":
		m.refund(p, "order_rejected")
	case o.payment != nil:
		m.refund(p, "second_payment")
	case o.status == "closed":
		m.refund(p, "late_payment")
	case o.amount != c.Amount:
		m.refund(p, "wrong_amount")
	default:
		o.payment = p
		m.move(o, "paid", "")
		if o.Solo {
			m.move(o, "confirmed", "")
		} else if o.group.paid() == m.activities[o.ActivityID].GroupSize {
			m.form(o.group, "")
		}
	}
}

func (m *model) refund(p *payment, reason domain.Reason) {
	p.refunds[reason] = p.Amount - p.refunds["tier_price"]
	m.announce("refund.due", p.PaymentID, reason)
}

func (m *model) cancel(c domain.Cancel) domain.Reason {
	switch o := m.orders[c.OrderID]; {
	case o == nil:
		m.move(m.add(&order{Place: domain.Place{OrderID: c.OrderID}}), "rejected", "cancelled")
	case o.live():
		m.close(o, "cancelled")
	case o.reason != "cancelled":
		m.announce("command.refused", c.OrderID, "wrong_status")
		return "wrong_status"
	}
	return ""
}

func (m *model) close(o *order, reason domain.Reason) {
	m.move(o, "closed", reason)
	if o.payment != nil {
		m.refund(o.payment, reason)
	}
	if g := o.group; g != nil && g.status == "open" {
		if g.members = slices.DeleteFunc(g.members, func(member *order) bool { return member == o }); len(g.members) == 0 {
			m.fail(g, "no_members_left")
		}
	}
}

func (g *group) paid() int {
	return len(slices.DeleteFunc(slices.Clone(g.members), func(member *order) bool { return member.payment == nil }))
}

// form first closes the unpaid members. Its reason is empty unless it was asked for.
func (m *model) form(g *group, reason domain.Reason) {
	for _, member := range slices.Clone(g.members) {
		if member.payment == nil {
			m.close(member, cmp.Or(reason, "pay_timeout"))
		}
	}
	g.status = "formed"
	m.announce("group.formed", g.id, reason)
	for _, member := range g.members {
		m.move(member, "confirmed", "")
		if owed := m.owedByTiers(member); owed > 0 {
			member.payment.refunds["tier_price"] = owed
			m.announce("refund.due", member.payment.PaymentID, "tier_price")
		}
	}
}

// owedByTiers needs no cap: the shop's tiers and discounts together never reach the price of a unit.
func (m *model) owedByTiers(o *order) (owed domain.Money) {
	for _, line := range linesOf(o.Place) {
		for _, paid := range m.unitPrices(o, line) {
			best := paid
			for _, tier := range m.item(o, line.ProductID).Tiers {
				if tier.Members <= len(o.group.members) {
					best = min(best, *tier.Price)
				}
			}
			owed += paid - best
		}
	}
	return owed
}

func (m *model) formNow(c domain.FormGroup) (refusal domain.Reason) {
	switch at := slices.IndexFunc(m.groups, func(g *group) bool { return g.id == c.GroupID && g.activity == c.ActivityID }); {
	case at < 0:
		refusal = "group_not_found"
	case m.groups[at].status != "open":
		refusal = "group_closed"
	case m.groups[at].paid() == 0:
		refusal = "no_paid_member"
	default:
		m.form(m.groups[at], "formed_on_request")
		return ""
	}
	m.announce("command.refused", c.GroupID, refusal)
	return refusal
}

func (m *model) fail(g *group, reason domain.Reason) {
	g.status = "failed"
	m.announce("group.failed", g.id, reason)
	for _, member := range g.members {
		m.close(member, "group_failed")
	}
}

// expireFirst enforces the earliest deadline up to asOf, if there is one. In a tie, a group goes before an order.
func (m *model) expireFirst(activity domain.ActivityID, asOf domain.Time) bool {
	var enforce func()
	earliest := asOf + 1
	for _, g := range m.groups {
		if g.activity == activity && g.status == "open" && g.endsAt < earliest && !slices.ContainsFunc(g.members, m.protected) {
			earliest, enforce = g.endsAt, func() { m.endGroup(g) }
		}
	}
	for _, o := range m.sequence {
		if o.ActivityID == activity && o.status == "unpaid" && o.payBy < earliest && !m.protected(o) {
			earliest, enforce = o.payBy, func() { m.close(o, "pay_timeout") }
		}
	}
	if enforce != nil {
		enforce()
	}
	return enforce != nil
}

func (m *model) endGroup(g *group) {
	if enough := m.activities[g.activity].FormAtDeadlineIfPaid; enough == 0 || g.paid() < enough {
		m.fail(g, "deadline_passed")
		return
	}
	m.form(g, "")
}
