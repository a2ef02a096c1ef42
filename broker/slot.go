package broker

import (
	"iter"
	"maps"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// Slot is the resolution of timers. All the deadlines in one slot
// share a wake-up, because a message per order would limit throughput.
const Slot = 50 * domain.Millisecond

// SlotOf rounds a time up to the end of its slot. The result is at
// most domain.LatestTime, because a later time could not be decoded.
func SlotOf(at domain.Time) domain.Time {
	const slot = domain.Time(Slot)
	return min((at+slot-1)/slot*slot, domain.LatestTime)
}

// WakeupsFor rounds each deadline up to the end of its slot, and returns one wake-up for each slot, earliest first.
func WakeupsFor(deadlines []domain.Deadline) []Wakeup {
	activities := map[domain.Time][]domain.ActivityID{}
	for _, deadline := range deadlines {
		at := SlotOf(deadline.At)
		activities[at] = append(activities[at], deadline.ActivityID)
	}
	wakeups := make([]Wakeup, 0, len(activities))
	for _, at := range slices.Sorted(maps.Keys(activities)) {
		slices.Sort(activities[at])
		wakeups = append(wakeups, Wakeup{At: at, Activities: slices.Compact(activities[at])})
	}
	return wakeups
}

// DeadlinesOf yields one deadline for each activity of each wake-up.
func DeadlinesOf(wakeups []Wakeup) iter.Seq[domain.Deadline] {
	return func(yield func(domain.Deadline) bool) {
		for _, wakeup := range wakeups {
			for _, activity := range wakeup.Activities {
				if !yield(domain.Deadline{ActivityID: activity, At: wakeup.At}) {
					return
				}
			}
		}
	}
}
