//go:build e2e

package rocketmq_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/rocketmq-client-go/v2/rlog"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/brokertest"
	"github.com/pintuan-go/pintuan/broker/rocketmq"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

// open goes by host name, which the client does not take as it is.
func open(t *testing.T, namespace string) *rocketmq.Timer {
	t.Helper()
	rocketmq.SilenceClient()
	url := strings.Replace(stacktest.URL(t, stacktest.RocketMQ), "127.0.0.1", "localhost", 1)
	timer, err := rocketmq.Open(t.Context(), rocketmq.Config{URL: url, Namespace: namespace})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = timer.Close() })
	return timer
}

func migrated(t *testing.T, namespace string) *rocketmq.Timer {
	t.Helper()
	stacktest.CleanUpRocketMQ(t, namespace)
	timer := open(t, namespace)
	if err := timer.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return timer
}

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.TimerSuite{Open: func(t *testing.T) broker.Timer {
		t.Parallel()
		return migrated(t, stacktest.UniqueName())
	}}.Run(t)
}

func TestCheckPassesOnlyBetweenMigrateAndClose(t *testing.T) {
	t.Parallel()
	namespace := stacktest.UniqueName()
	timer := open(t, namespace)
	if err := timer.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "pintuan migrate") {
		t.Fatalf("before Migrate: %v", err)
	}
	migrated(t, namespace)
	if err := errors.Join(timer.Migrate(t.Context()), timer.Check(t.Context()), timer.Close()); err != nil {
		t.Fatal(err)
	}
	if timer.Check(t.Context()) == nil {
		t.Fatal("Check passed after Close")
	}
}

func TestWakeupThatFireRefusedOutlivesItsTimer(t *testing.T) {
	t.Parallel()
	namespace := stacktest.UniqueName()
	first := migrated(t, namespace)
	brokertest.NewTimerRig(t, first, 0).SetIn(0, "a")
	refusal := errors.New("refused")
	for _, timer := range []*rocketmq.Timer{first, open(t, namespace)} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		err := timer.Receive(ctx, func(context.Context, []broker.Wakeup) error { return refusal })
		cancel()
		if !errors.Is(err, refusal) {
			t.Fatalf("Receive returned %v, want the wake-up to fire", err)
		}
		if err := timer.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

// slowRoutes is a silent logger for the client. It pauses the client at the moment
// when it has learnt a topic's queues, but has not yet stored their broker's address.
type slowRoutes struct{}

func (slowRoutes) Info(message string, _ map[string]any) {
	if message == "change the route for clients" {
		time.Sleep(20 * time.Millisecond)
	}
}

func (slowRoutes) Debug(string, map[string]any)   {}
func (slowRoutes) Warning(string, map[string]any) {}
func (slowRoutes) Error(string, map[string]any)   {}
func (slowRoutes) Fatal(string, map[string]any)   {}
func (slowRoutes) Level(string)                   {}
func (slowRoutes) OutputPath(string) error        { return nil }

func TestMain(m *testing.M) {
	rlog.SetLogger(slowRoutes{})
	m.Run()
}

func TestFirstSetsMayOverlap(t *testing.T) {
	t.Parallel()
	rig := brokertest.NewTimerRig(t, migrated(t, stacktest.UniqueName()), 0)
	var setting sync.WaitGroup
	starts := time.Tick(2 * time.Millisecond)
	for range 50 {
		<-starts
		setting.Go(func() { rig.SetIn(0, "a") }) // The rig fails the test if Set fails.
	}
	setting.Wait()
}
