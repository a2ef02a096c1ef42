package memory

import (
	"maps"
	"slices"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// Queue finds the slots that are due. The Timer calls it under a lock.
type Queue interface {
	Add(*Slot)
	Remove(*Slot)
	// TakeDue removes up to limit slots, none of them due after now.
	TakeDue(now time.Time, limit int) []*Slot
	// Next returns when to call TakeDue again. It is called only if the queue is not empty.
	Next() time.Time
}

// Slot holds all the wake-ups that have the same At.
type Slot struct {
	// Due is on the monotonic clock.
	Due time.Time
	// Index is the slot's position in the Queue. Only the Queue uses it.
	Index int

	at         domain.Time
	activities map[domain.ActivityID]struct{}
}

func (s *Slot) wakeup() broker.Wakeup {
	return broker.Wakeup{At: s.at, Activities: slices.Sorted(maps.Keys(s.activities))}
}

func wakeupsOf(slots []*Slot) []broker.Wakeup {
	wakeups := make([]broker.Wakeup, len(slots))
	for i, s := range slots {
		wakeups[i] = s.wakeup()
	}
	return wakeups
}
