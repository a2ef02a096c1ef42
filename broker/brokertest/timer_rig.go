package brokertest

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

const (
	// timerEarliness allows for clocks that count whole milliseconds.
	timerEarliness = 2 * domain.Millisecond
	// timerLateness is loose enough for a busy machine. It is no benchmark.
	timerLateness = 1500 * domain.Millisecond
)

// TimerRig drives a timer as the consumer does: it has a clock of its own, and
// sets a wake-up that fires early again. A back end's own tests may use it too.
type TimerRig struct {
	t        *testing.T
	timer    broker.Timer
	maxEarly int
	started  time.Time
	epoch    domain.Time // the rig's clock at started

	mu      sync.Mutex
	firings map[alarm]firings
	setAt   map[alarm]domain.Time
	fired   chan struct{}
}

// alarm is one activity of a wake-up: a back end may merge or split wake-ups.
type alarm struct {
	at       domain.Time
	activity domain.ActivityID
}

type firings struct {
	count, early int
	onTime       domain.Time // the first that was not early
}

// NewTimerRig returns a rig for timer. maxEarly has the meaning of TimerSuite.MaxEarlyFirings.
func NewTimerRig(t *testing.T, timer broker.Timer, maxEarly int) *TimerRig {
	now := time.Now()
	return &TimerRig{
		t: t, timer: timer, maxEarly: maxEarly, started: now, epoch: domain.TimeOf(now),
		firings: map[alarm]firings{}, setAt: map[alarm]domain.Time{}, fired: make(chan struct{}, 1),
	}
}

// Now stands in for the database's clock.
func (r *TimerRig) Now() domain.Time { return r.epoch.Add(domain.DurationOf(time.Since(r.started))) }

// Set sets wake-ups, and fails the test on an error.
func (r *TimerRig) Set(wakeups ...broker.Wakeup) {
	r.t.Helper()
	now := r.Now()
	r.mu.Lock()
	for _, a := range alarmsOf(wakeups) {
		r.setAt[a] = now
	}
	r.mu.Unlock()
	if err := r.timer.Set(r.t.Context(), now, wakeups); err != nil {
		r.t.Errorf("Set: %v", err)
	}
}

// SetIn sets and returns one wake-up.
func (r *TimerRig) SetIn(delay domain.Duration, activities ...domain.ActivityID) broker.Wakeup {
	r.t.Helper()
	wakeup := broker.Wakeup{At: r.Now().Add(delay), Activities: activities}
	r.Set(wakeup)
	return wakeup
}

// Start adds a receiver, which runs until stop is called or the test ends.
func (r *TimerRig) Start() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan error, 1)
	var firing atomic.Bool
	go func() {
		done <- r.timer.Receive(ctx, func(ctx context.Context, wakeups []broker.Wakeup) error {
			if firing.Swap(true) {
				r.t.Error("calls to fire overlap")
			}
			defer firing.Store(false)
			return r.fire(ctx, wakeups)
		})
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		select {
		case err := <-done:
			if err != nil {
				r.t.Errorf("Receive: %v", err)
			}
		case <-time.After(5 * time.Second):
			r.t.Error("Receive outlived its context")
		}
	})
	r.t.Cleanup(stop)
	return stop
}

// Expect waits until the wake-ups have fired on time, and returns how late each activity's was.
func (r *TimerRig) Expect(wakeups ...broker.Wakeup) []domain.Duration {
	r.t.Helper()
	var lateness []domain.Duration
	for _, a := range alarmsOf(wakeups) {
		got, late := r.await(a)
		if late > timerLateness {
			r.t.Fatalf("%q fired %v late", a.activity, late)
		}
		if got.early > r.maxEarly {
			r.t.Fatalf("%q fired early %d times, want at most %d", a.activity, got.early, r.maxEarly)
		}
		lateness = append(lateness, late)
	}
	return lateness
}

func (r *TimerRig) await(a alarm) (got firings, late domain.Duration) {
	r.t.Helper()
	for {
		r.mu.Lock()
		got, due := r.firings[a], max(a.at, r.setAt[a])
		r.mu.Unlock()
		if got.onTime != 0 {
			return got, got.onTime.Sub(due)
		}
		select {
		case <-r.fired:
		case <-time.After((max(due.Sub(r.Now()), 0) + 5*domain.Second).Std()):
			r.t.Fatalf("%q never fired on time, and %d times early", a.activity, got.early)
		}
	}
}

func (r *TimerRig) fire(ctx context.Context, wakeups []broker.Wakeup) error {
	if len(wakeups) == 0 {
		r.t.Error("fire was called with no wake-ups")
	}
	now := r.Now()
	var again []broker.Wakeup
	for _, wakeup := range wakeups {
		early := wakeup.At.Sub(now) > timerEarliness
		r.record(wakeup, now, early)
		if early {
			again = append(again, wakeup)
		}
	}
	select {
	case r.fired <- struct{}{}:
	default:
	}
	return r.timer.Set(ctx, now, again)
}

func (r *TimerRig) record(wakeup broker.Wakeup, now domain.Time, early bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, a := range alarmsOf([]broker.Wakeup{wakeup}) {
		if _, set := r.setAt[a]; !set {
			r.t.Errorf("%q fired for %v, but was never set", a.activity, a.at)
		}
		got := r.firings[a]
		got.count++
		if early {
			got.early++
		} else if got.onTime == 0 {
			got.onTime = now
		}
		r.firings[a] = got
	}
}

// firingsOf returns the firings of the wake-up's first activity.
func (r *TimerRig) firingsOf(wakeup broker.Wakeup) firings {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.firings[alarm{wakeup.At, wakeup.Activities[0]}]
}

func alarmsOf(wakeups []broker.Wakeup) []alarm {
	var alarms []alarm
	for _, wakeup := range wakeups {
		for _, activity := range wakeup.Activities {
			alarms = append(alarms, alarm{wakeup.At, activity})
		}
	}
	return alarms
}
