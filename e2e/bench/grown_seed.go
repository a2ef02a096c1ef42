package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// The seed is a finished sale that the store itself writes. Every id in it holds the
// mark, and each copy replaces that with its own number, which is as long.
const (
	mark           = "#####"
	seedRequests   = 50_100
	seedActivities = 50
	seedTasks      = 50
)

func inCopy(text string, number int) string {
	return strings.ReplaceAll(text, mark, fmt.Sprintf("%0*d", len(mark), number))
}

// newSeed keeps the shape of the ids. Those of users end with the mark, so that each copy is scattered over their whole index.
func newSeed(o options) *sale {
	seed := newSale(o, saleShape{activities: seedActivities, products: seedActivities, ids: ulids, prefix: "old-" + mark + "-", groupTTL: 30 * domain.Day}, seedRequests)
	for group, members := range seed.groups {
		for _, member := range members {
			request := &seed.requests[member]
			request.OrderID, request.UserID = domain.OrderID(seed.ids.marked(string(request.OrderID))), domain.UserID(markedAtEnd(string(request.UserID)))
			if request.GroupID != "" {
				request.GroupID = domain.GroupID(seed.ids.marked(string(request.GroupID)))
			}
			if fateOf(group) == refused {
				request.Quantity = perUserLimit + 1
			}
		}
	}
	return seed
}

// marked keeps random ids scattered, and puts those that carry a time in the order of their copies, before any new one.
func (shape idShape) marked(id string) string {
	if shape == uuids {
		return markedAtEnd(id)
	}
	return "0" + mark + id[1+len(mark):]
}

func markedAtEnd(id string) string { return id[:max(0, len(id)-len(mark))] + mark }

// fate is what becomes of a group of the seed.
type fate int

const (
	formed fate = iota
	// refunded is formed, and its leader has had a little back.
	refunded
	// stillOpen has only its leader paid.
	stillOpen
	timedOut
	refused
)

func fateOf(group int) fate {
	switch {
	case !pays(group):
		return timedOut
	case group%10 == 1:
		return refused
	case group%10 == 2:
		return stillOpen
	case group%50 == 3:
		return refunded
	default:
		return formed
	}
}

func seedPayment(request int) domain.PaymentID {
	return domain.PaymentID(fmt.Sprintf("4200%s%019d", mark, request))
}

func seedRefund(group int) domain.RefundID {
	return domain.RefundID(fmt.Sprint("r-", mark, "-", group))
}
func seedTask(number int) domain.TaskID { return domain.TaskID(fmt.Sprint("t-", mark, "-", number)) }

const seedCoupon = "c-" + mark

// story is the seed's commands, up to the deadline for paying.
func (s *sale) story(now domain.Time) []domain.Command {
	commands := append(s.setUp(now), domain.PutCoupon{CouponID: seedCoupon, AmountOff: 100, Total: new(domain.Units(1000))})
	for number := range seedTasks {
		commands = append(commands, domain.PutTask{TaskID: seedTask(number), DueAt: now.Add(30 * domain.Day)})
	}
	for _, request := range s.requests {
		commands = append(commands, request)
	}
	for group := range s.groups {
		commands = append(commands, s.sequel(group)...)
	}
	// Setting the sale up as of a day ago ends it.
	return append(commands, s.setUp(now.Add(-domain.Day))...)
}

func (s *sale) sequel(group int) (commands []domain.Command) {
	fate, members := fateOf(group), s.groups[group]
	for seat, member := range members {
		if fate == formed || fate == refunded || fate == stillOpen && seat == 0 {
			notice := s.payment(member)
			notice.PaymentID = seedPayment(member)
			commands = append(commands, notice)
		}
	}
	if leader := s.requests[members[0]]; fate == refunded {
		commands = append(commands,
			domain.RefundOrder{RefundID: seedRefund(group), OrderID: leader.OrderID, ActivityID: leader.ActivityID, Amount: 100, Reason: "dented"},
			domain.UpdateRefund{RefundID: seedRefund(group), ActivityID: leader.ActivityID, CommandID: "sent", Status: domain.RefundDone})
	}
	return commands
}

// writeSeed plays the sale two hours ago, and lets its unpaid orders time out.
func (s *shop) writeSeed(ctx context.Context) error {
	s.clockBehind = 2 * domain.Hour
	if err := s.apply(ctx, s.sale.story(s.now())); err != nil {
		return err
	}
	for s.clockBehind = domain.Hour; ; {
		overdue, err := ledger.Of(s.store).Overdue(ctx, s.now())
		if err != nil {
			return err
		}
		if len(overdue) == 0 {
			// Nobody waits for the events of the past.
			_, err = s.db.ExecContext(ctx, "DELETE FROM outbox")
			return err
		}
		var expires []domain.Command
		for _, activity := range overdue {
			expires = append(expires, domain.Expire{ActivityID: activity, AsOf: s.now()})
		}
		if err := s.apply(ctx, expires); err != nil {
			return err
		}
	}
}
