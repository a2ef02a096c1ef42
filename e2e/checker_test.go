//go:build e2e

package e2e

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pintuan-go/pintuan/domain"
)

// checker holds what a finished sale has stored against what the buyers were told.
type checker struct {
	faults
	*stored
}

// checkOutcomes: each request has one outcome, which is the one that every answer gave.
func (c *checker) checkOutcomes(visits []visit) {
	c.unless(len(c.orders) == len(visits), "%d orders for %d requests", len(c.orders), len(visits))
	for _, v := range visits {
		for _, told := range v.answers {
			row := c.orders[string(told.OrderID)]
			if row == nil {
				c.Fatalf("%s was answered, and has no row", told.OrderID)
			}
			same := row.status != "rejected" && row.payBy == int64(told.PayBy) && row.amount == price && told.Amount == price
			if told.Status == domain.OrderRejected {
				same = row.status == "rejected" && row.reason == string(told.Reason)
			}
			c.unless(same, "the buyer was told %+v, but the row is %+v", told, row)
			c.unless(row.reason != "cancelled" || v.cancelled, "%s is cancelled, which no one asked for", told.OrderID)
			c.unless(!v.cancelled || row.status == "closed", "%s was cancelled, but is %s", told.OrderID, row.status)
		}
	}
}

// checkNotices: each acknowledged payment is recorded, and honoured if it was in time.
func (c *checker) checkNotices(visits []visit) {
	sent := 0
	for _, v := range visits {
		if v.paidAt == 0 {
			continue
		}
		sent++
		order := v.answers[0]
		row := c.payments[string(paymentFor(order).PaymentID)]
		if row == nil {
			c.Fatalf("the payment of %s was acknowledged, and has no row", order.OrderID)
		}
		c.unless(row.accepted || v.paidAt >= order.PayBy, "%s was paid %s before its deadline, yet: %+v", order.OrderID, order.PayBy.Sub(v.paidAt), row)
		c.unless(!v.paysLate || !row.accepted && row.reason == "late_payment", "%s was paid after it closed, yet: %+v", order.OrderID, row)
	}
	c.unless(len(c.payments) == sent, "%d payments for %d notices", len(c.payments), sent)
}

// checkMoney: a payment backs a confirmed order, or has one refund in full.
func (c *checker) checkMoney() {
	refunds := map[string]int{}
	for id, refund := range c.refunds {
		refunds[refund.payment]++
		payment := c.payments[refund.payment]
		c.unless(payment != nil && refund.amount == payment.amount && refund.status == "due", "refund %s is %+v, of %+v", id, refund, payment)
	}
	backed := 0
	for id, payment := range c.payments {
		want := 1
		if payment.accepted && c.orders[payment.order].status == "confirmed" {
			want, backed = 0, backed+1
		}
		c.unless(refunds[id] == want, "payment %s (%+v) has %d refunds, want %d", id, payment, refunds[id], want)
	}
	c.unless(backed == c.fates()["confirmed"], "%d payments back %d confirmed orders", backed, c.fates()["confirmed"])
}

func (c *checker) checkStock(stock *domain.Product, units domain.Units) {
	var sold domain.Units
	seats := map[string]int64{}
	for _, order := range c.orders {
		if order.status == "confirmed" {
			sold += domain.Units(order.quantity)
			seats[order.group]++
		}
	}
	c.unless(sold <= units && stock.Sold == sold && stock.Held == 0 && stock.Available == units-sold,
		"the stock is %+v, with %d of %d units in confirmed orders", stock, sold, units)
	for id, group := range c.groups {
		c.unless(group.status == "formed" && seats[id] == group.size || group.status == "failed" && seats[id] == 0,
			"group %s is %+v, with %d confirmed orders", id, group, seats[id])
	}
}

func (c *checker) checkNothingClosedEarly() {
	for id, order := range c.orders {
		c.unless(order.reason != "pay_timeout" || order.closedAt >= order.payBy, "%s closed early: %+v", id, order)
	}
	for id, group := range c.groups {
		c.unless(group.reason != "deadline_passed" || group.settledAt >= group.endsAt, "group %s failed early: %+v", id, group)
	}
}

// checkEvents: the events tell each row's story, and no other.
func (c *checker) checkEvents() {
	for id, order := range c.orders {
		c.checkStory("order/"+id, order.story(), order.status, order.reason, order.amount)
	}
	for id, group := range c.groups {
		c.checkStory("group/"+id, []string{group.status}, group.status, group.reason, 0)
	}
	for id, refund := range c.refunds {
		c.checkStory("refund/"+id, []string{"due"}, refund.status, refund.reason, refund.amount)
	}
	for subject := range c.events {
		kind, id, _ := strings.Cut(subject, "/")
		known := map[string]bool{
			"order": c.orders[id] != nil, "group": c.groups[id] != nil, "refund": c.refunds[id] != nil,
			"item": true,
			// A cancel is refused if a timeout came first.
			"command": c.orders[id] != nil && c.orders[id].status == "closed" && c.orders[id].reason != "cancelled",
		}
		c.unless(known[kind], "no row bears out the events of %s: %+v", subject, c.events[subject])
	}
}

func (c *checker) checkStory(subject string, want []string, status, reason string, amount int64) {
	events := c.events[subject]
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.Data.Version, b.Data.Version) })
	// A refund that stays due for a minute is announced again, unchanged.
	events = slices.CompactFunc(slices.Clone(events), func(a, b event) bool {
		return a.Type == string(domain.EventRefundDue) && b.Type == a.Type && a.Data.Version == b.Data.Version && b.Time.Sub(a.Time).Abs() >= time.Minute
	})
	var story []string
	for i, e := range events {
		story = append(story, strings.Split(e.Type, ".")[2])
		c.unless(i == 0 || e.Data.Version > events[i-1].Data.Version, "%s has two events of version %d", subject, e.Data.Version)
	}
	c.unless(slices.Equal(story, want), "the events of %s say %v, its row %v", subject, story, want)
	if len(events) > 0 {
		last := events[len(events)-1].Data
		c.unless(last.Status == status && last.Reason == reason && last.Amount == amount,
			"the last event of %s is %+v, its row %s %s %d", subject, last, status, reason, amount)
	}
}

func (o *orderRow) story() []string {
	if o.status == "rejected" {
		return []string{"rejected"}
	}
	story := []string{"placed"}
	for i, at := range []int64{o.paidAt, o.confirmedAt, o.closedAt} {
		if at != 0 {
			story = append(story, []string{"paid", "confirmed", "closed"}[i])
		}
	}
	return story
}

// fates counts how orders, groups and payments ended.
func (l *stored) fates() map[string]int {
	fates := map[string]int{}
	for _, order := range l.orders {
		fates[cmp.Or(order.reason, order.status)]++
	}
	for _, group := range l.groups {
		fates[cmp.Or(group.reason, group.status)]++
	}
	for _, payment := range l.payments {
		fates[cmp.Or(payment.reason, "paid")]++
	}
	return fates
}

func (c *checker) checkEveryFateOccurred() {
	fates := c.fates()
	c.Log(fates)
	for _, fate := range []string{"paid", "confirmed", "formed", "cancelled", "pay_timeout", "group_failed", "deadline_passed", "late_payment", "sold_out"} {
		c.unless(fates[fate] >= len(c.orders)/200, "only %d cases of %s, too few to show anything", fates[fate], fate)
	}
}
