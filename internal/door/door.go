// Package door turns away the requests for orders that cannot win, before they are queued.
//
// The door only ever says no. It does so from memory, but only after a look at the database that began after the
// request arrived. All the requests that have gathered share that look, which is one small statement while nothing
// changes. So no refusal rests on old news. When a look fails, every request goes through.
package door

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintuan-go/pintuan/domain"
)

const (
	// longestWait bounds a look, and how long a request is held behind those that were let in.
	longestWait = 250 * time.Millisecond
	// ordinaryFor is how long an activity with no TurnAway is taken to stay so, and how long the door stands open after a failure.
	ordinaryFor = time.Second
	// heldPause is the pause between looks while only held requests wait.
	heldPause = 2 * time.Millisecond
)

// Source is the database, or something that asks it.
type Source interface {
	Door(context.Context, domain.DoorQuery) (domain.DoorView, error)
}

// Door is safe for concurrent use. Its goroutine runs only while there is something to look up.
type Door struct {
	source Source
	warn   func(error)
	counts *counts
	passed *passed

	// ordinary has, for each activity with no TurnAway, the *atomic.Int64 with the time at which to look again.
	ordinary  sync.Map
	openUntil atomic.Int64
	epoch     time.Time

	// spare has visitors to use again.
	spare sync.Pool

	mu      sync.Mutex
	arrived []*visitor
	looking bool

	// Only the door's goroutine uses these.
	sales   map[domain.ActivityID]*sale
	sweptAt time.Time
	// filterBytes is the size of all the sales' filters of winners.
	filterBytes int
}

// visitor is a request at the door. One with no verdict channel only has its activity looked up.
type visitor struct {
	activity domain.ActivityID
	order    domain.OrderID
	lines    []domain.Line
	single   [1]domain.Line
	verdict  chan domain.Reason
	// heldSince is zero until a look has failed to settle the request.
	heldSince time.Time
}

// New returns a door that gives its source's failures to warn, from one goroutine at a time.
func New(source Source, warn func(error)) *Door {
	return &Door{source: source, warn: warn, counts: newCounts(source), passed: newPassed(), epoch: time.Now(), sales: map[domain.ActivityID]*sale{}}
}

func (d *Door) clock() int64 { return int64(time.Since(d.epoch)) }

// Guards reports whether requests for the activity must be checked. It never waits.
func (d *Door) Guards(activity domain.ActivityID) bool {
	now := d.clock()
	value, isOrdinary := d.ordinary.Load(activity)
	if until, _ := value.(*atomic.Int64); isOrdinary && now > max(until.Load(), d.openUntil.Load()) && now > until.Swap(now+int64(ordinaryFor)) {
		d.admit(&visitor{activity: activity})
	}
	return !isOrdinary
}

// Check returns why a valid request cannot win, or nothing. If ctx ends first, it returns nothing.
func (d *Door) Check(ctx context.Context, request *domain.Place) domain.Reason {
	if d.clock() < d.openUntil.Load() {
		d.passed.add(request.OrderID)
		return ""
	}
	v, ok := d.spare.Get().(*visitor)
	if !ok {
		v = &visitor{verdict: make(chan domain.Reason, 1)}
	}
	v.activity, v.order, v.heldSince = request.ActivityID, request.OrderID, time.Time{}
	// The lines are copied, since the caller may leave before the verdict.
	if v.lines = append(v.single[:0], request.Lines...); len(v.lines) == 0 {
		v.lines = append(v.lines, domain.Line{ProductID: request.ProductID, Quantity: request.Quantity})
	}
	d.admit(v)
	select {
	case reason := <-v.verdict:
		d.spare.Put(v)
		return reason
	case <-ctx.Done():
		return ""
	}
}

func (d *Door) admit(v *visitor) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.arrived = append(d.arrived, v); !d.looking {
		d.looking = true
		go d.keepLooking()
	}
}

// keepLooking runs until no request is left. Each look serves those that arrived before it began.
func (d *Door) keepLooking() {
	var waiting []*visitor
	for {
		held := len(waiting)
		d.mu.Lock()
		waiting = append(waiting, d.arrived...)
		d.arrived, d.looking = d.arrived[:0], len(waiting) > 0
		d.mu.Unlock()
		if len(waiting) == 0 {
			return
		}
		if held == len(waiting) {
			time.Sleep(heldPause)
		}
		waiting = d.look(waiting)
	}
}

// look settles what it can, and returns the requests that are held.
func (d *Door) look(waiting []*visitor) (held []*visitor) {
	ctx, cancel := context.WithTimeout(context.Background(), longestWait)
	defer cancel()
	began := time.Now()
	d.forgetIdle(began)
	view, err := d.source.Door(ctx, d.queryFor(waiting, began))
	if err != nil {
		d.openUntil.Store(d.clock() + int64(ordinaryFor))
		d.warn(err)
		view.Changed = nil
	}
	now := time.Now()
	for i := range view.Changed {
		d.learn(&view.Changed[i])
	}
	d.counts.mu.Lock()
	defer d.counts.mu.Unlock()
	held = waiting[:0]
	for _, v := range waiting {
		var reason domain.Reason
		var hold bool
		if sale := d.sales[v.activity]; sale != nil && sale.askedAt.Equal(began) && err == nil && v.verdict != nil && !d.passed.has(v.order) {
			reason, hold = sale.judge(v, &view, now)
		}
		if hold && v.heldSince.IsZero() {
			v.heldSince = now
		}
		if hold && now.Sub(v.heldSince) < longestWait {
			held = append(held, v)
			continue
		}
		if reason != "" {
			d.counts.add(v.activity, reason)
		} else {
			d.passed.add(v.order)
		}
		if v.verdict != nil {
			v.verdict <- reason
		}
	}
	return held
}

// TurnedAway counts, by reason, the requests that this door has turned away.
func (d *Door) TurnedAway() map[domain.Reason]int64 { return d.counts.totalsByReason() }

// Flush stores the counts that are not stored yet.
func (d *Door) Flush(ctx context.Context) error { return d.counts.flush(ctx) }
