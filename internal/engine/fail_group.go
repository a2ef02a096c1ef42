package engine

import "github.com/pintuan-go/pintuan/domain"

type failGroup struct{ domain.FailGroup }

func (c failGroup) names() names { return names{group: c.GroupID, outcome: domain.KeyOf(c)} }

func (c failGroup) effects() effects { return effects{settlesGroup: true} }

func (c failGroup) content() string { return string(c.ActivityID) }

func (c failGroup) decide(b *Batch) domain.Result {
	switch group := b.State.groupIn(c.ActivityID, c.GroupID); {
	case group == nil:
		return b.conclude(c, domain.GroupNotFound)
	case group.Status == domain.GroupFormed:
		return b.conclude(c, domain.GroupClosed)
	case group.Status == domain.GroupOpen:
		b.failGroup(group, domain.FailedByOperator)
	}
	return b.conclude(c, "")
}
