package engine

import (
	"cmp"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// CompareListed orders listed groups: the closest to forming first, then the one that ends first.
func CompareListed(a, b *domain.Group) int {
	return cmp.Or(cmp.Compare(a.SeatsToPay(), b.SeatsToPay()), cmp.Compare(a.EndsAt, b.EndsAt), cmp.Compare(a.GroupID, b.GroupID))
}

// ListedQuery asks for the first Limit listed groups of an activity that end after State.Now, in the order of CompareListed.
type ListedQuery struct {
	ActivityID domain.ActivityID
	Limit      int
}

// match is the first listed group that user can join, or nil.
func (s *State) match(activity domain.ActivityID, user domain.UserID) *domain.Group {
	listed := s.Listed[activity]
	for len(listed) > 0 && listed[0].SeatsToPay() == 0 {
		listed = listed[1:]
		s.Listed[activity] = listed
	}
	for _, group := range listed {
		if seatRefusal(group, user, s.Now) == "" {
			return group
		}
	}
	return nil
}

// relist moves a group that has gained a paid seat to its new place, if this batch matches in its activity.
func (s *State) relist(group *domain.Group) {
	listed, matching := s.Listed[group.ActivityID]
	if !matching {
		return
	}
	listed = slices.DeleteFunc(listed, func(other *domain.Group) bool { return other == group || other.SeatsToPay() == 0 })
	if group.SeatsToPay() > 0 {
		at, _ := slices.BinarySearchFunc(listed, group, CompareListed)
		listed = slices.Insert(listed, at, group)
	}
	s.Listed[group.ActivityID] = listed
}
