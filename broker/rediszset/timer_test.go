//go:build e2e

package rediszset_test

import (
	"context"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/brokertest"
	"github.com/pintuan-go/pintuan/broker/redisconn"
	"github.com/pintuan-go/pintuan/broker/rediszset"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

func open(t *testing.T, server redisconn.Config, lease time.Duration) *rediszset.Timer {
	timer, err := rediszset.Open(t.Context(), rediszset.Config{Config: server, Lease: lease})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = timer.Close() })
	return timer
}

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.TimerSuite{Open: func(t *testing.T) broker.Timer {
		t.Parallel()
		return open(t, stacktest.RedisNamespace(t), 0)
	}}.Run(t)
}

func TestWakeupOfACrashedReceiverFiresAgain(t *testing.T) {
	t.Parallel()
	server := stacktest.RedisNamespace(t)
	rig, crashing := brokertest.NewTimerRig(t, open(t, server, 0), 0), open(t, server, 100*time.Millisecond)
	wakeup := rig.SetIn(0, "a")
	if crashing.Receive(t.Context(), func(context.Context, []broker.Wakeup) error { return crashing.Close() }) == nil {
		t.Fatal("a closed timer acknowledged")
	}
	rig.Start()
	rig.Expect(wakeup)
}

func TestWakeupSetAgainWithinFireOutlivesTheAcknowledgement(t *testing.T) {
	t.Parallel()
	timer := open(t, stacktest.RedisNamespace(t), 0)
	rig := brokertest.NewTimerRig(t, timer, 0)
	wakeup := rig.SetIn(0, "a")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	if err := timer.Receive(ctx, func(context.Context, []broker.Wakeup) error { rig.Set(wakeup); stop(); return nil }); err != nil {
		t.Fatal(err)
	}
	rig.Start()
	rig.Expect(wakeup)
}
