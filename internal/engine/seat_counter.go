package engine

import (
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// seatCounter follows a batch's commands in order, and finds the groups of which they could pay every unpaid
// seat. A payment pays one seat. So does any order that joins, since only the rules know whether it is free.
type seatCounter struct {
	state *State
	// unpaid is each group's unpaid seats, less one for each command that names the group or one of its orders.
	unpaid     map[*domain.Group]int
	activities map[domain.ActivityID]*matchCount
}

// matchCount is for the orders of one activity that match. Any of them may join any of the candidates.
type matchCount struct {
	matches    int
	candidates []*domain.Group
	// reached is how many of the listed groups have been considered.
	reached int
}

func newSeatCounter(state *State) *seatCounter {
	return &seatCounter{state: state, unpaid: map[*domain.Group]int{}, activities: map[domain.ActivityID]*matchCount{}}
}

// formableBy counts one more command, and returns groups that may have formed once it is decided.
func (c *seatCounter) formableBy(next *pending) []*domain.Group {
	switch {
	case next.isPayable():
		if group := c.state.groupIn(next.activity, next.order.GroupID); group != nil && group.Status == domain.GroupOpen {
			if _, counted := c.unpaid[group]; !counted {
				c.unpaid[group] = group.UnpaidSeats()
			}
			return c.pay(group, 0)
		}
	case next.effects.joins != "" && next.group != nil:
		if count := c.of(next.activity); c.addCandidate(next.group, count) {
			return c.pay(next.group, count.matches)
		}
	case next.effects.matches:
		return c.match(next)
	}
	return nil
}

func (c *seatCounter) of(activity domain.ActivityID) *matchCount {
	if c.activities[activity] == nil {
		c.activities[activity] = &matchCount{}
	}
	return c.activities[activity]
}

// addCandidate makes a group a candidate if joining alone can form it, which is so when every member has paid. It reports whether it is one.
func (c *seatCounter) addCandidate(group *domain.Group, count *matchCount) bool {
	if _, counted := c.unpaid[group]; counted {
		return true
	}
	if group.Status != domain.GroupOpen || group.UnpaidSeats() > group.SeatsLeft {
		return false
	}
	c.unpaid[group], count.candidates = group.UnpaidSeats(), append(count.candidates, group)
	return true
}

// pay counts one seat of a group as paid. It returns the group if that, and the orders that match, may be enough.
func (c *seatCounter) pay(group *domain.Group, matches int) []*domain.Group {
	if c.unpaid[group]--; c.unpaid[group] > matches {
		return nil
	}
	return []*domain.Group{group}
}

func (c *seatCounter) match(next *pending) (formable []*domain.Group) {
	count, listed := c.of(next.activity), c.state.Listed[next.activity]
	for ; count.reached < min(next.listedNeeded, len(listed)); count.reached++ {
		c.addCandidate(listed[count.reached], count)
	}
	count.matches++
	count.candidates = slices.DeleteFunc(count.candidates, func(group *domain.Group) bool {
		enough := c.unpaid[group] <= count.matches
		if enough {
			formable = append(formable, group)
		}
		return enough
	})
	return formable
}
