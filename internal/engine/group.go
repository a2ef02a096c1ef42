package engine

import (
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// seatRefusal is the first reason why user cannot join a group, or none. A nil group does not exist.
func seatRefusal(g *domain.Group, user domain.UserID, now domain.Time) domain.Reason {
	switch {
	case g == nil:
		return domain.GroupNotFound
	case g.Status != domain.GroupOpen || now >= g.EndsAt:
		return domain.GroupClosed
	case slices.ContainsFunc(g.Members, func(member domain.Member) bool { return member.UserID == user }):
		return domain.AlreadyInGroup
	case len(g.Members) >= g.Size:
		return domain.GroupFull
	}
	return ""
}

func (b *Batch) takeSeat(order *domain.Order, group *domain.Group) {
	order.GroupID = group.GroupID
	group.Members = append(group.Members, domain.Member{UserID: order.UserID, OrderID: order.OrderID})
	b.touchGroup(group)
}

func (b *Batch) openGroup(leader *domain.Order, settings *domain.Settings) *domain.Group {
	now := b.State.Now
	endsAt := min(now.Add(settings.GroupTTL), max(settings.EndsAt, now).Add(settings.PayTimeout))
	group := &domain.Group{
		GroupID: domain.GroupID(leader.OrderID), ActivityID: leader.ActivityID, Status: domain.GroupOpen,
		Size: settings.GroupSize, FormAtDeadlineIfPaid: settings.FormAtDeadlineIfPaid, GroupTerms: tierTermsOf(leader),
		OpenedAt: now, EndsAt: endsAt, DueAt: endsAt, Grace: settings.PayGrace,
	}
	b.State.Groups[group.GroupID] = group
	b.changes.Groups.insert(group)
	return group
}

// paySeat marks a paid order's seat, and forms the group if that was the last.
func (b *Batch) paySeat(order *domain.Order) {
	group := loaded(b.State.Groups, order.GroupID)
	group.Members[group.SeatOf(order.OrderID)].Paid = true
	b.touchGroup(group)
	if group.UnpaidSeats() == 0 {
		b.formGroup(group)
	}
	b.State.relist(group)
}

// freeSeat takes a closed order out of its group, if that is still open.
func (b *Batch) freeSeat(order *domain.Order) {
	group := loaded(b.State.Groups, order.GroupID)
	if group.Status != domain.GroupOpen {
		return
	}
	seat := group.SeatOf(order.OrderID)
	group.Members = slices.Delete(group.Members, seat, seat+1)
	b.touchGroup(group)
	if len(group.Members) == 0 {
		b.failGroup(group, domain.NoMembersLeft)
	}
}

func (b *Batch) formGroup(group *domain.Group) {
	failOn(b.State.badRowOfGroup(group))
	b.settleGroup(group, domain.GroupFormed, domain.EventGroupFormed)
	for _, member := range group.Members {
		b.confirmOrder(loaded(b.State.Orders, member.OrderID), len(group.Members))
	}
}

// formWithPaid closes the unpaid members' orders for a reason, and forms the group with the others. It needs a paid member.
func (b *Batch) formWithPaid(group *domain.Group, reason domain.Reason) {
	failOn(b.State.badRowOfGroup(group))
	for _, member := range slices.Clone(group.Members) {
		if !member.Paid {
			b.closeOrder(loaded(b.State.Orders, member.OrderID), reason)
		}
	}
	b.formGroup(group)
}

func (b *Batch) failGroup(group *domain.Group, reason domain.Reason) {
	failOn(b.State.badRowOfGroup(group))
	group.Reason = reason
	b.settleGroup(group, domain.GroupFailed, domain.EventGroupFailed)
	for _, member := range group.Members {
		b.closeOrder(loaded(b.State.Orders, member.OrderID), domain.GroupFailedToForm)
	}
}

// settleGroup announces the group itself, not a copy: it never changes again.
func (b *Batch) settleGroup(group *domain.Group, status domain.GroupStatus, event domain.EventType) {
	group.Status, group.SettledAt, group.DueAt = status, b.State.Now, 0
	b.touchGroup(group)
	b.announce(domain.Event{Type: event, ActivityID: group.ActivityID, Group: group})
}

func (b *Batch) touchGroup(group *domain.Group) {
	group.SeatsLeft = group.Size - len(group.Members)
	if len(group.Members) > 0 {
		group.LeaderID = group.Members[0].UserID
	}
	group.ShowTiers()
	group.Version++
	b.changes.Groups.update(group)
}
