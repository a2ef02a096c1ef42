package engine

import "github.com/pintuan-go/pintuan/domain"

type formGroup struct{ domain.FormGroup }

func (c formGroup) names() names { return names{group: c.GroupID, outcome: domain.KeyOf(c)} }

func (c formGroup) effects() effects { return effects{settlesGroup: true} }

func (c formGroup) content() string { return string(c.ActivityID) }

func (c formGroup) decide(b *Batch) domain.Result {
	group := b.State.groupIn(c.ActivityID, c.GroupID)
	switch {
	case group == nil:
		return b.conclude(c, domain.GroupNotFound)
	case group.Status != domain.GroupOpen:
		return b.conclude(c, domain.GroupClosed)
	case group.PaidSeats() == 0:
		return b.conclude(c, domain.NoPaidMember)
	}
	group.Reason = domain.FormedOnRequest
	b.formWithPaid(group, domain.FormedOnRequest)
	return b.conclude(c, "")
}
