package engine

import (
	"github.com/pintuan-go/pintuan/domain"
)

// dueChunk is the most rows of one kind that a batch loads because they are due.
const dueChunk = 5000

type expire struct{ domain.Expire }

func (expire) names() names { return names{} }

func (c expire) effects() effects { return effects{expiresBy: c.AsOf} }

// expiryTime is the time up to which an Expire closes things. It is never after Now, so a wrong clock
// or a forged record closes nothing early. It is zero for an Expire that was sent during a hold.
func (s *State) expiryTime(asOf domain.Time) domain.Time {
	if asOf = min(asOf, s.Now); asOf >= s.Due.NotBefore {
		return asOf
	}
	return 0
}

func (c expire) decide(b *Batch) domain.Result {
	asOf := b.State.expiryTime(c.AsOf)
	b.agenda.run(b, c.ActivityID, asOf)
	if b.agenda.knowsAllBy(asOf) {
		return applied
	}
	return unfinished
}

// expireAhead runs the expires right behind an unfinished one, so that the rows loaded
// for them are not wasted. No payment is between them, so their order does not matter.
func (b *Batch) expireAhead(steps []step) {
	for _, step := range steps {
		if _, is := step.rule.(expire); !is {
			return
		}
		step.rule.decide(b)
	}
}

type dueOrder struct{ order *domain.Order }

func (d dueOrder) deadline() domain.Deadline {
	return domain.Deadline{ActivityID: d.order.ActivityID, At: max(d.order.DueAt, 0)}
}

func (d dueOrder) expire(b *Batch) {
	switch o := d.order; {
	case b.reportBad(o.ActivityID, b.State.badRowOfOrder(o)):
		b.setOrderAside(o)
	case o.DueAt != o.TimesOutAt():
		b.remind(o)
	case b.State.Due.awaited(o):
		b.setOrderAside(o)
	case o.Status == domain.OrderUnpaid:
		b.closeOrder(o, domain.PayTimeout)
	case o.Status == domain.OrderConfirmed:
		b.closeOrder(o, domain.NotShipped)
	default:
		b.completeOrder(o)
	}
}

type dueGroup struct{ group *domain.Group }

func (d dueGroup) deadline() domain.Deadline {
	return domain.Deadline{ActivityID: d.group.ActivityID, At: max(d.group.DueAt, 0)}
}

func (d dueGroup) expire(b *Batch) {
	g, paid := d.group, d.group.PaidSeats()
	switch graceEnds := g.EndsAt.Add(g.Grace); {
	case paid < len(g.Members) && g.DueAt < graceEnds:
		g.DueAt = graceEnds
		b.changes.Groups.update(g)
	case b.reportBad(g.ActivityID, b.State.badRowOfGroup(g)), b.State.awaitsPayment(g):
		b.setGroupAside(g)
	case g.FormAtDeadlineIfPaid > 0 && paid >= g.FormAtDeadlineIfPaid:
		b.formWithPaid(g, domain.PayTimeout)
	default:
		b.failGroup(g, domain.DeadlinePassed)
	}
}
