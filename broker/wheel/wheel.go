// Package wheel is a broker.Timer on a hashed timing wheel in this process's memory. A wake-up fires at
// the first tick after it is due. The wheel skips empty buckets, and does not tick while it is empty.
package wheel

import (
	"slices"
	"time"

	"github.com/pintuan-go/pintuan/broker/internal/memory"
)

// One turn of the wheel takes 41 s. A consumer sets no in-memory timer that far ahead.
const (
	tick    = 5 * time.Millisecond
	buckets = 8192
)

// Timer holds wake-ups in memory, merging those with the same At.
type Timer struct{ *memory.Timer }

// New returns an empty Timer. It starts no goroutine and needs no closing.
func New() *Timer { return &Timer{memory.New(newRing())} }

// ring implements memory.Queue. A slot that is due in a later turn stays in its bucket until then.
type ring struct {
	origin time.Time
	// hand is the next tick to process, counted from origin.
	hand    int64
	buckets [buckets][]*memory.Slot
}

func newRing() *ring { return &ring{origin: time.Now()} }

func (r *ring) Add(s *memory.Slot) {
	dueTick := int64((s.Due.Sub(r.origin) + tick - 1) / tick)
	s.Index = int(max(dueTick, r.hand) % buckets)
	r.buckets[s.Index] = append(r.buckets[s.Index], s)
}

func (r *ring) Remove(s *memory.Slot) {
	r.buckets[s.Index] = slices.DeleteFunc(r.buckets[s.Index], func(other *memory.Slot) bool { return other == s })
}

func (r *ring) TakeDue(now time.Time, limit int) (due []*memory.Slot) {
	present := int64(now.Sub(r.origin) / tick)
	// One turn visits every bucket, so any ticks before the last turn can be skipped.
	for r.hand = max(r.hand, present-buckets+1); r.hand <= present; r.hand++ {
		var waiting []*memory.Slot
		for _, s := range r.buckets[r.hand%buckets] {
			if len(due) < limit && !s.Due.After(now) {
				due = append(due, s)
			} else {
				waiting = append(waiting, s)
			}
		}
		r.buckets[r.hand%buckets] = waiting
		if len(due) == limit {
			break
		}
	}
	return due
}

func (r *ring) Next() time.Time {
	next := r.hand
	for next < r.hand+buckets && len(r.buckets[next%buckets]) == 0 {
		next++
	}
	return r.origin.Add(time.Duration(next) * tick)
}
