package domain

import "slices"

// GroupStatus is where a group stands. Only an open group changes.
type GroupStatus string

// The statuses of a group.
const (
	GroupOpen   GroupStatus = "open"
	GroupFormed GroupStatus = "formed"
	GroupFailed GroupStatus = "failed"
)

// Group is buyers who get their orders only if enough of them pay in time.
type Group struct {
	GroupID    GroupID     `json:"groupId"`
	ActivityID ActivityID  `json:"activityId"`
	Status     GroupStatus `json:"status"`
	// Reason is set when the group has failed, or has formed on request.
	Reason               Reason `json:"reason,omitzero"`
	Size                 int    `json:"size"`
	FormAtDeadlineIfPaid int    `json:"formAtDeadlineIfPaid,omitzero"`
	GroupTerms
	// Tier is the best of Tiers that the paid members have reached. NextTier is the one after it, while the group is open.
	Tier     *Tier `json:"tier,omitzero"`
	NextTier *Tier `json:"nextTier,omitzero"`
	// SeatsLeft is Size less the members, paid or not.
	SeatsLeft int    `json:"seatsLeft"`
	LeaderID  UserID `json:"leaderId"`
	OpenedAt  Time   `json:"openedAt"`
	EndsAt    Time   `json:"endsAt"`
	// SettledAt is when the group formed or failed.
	SettledAt Time `json:"settledAt,omitzero"`
	// Members are in the order in which they joined, and stay as they were when the group settled.
	Members []Member `json:"members"`
	// Version is 1 when the group opens, and grows with each change.
	Version int64 `json:"version"`

	// DueAt is when expiry must next look at the group. Zero is never, and a negative time is set aside.
	DueAt Time `json:"-"`
	// Grace is how long after EndsAt the group waits, if it has an unpaid member then.
	Grace Duration `json:"-"`
}

// GroupTerms is the activity's settings that a group copies when it opens, so that a later edit does not change them.
// They are stored together, so a new one needs no column.
type GroupTerms struct {
	// Tiers is those of TierProductID, the first product with tiers in the order that opened the group.
	// They are for show: each member's refund follows the tiers of their own order.
	TierProductID ProductID `json:"tierProductId,omitzero"`
	Tiers         []Tier    `json:"tiers,omitempty"`
}

// GroupProgress is what a buyer's list of orders shows of a group.
type GroupProgress struct {
	Status    GroupStatus `json:"status"`
	Size      int         `json:"size"`
	PaidSeats int         `json:"paidSeats"`
	SeatsLeft int         `json:"seatsLeft"`
	EndsAt    Time        `json:"endsAt"`
	Tier      *Tier       `json:"tier,omitzero"`
	NextTier  *Tier       `json:"nextTier,omitzero"`
}

// Progress leaves the members out.
func (g *Group) Progress() *GroupProgress {
	return &GroupProgress{g.Status, g.Size, g.PaidSeats(), g.SeatsLeft, g.EndsAt, g.Tier, g.NextTier}
}

// Member is one seat of a group.
type Member struct {
	UserID  UserID  `json:"userId"`
	OrderID OrderID `json:"orderId"`
	Paid    bool    `json:"paid"`
}

// PaidSeats counts the members who have paid.
func (g *Group) PaidSeats() int {
	paid := 0
	for _, member := range g.Members {
		if member.Paid {
			paid++
		}
	}
	return paid
}

// UnpaidSeats counts the seats that are free or not paid for. An open group forms as soon as it has none.
func (g *Group) UnpaidSeats() int { return g.Size - g.PaidSeats() }

// SeatOf is the index of an order's seat, or -1.
func (g *Group) SeatOf(order OrderID) int {
	return slices.IndexFunc(g.Members, func(member Member) bool { return member.OrderID == order })
}

// SeatsToPay is how many more payments would form a listed group, and 0 for one
// that is not listed. A listed group is open, and has a free seat and a paid member.
func (g *Group) SeatsToPay() int {
	if unpaid := g.UnpaidSeats(); g.Status == GroupOpen && g.SeatsLeft > 0 && unpaid < g.Size {
		return unpaid
	}
	return 0
}
