//go:build e2e

package rabbitmq_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/brokertest"
	"github.com/pintuan-go/pintuan/broker/rabbitmq"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

// maxEarly is the most rungs, but for the last, that a delay of up to 2 s takes.
const maxEarly = 5

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newConfig(t *testing.T) rabbitmq.Config {
	config := rabbitmq.Config{URL: stacktest.URL(t, stacktest.RabbitMQ), Namespace: stacktest.UniqueName()}
	stacktest.CleanUpTimers(t, config.Namespace)
	return config
}

func open(t *testing.T, config rabbitmq.Config) *rabbitmq.Timer {
	timer, err := rabbitmq.Open(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { _ = timer.Close() })
	return timer
}

func migrated(t *testing.T, config rabbitmq.Config) (*rabbitmq.Timer, *brokertest.TimerRig) {
	timer := open(t, config)
	must(t, timer.Migrate(t.Context()))
	return timer, brokertest.NewTimerRig(t, timer, maxEarly)
}

// receiveError runs Receive, calls upset once it has fired, and returns how Receive ended.
func receiveError(t *testing.T, timer *rabbitmq.Timer, rig *brokertest.TimerRig, upset func() error) error {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	rig.SetIn(0, "upset")
	return timer.Receive(ctx, func(context.Context, []broker.Wakeup) error { return upset() })
}

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.TimerSuite{MaxEarlyFirings: maxEarly, Open: func(t *testing.T) broker.Timer {
		t.Parallel()
		timer, _ := migrated(t, newConfig(t))
		return timer
	}}.Run(t)
}

