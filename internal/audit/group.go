package audit

import (
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// Group checks a group against its members' orders. One that is not in orders does not exist.
func (a *Auditor) Group(group *domain.Group, orders map[domain.OrderID]*domain.Order) {
	f := finding{a, "group", string(group.GroupID)}
	if a.checkMembersColumn(group); a.bad[keyOf("group", group.GroupID)] {
		return
	}
	if len(group.Members) > group.Size {
		f.fail(PromiseLimits, fmt.Sprintf("has %d members and %d seats left, of %d", len(group.Members), group.SeatsLeft, group.Size))
	}
	if len(group.Members) > 0 && group.LeaderID != group.Members[0].UserID {
		f.fail(PromiseLimits, fmt.Sprintf("is led by %q, not by its earliest member", group.LeaderID))
	}
	f.checkGroupStatus(group, orders)
	seated := make(map[domain.UserID]bool, len(group.Members))
	for _, member := range group.Members {
		if seated[member.UserID] {
			f.fail(PromiseLimits, fmt.Sprintf("seats user %q twice", member.UserID))
		}
		seated[member.UserID] = true
		f.checkMember(group, member, orders[member.OrderID])
	}
}

// checkMembersColumn finds members that can be decoded, and yet are not those that were stored.
func (a *Auditor) checkMembersColumn(group *domain.Group) {
	switch {
	case len(group.Members)+group.SeatsLeft != group.Size:
		a.damaged("buy_groups", string(group.GroupID), fmt.Sprintf("it has %d members and %d seats left, of %d", len(group.Members), group.SeatsLeft, group.Size))
	case slices.ContainsFunc(group.Members, func(member domain.Member) bool { return member.OrderID == "" || member.UserID == "" }):
		a.damaged("buy_groups", string(group.GroupID), "column members: a member has no order or no user")
	}
}

func (f finding) checkGroupStatus(group *domain.Group, orders map[domain.OrderID]*domain.Order) {
	paid := group.PaidSeats()
	switch group.Status {
	case domain.GroupOpen:
		f.checkDeadline(group.DueAt, group.EndsAt.Add(group.Grace), func() []rowKey { return rowsToSettle(group, orders) })
		if paid >= group.Size || len(group.Members) == 0 {
			f.fail(PromiseLimits, fmt.Sprintf("is still open with %d members, %d of %d paid", len(group.Members), paid, group.Size))
		}
	case domain.GroupFormed:
		byDeadline := group.FormAtDeadlineIfPaid > 0 && paid >= group.FormAtDeadlineIfPaid && group.SettledAt >= group.EndsAt
		onRequest := group.Reason == domain.FormedOnRequest && paid > 0
		if paid < len(group.Members) || paid < group.Size && !byDeadline && !onRequest {
			f.fail(PromiseLimits, fmt.Sprintf("has formed with %d of %d seats paid", paid, group.Size))
		}
	case domain.GroupFailed:
		if group.Reason == domain.DeadlinePassed && group.SettledAt < group.EndsAt {
			f.fail(PromiseDeadlines, fmt.Sprintf("failed at %v, before its deadline, %v", group.SettledAt, group.EndsAt))
		}
	default:
		f.fail(PromiseOneOutcome, fmt.Sprintf("has the unknown status %q", group.Status))
	}
}

func (f finding) checkMember(group *domain.Group, member domain.Member, order *domain.Order) {
	if order == nil {
		f.auditor.missingOrder(member.OrderID, group.ActivityID, fmt.Sprintf("group %q", group.GroupID))
		return
	}
	if order.GroupID != group.GroupID || order.ActivityID != group.ActivityID || order.UserID != member.UserID {
		f.fail(PromiseLimits, fmt.Sprintf("seats %q with order %q, which is not theirs in this group", member.UserID, member.OrderID))
		return
	}
	fits := map[domain.GroupStatus]bool{
		domain.GroupOpen:   order.Status.Holding(),
		domain.GroupFormed: order.ConfirmedAt != 0 && !order.Status.Holding(),
		domain.GroupFailed: order.Status == domain.OrderClosed,
	}
	if !fits[group.Status] || member.Paid != (order.PaidAt != 0) {
		f.fail(PromiseLimits, fmt.Sprintf("is %s and has order %q as paid: %t, but that order is %s", group.Status, order.OrderID, member.Paid, order.Status))
	}
}
