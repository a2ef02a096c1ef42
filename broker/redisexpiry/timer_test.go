//go:build e2e

package redisexpiry_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/brokertest"
	"github.com/pintuan-go/pintuan/broker/redisconn"
	"github.com/pintuan-go/pintuan/broker/redisexpiry"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

func open(t *testing.T, url string) *redisexpiry.Timer {
	timer, err := redisexpiry.Open(t.Context(), redisconn.Config{URL: strings.Replace(url, "://", "+expiry://", 1), Namespace: stacktest.UniqueName()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = timer.Close() })
	return timer
}

// The server is the test's own, since others' keys with a TTL would make notifications late.
func TestConformance(t *testing.T) {
	t.Parallel()
	server := stacktest.StartRedis(t, "--notify-keyspace-events", "Ex")
	brokertest.TimerSuite{Open: func(t *testing.T) broker.Timer {
		t.Parallel()
		return open(t, server.URL+"/3")
	}}.Run(t)
}

func TestNotificationsThatAreOffAreNamedWithoutConfig(t *testing.T) {
	t.Parallel()
	server := stacktest.StartRedis(t, "--notify-keyspace-events", "Kx", "--rename-command", "CONFIG", "")
	if _, err := redisexpiry.Open(t.Context(), redisconn.Config{URL: server.URL}); err == nil || !strings.Contains(err.Error(), "notify-keyspace-events") {
		t.Fatalf("Open returned %v", err)
	}
}

func TestEverySubscriptionAsksForASweep(t *testing.T) {
	t.Parallel()
	server := stacktest.StartRedis(t, "--notify-keyspace-events", "Ex")
	timer := open(t, server.URL)
	awaitGap := func() {
		select {
		case <-timer.Gaps():
		case <-time.After(30 * time.Second):
			t.Fatal("no sweep was asked for")
		}
	}
	awaitGap()
	server.Kill()
	server.Start()
	awaitGap()
	rig := brokertest.NewTimerRig(t, timer, 0)
	rig.Start()
	rig.Expect(rig.SetIn(0, "a:b"))
}
