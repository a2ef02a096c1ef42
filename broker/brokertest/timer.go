package brokertest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// TimerSuite checks a back end against the contract of broker.Timer.
type TimerSuite struct {
	// Open returns a timer that holds no wake-ups, and cleans up after it.
	Open func(*testing.T) broker.Timer
	// MaxEarlyFirings is how often a wake-up of up to 2 s may fire early, and be
	// set again, before it fires on time. It is zero for a back end that is exact.
	MaxEarlyFirings int
	// FakeClock runs each test in a testing/synctest bubble, where a busy machine
	// makes nothing late. It is for a back end that does no I/O.
	FakeClock bool
}

// Run runs the suite as subtests of t.
func (s TimerSuite) Run(t *testing.T) {
	for _, test := range []struct {
		name string
		run  func(*TimerRig)
	}{
		{"FiresAfterItsDelay", firesAfterItsDelay},
		{"PastTimeFiresAtOnce", pastTimeFiresAtOnce},
		{"ShortDelayOvertakesLongOnes", shortDelayOvertakesLongOnes},
		{"NowMayBeHoursAhead", nowIsOffBy(7 * domain.Hour)},
		{"NowMayBeHoursBehind", nowIsOffBy(-7 * domain.Hour)},
		{"FiresAgainAfterFireFails", firesAgainAfterFireFails},
		{"SetWorksWithinFire", setWorksWithinFire},
		{"ReceiversShareManyWakeups", receiversShareManyWakeups},
		{"CarriesThousandsOfActivities", carriesThousandsOfActivities},
		{"ReceiveEndsWithItsContext", receiveEndsWithItsContext},
	} {
		run := func(t *testing.T) { test.run(NewTimerRig(t, s.Open(t), s.MaxEarlyFirings)) }
		if s.FakeClock {
			t.Run(test.name, func(t *testing.T) { synctest.Test(t, run) })
		} else {
			t.Run(test.name, run)
		}
	}
}

func firesAfterItsDelay(r *TimerRig) {
	r.Start()
	r.Expect(r.SetIn(100*domain.Millisecond, "a"), r.SetIn(730*domain.Millisecond, "b", "拼团 \"c\""))
}

func pastTimeFiresAtOnce(r *TimerRig) {
	r.Start()
	r.Set() // nothing to set is no error
	r.Expect(r.SetIn(-domain.Hour, "past"), r.SetIn(0, "present"))
}

func shortDelayOvertakesLongOnes(r *TimerRig) {
	r.Start()
	long := []broker.Wakeup{r.SetIn(domain.Minute, "minute"), r.SetIn(30*domain.Day, "month"), r.SetIn(400*365*domain.Day, "centuries")}
	r.Expect(r.SetIn(domain.Second, "second"))
	for _, wakeup := range long {
		if count := r.firingsOf(wakeup).count; count > 0 {
			r.t.Errorf("%v fired %d times within about a second", wakeup.Activities, count)
		}
	}
}

func nowIsOffBy(skew domain.Duration) func(*TimerRig) {
	return func(r *TimerRig) {
		r.epoch = r.epoch.Add(skew)
		r.Start()
		r.Expect(r.SetIn(300*domain.Millisecond, "a"))
	}
}

func firesAgainAfterFireFails(r *TimerRig) {
	failure := errors.New("fire failed")
	wakeup := r.SetIn(0, "a")
	if err := r.receiveUntil(func(context.CancelFunc) error { return failure }); !errors.Is(err, failure) {
		r.t.Fatalf("Receive returned %v, want fire's error", err)
	}
	stop := r.Start()
	r.Expect(wakeup)

	// Once fire has succeeded it is forgotten: the next receiver doesn't get it.
	stop()
	r.Start()
	r.Expect(r.SetIn(100*domain.Millisecond, "b"))
	if count := r.firingsOf(wakeup).count; count != 1 {
		r.t.Errorf("fired %d times after the failure, want once", count)
	}
}

func setWorksWithinFire(r *TimerRig) {
	r.SetIn(0, "first")
	var second broker.Wakeup
	if err := r.receiveUntil(func(stop context.CancelFunc) error {
		second = r.SetIn(200*domain.Millisecond, "second")
		stop()
		return nil
	}); err != nil {
		r.t.Fatal(err)
	}
	r.Start()
	r.Expect(second)
}

func receiversShareManyWakeups(r *TimerRig) {
	const setters, each = 8, 250
	r.Start()
	r.Start()
	wakeups := make([]broker.Wakeup, setters*each)
	now := r.Now()
	for i := range wakeups {
		at := now.Add(domain.Duration(500 + i*7%1000))
		wakeups[i] = broker.Wakeup{At: at, Activities: []domain.ActivityID{domain.ActivityID(fmt.Sprint("a", i))}}
	}
	var setting sync.WaitGroup
	for i := range setters {
		setting.Go(func() { r.Set(wakeups[i*each : (i+1)*each]...) })
	}
	setting.Wait()
	r.Expect(wakeups...)
}

func carriesThousandsOfActivities(r *TimerRig) {
	activities := make([]domain.ActivityID, 5000)
	for i := range activities {
		activities[i] = domain.ActivityID(fmt.Sprintf("%0*d", domain.MaxIDBytes, i))
	}
	r.Start()
	r.Expect(r.SetIn(200*domain.Millisecond, activities...))
}

func receiveEndsWithItsContext(r *TimerRig) {
	r.Start()() // while idle

	wakeup := r.SetIn(0, "a")
	if err := r.receiveUntil(func(stop context.CancelFunc) error {
		stop()
		return context.Canceled
	}); err != nil {
		r.t.Fatalf("Receive returned %v after its context ended within fire, want nil", err)
	}
	r.Start()
	r.Expect(wakeup)
}

// receiveUntil runs Receive until fire fails or calls stop. The rig does not record these firings.
func (r *TimerRig) receiveUntil(fire func(stop context.CancelFunc) error) error {
	ctx, stop := context.WithTimeout(r.t.Context(), 10*time.Second)
	defer stop()
	err := r.timer.Receive(ctx, func(context.Context, []broker.Wakeup) error { return fire(stop) })
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		r.t.Fatal("nothing fired")
	}
	return err
}