func TestMigrateRunsTwiceAtOnceAndAgain(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	timer := open(t, config)
	if err := timer.Check(t.Context()); err == nil || !strings.Contains(err.Error(), config.Namespace) {
		t.Errorf("before Migrate, Check returned %v", err)
	}
	start := time.Now()
	var migrating sync.WaitGroup
	for _, each := range []*rabbitmq.Timer{timer, open(t, config)} {
		migrating.Go(func() {
			if err := each.Migrate(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	migrating.Wait()
	first := time.Now()
	must(t, timer.Migrate(t.Context()))
	again := time.Now()
	must(t, timer.Check(t.Context()))
	t.Logf("Migrate took %v, then %v; Check took %v", first.Sub(start), again.Sub(first), time.Since(again))
}

func TestRefusedLoginIsNamedWithoutThePassword(t *testing.T) {
	t.Parallel()
	server, err := url.Parse(stacktest.URL(t, stacktest.RabbitMQ))
	must(t, err)
	server.User = url.UserPassword(server.User.Username(), "s3cret")
	_, err = rabbitmq.Open(t.Context(), rabbitmq.Config{URL: server.String()})
	if !errors.Is(err, amqp.ErrCredentials) || !strings.Contains(err.Error(), server.Host) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}

func TestDeletedTopologyIsDeclaredAgain(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	timer, rig := migrated(t, config)
	queues := rabbitmq.Queues(config.Namespace)
	remove := func(queue string) error {
		return stacktest.OnRabbitMQ(t.Context(), config.URL, func(channel *amqp.Channel) error {
			_, err := channel.QueueDelete(queue, false, false, false)
			return err
		})
	}

	if err := receiveError(t, timer, rig, func() error { return remove(queues[0]) }); err == nil {
		t.Fatal("Receive went on without its queue")
	}
	rig.Start()
	rig.Expect(rig.SetIn(0, "ready queue"))

	must(t, remove(queues[len(queues)-1]))
	if timer.Check(t.Context()) == nil {
		t.Error("Check missed a deleted delay queue")
	}
	rig.SetIn(30*domain.Day, "delay queue")
	if count, err := stacktest.PurgeTimers(t.Context(), config.URL, config.Namespace); count != 1 || err != nil {
		t.Errorf("the queues held %d messages (%v), want the one that was returned", count, err)
	}

	must(t, stacktest.OnRabbitMQ(t.Context(), config.URL, func(channel *amqp.Channel) error {
		return channel.ExchangeDelete(rabbitmq.Exchange(config.Namespace), false, false)
	}))
	rig.Expect(rig.SetIn(100*domain.Millisecond, "exchange"))
	must(t, timer.Check(t.Context()))
}

func TestCutConnectionsLoseNothingAndAreDialledAgain(t *testing.T) {
	t.Parallel()
	config, proxy := newConfig(t), startProxy(t)
	config.URL = proxy.url
	timer, rig := migrated(t, config)
	waiting := rig.SetIn(domain.Second, "waiting")
	if err := receiveError(t, timer, rig, func() error { proxy.cut(); return nil }); err == nil {
		t.Fatal("Receive went on without its connection")
	}
	// A call may be the first to notice the cut. The one after it must work.
	_, _ = timer.Check(t.Context()), timer.Set(t.Context(), rig.Now(), []broker.Wakeup{{At: rig.Now().Add(domain.Day)}})
	must(t, timer.Check(t.Context()))
	rig.Start()
	rig.Expect(waiting, rig.SetIn(100*domain.Millisecond, "later"))
}

func TestSetHonoursItsContextWhileTheServerIsBlocked(t *testing.T) {
	t.Parallel()
	config, proxy := newConfig(t), startProxy(t)
	config.URL = proxy.url
	timer, rig := migrated(t, config)
	roundTrip := func() {
		stop := rig.Start()
		defer stop()
		rig.Expect(rig.SetIn(0, "a"))
	}
	// One message waits for its confirm. A great many fill the socket, and wait in a write.
	for _, count := range []int{1, 200} {
		roundTrip()
		large := broker.Wakeup{At: rig.Now().Add(domain.Day), Activities: slices.Repeat([]domain.ActivityID{domain.ActivityID(strings.Repeat("a", 64))}, 5000)}
		proxy.blocked.Store(true)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		start := time.Now()
		err := timer.Set(ctx, rig.Now(), slices.Repeat([]broker.Wakeup{large}, count))
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) > 3*time.Second {
			t.Fatalf("Set returned %v after %v", err, time.Since(start))
		}
		proxy.blocked.Store(false)
	}
	roundTrip()
}

func TestWakeupOutlastsTheDefaultDeliveryLimit(t *testing.T) {
	t.Parallel()
	timer, rig := migrated(t, newConfig(t))
	rig.SetIn(0, "a")
	failure := errors.New("the database is down")
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for try := range 25 {
		if err := timer.Receive(ctx, func(context.Context, []broker.Wakeup) error { return failure }); !errors.Is(err, failure) {
			t.Fatalf("try %d: Receive returned %v", try, err)
		}
	}
}

func TestUndecodableMessageIsLoggedAndDropped(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	config := newConfig(t)
	config.Logger = slog.New(slog.NewTextHandler(&log, nil))
	_, rig := migrated(t, config)
	must(t, stacktest.OnRabbitMQ(t.Context(), config.URL, func(channel *amqp.Channel) error {
		return channel.PublishWithContext(t.Context(), "", rabbitmq.Queues(config.Namespace)[0], false, false, amqp.Publishing{Body: []byte("\xff{")})
	}))
	for _, activity := range []domain.ActivityID{"first receiver", "second receiver"} {
		stop := rig.Start()
		rig.Expect(rig.SetIn(100*domain.Millisecond, activity))
		stop()
	}
	if count := strings.Count(log.String(), "cannot be decoded"); count != 1 {
		t.Errorf("logged %d times, want once:\n%s", count, &log)
	}
}

func TestCloseEndsReceiveAndRefusesLaterCalls(t *testing.T) {
	t.Parallel()
	timer, rig := migrated(t, newConfig(t))
	for name, err := range map[string]error{
		"Receive": receiveError(t, timer, rig, timer.Close),
		"Set":     timer.Set(t.Context(), 1, []broker.Wakeup{{At: 1}}),
		"Check":   timer.Check(t.Context()),
	} {
		if err == nil || !strings.Contains(err.Error(), "the timer is closed") {
			t.Errorf("%s returned %v", name, err)
		}
	}
}

// The load is the consumer's: a wake-up for each 50 ms slot, set as it comes. Run with -v for the figures.
func TestSteadyWakeupsAreOnTime(t *testing.T) {
	t.Parallel()
	timer, _ := migrated(t, newConfig(t))
	rig := brokertest.NewTimerRig(t, timer, maxEarly+2)
	rig.Start()
	var wakeups []broker.Wakeup
	slots := time.Tick(50 * time.Millisecond)
	for slot := range domain.Duration(200) {
		<-slots
		for i, activity := range []domain.ActivityID{"a", "b", "c", "d", "e"} {
			wakeups = append(wakeups, rig.SetIn(100+(slot*37+domain.Duration(i)*997)%5000, activity))
		}
	}
	late := rig.Expect(wakeups...)
	slices.Sort(late)
	t.Logf("%d wake-ups, late by: least %v, median %v, p99 %v, most %v", len(late), late[0], late[len(late)/2], late[len(late)*99/100], late[len(late)-1])
	if median := late[len(late)/2]; median > 100*domain.Millisecond {
		t.Errorf("the median wake-up was %v late", median)
	}
}
