//go:build e2e

package kafkadelay

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/brokertest"
	"github.com/pintuan-go/pintuan/broker/kafka"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

// maxEarly allows for a rebalance, which may repeat a wake-up.
const maxEarly = 2 * maxHops

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, namespace string) *Timer {
	t.Helper()
	timer, err := Open(t.Context(), kafka.Config{URL: stacktest.URL(t, stacktest.Kafka), Namespace: namespace})
	must(t, err)
	t.Cleanup(func() { must(t, timer.Close()) })
	return timer
}

func migrated(t *testing.T, namespace string) *Timer {
	t.Helper()
	timer := open(t, namespace)
	must(t, timer.Migrate(t.Context()))
	return timer
}

func client(t *testing.T) *kafkago.Client {
	client, done := stacktest.KafkaClient(stacktest.URL(t, stacktest.Kafka))
	t.Cleanup(done)
	return client
}

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.TimerSuite{MaxEarlyFirings: maxEarly, Open: func(t *testing.T) broker.Timer {
		t.Parallel()
		return migrated(t, stacktest.Namespace(t))
	}}.Run(t)
}

// This test measures the whole process's processor time, so it is not parallel.
func TestIdleAndWaitingCostNoBusyLoop(t *testing.T) {
	rig := brokertest.NewTimerRig(t, migrated(t, stacktest.Namespace(t)), maxEarly)
	rig.Start()
	rig.SetIn(domain.Minute, "minute")
	rig.SetIn(domain.Day, "day")
	rig.Expect(rig.SetIn(0, "joined"))
	before := processorTime(t)
	time.Sleep(time.Second) // Two rungs wait, and the others are idle.
	if used := processorTime(t) - before; used > 50*time.Millisecond {
		t.Errorf("a second of waiting took %v of processor time", used)
	}
}

func processorTime(t *testing.T) time.Duration {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func TestAWaitingWakeupOutlivesItsReceiverAndHoldsUpNoRebalance(t *testing.T) {
	t.Parallel()
	rig := brokertest.NewTimerRig(t, migrated(t, stacktest.Namespace(t)), maxEarly)
	stop := rig.Start()
	rig.SetIn(domain.Hour, "hour")
	waiting := rig.SetIn(1600*domain.Millisecond, "waiting")
	rig.Expect(rig.SetIn(0, "joined"))
	rig.Start()
	stop()
	rig.Expect(waiting)
}

func TestALostOffsetAndABadRecordStopNothing(t *testing.T) {
	t.Parallel()
	namespace := stacktest.Namespace(t)
	timer := migrated(t, namespace)
	topic := namespace + "-timer-topic"
	must(t, timer.topic.Append(t.Context(), []broker.Record{{Value: []byte("not JSON")}}))
	reply, err := client(t).OffsetCommit(t.Context(), &kafkago.OffsetCommitRequest{
		GroupID: namespace + "-timer-consumers", GenerationID: -1,
		Topics: map[string][]kafkago.OffsetCommit{topic: {{Partition: 0, Offset: 1000}}},
	})
	must(t, err)
	must(t, reply.Topics[topic][0].Error)
	rig := brokertest.NewTimerRig(t, timer, 0)
	rig.Start()
	rig.Expect(rig.SetIn(0, "a"))
}

func TestCheckNamesAMissingOrMisshapenTopic(t *testing.T) {
	t.Parallel()
	namespace := stacktest.Namespace(t)
	timer := open(t, namespace)
	if err := timer.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "pintuan migrate") {
		t.Errorf("Check with no topic: %v", err)
	}
	_, err := client(t).CreateTopics(t.Context(), &kafkago.CreateTopicsRequest{
		Topics: []kafkago.TopicConfig{{Topic: namespace + "-timer-topic", NumPartitions: 1, ReplicationFactor: 1}},
	})
	must(t, err)
	wakeups := []broker.Wakeup{{At: 5000, Activities: []domain.ActivityID{"a"}}}
	for _, err := range []error{timer.Migrate(t.Context()), timer.Check(t.Context()), timer.Set(t.Context(), 1, wakeups)} {
		if err == nil || !strings.Contains(err.Error(), "has 1 partitions, but needs 12") {
			t.Errorf("with one partition: %v", err)
		}
	}
}
