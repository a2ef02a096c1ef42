// Package memory is the code shared by the in-memory timers, which differ only in their Queue.
package memory

import (
	"context"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

const (
	// maxBatch bounds the wake-ups of one call to fire.
	maxBatch = 1024
	// maxDelay keeps a delay from overflowing time.Duration. A wake-up with a longer one fires early.
	maxDelay = 3650 * domain.Day
)

// Timer holds wake-ups in a Queue, merging those with the same At.
type Timer struct {
	mu    sync.Mutex
	queue Queue
	slots map[domain.Time]*Slot
	// changed is closed, and replaced, when slots are added.
	changed chan struct{}
}

var _ broker.Timer = (*Timer)(nil)

// New returns a Timer that uses queue, which must be empty.
func New(queue Queue) *Timer {
	return &Timer{queue: queue, slots: map[domain.Time]*Slot{}, changed: make(chan struct{})}
}

// Volatile marks a timer whose wake-ups are lost when the process exits. Its user must set them again at start-up.
func (*Timer) Volatile() {}

// Set implements broker.Timer. It never waits and never fails.
func (t *Timer) Set(_ context.Context, now domain.Time, wakeups []broker.Wakeup) error {
	start := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, wakeup := range wakeups {
		delay := min(max(wakeup.At.Sub(now), 0), maxDelay)
		t.add(wakeup, start.Add(delay.Std()))
	}
	if len(wakeups) > 0 {
		t.notifyReceivers()
	}
	return nil
}

// Receive implements broker.Timer.
func (t *Timer) Receive(ctx context.Context, fire func(context.Context, []broker.Wakeup) error) error {
	for ctx.Err() == nil {
		due := t.takeDue()
		if len(due) == 0 {
			t.wait(ctx)
			continue
		}
		if err := fire(ctx, wakeupsOf(due)); err != nil {
			t.putBack(due)
			if ctx.Err() == nil {
				return err
			}
		}
	}
	return nil
}

// add must be called with t.mu held. If one At is set twice, the earlier due time wins, because firing early is harmless.
func (t *Timer) add(wakeup broker.Wakeup, due time.Time) {
	s := t.slots[wakeup.At]
	switch {
	case s == nil:
		s = &Slot{Due: due, at: wakeup.At, activities: map[domain.ActivityID]struct{}{}}
		t.slots[s.at] = s
		t.queue.Add(s)
	case due.Before(s.Due):
		t.queue.Remove(s)
		s.Due = due
		t.queue.Add(s)
	}
	for _, activity := range wakeup.Activities {
		s.activities[activity] = struct{}{}
	}
}

// notifyReceivers wakes the waiting receivers. It must be called with t.mu held.
func (t *Timer) notifyReceivers() {
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *Timer) takeDue() []*Slot {
	t.mu.Lock()
	defer t.mu.Unlock()
	due := t.queue.TakeDue(time.Now(), maxBatch)
	for _, s := range due {
		delete(t.slots, s.at)
	}
	return due
}

func (t *Timer) putBack(slots []*Slot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range slots {
		t.add(s.wakeup(), s.Due)
	}
	t.notifyReceivers()
}

// wait returns when a slot may be due, the queue has changed, or ctx has ended.
func (t *Timer) wait(ctx context.Context) {
	var due <-chan time.Time
	t.mu.Lock()
	changed := t.changed
	if len(t.slots) > 0 {
		due = time.After(time.Until(t.queue.Next()))
	}
	t.mu.Unlock()
	select {
	case <-due:
	case <-changed:
	case <-ctx.Done():
	}
}
