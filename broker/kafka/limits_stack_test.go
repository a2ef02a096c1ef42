//go:build e2e

package kafka

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

// noise is records that no codec shrinks.
func noise(count, size int) []broker.Record {
	records := make([]broker.Record, count)
	for i := range records {
		records[i].Value = make([]byte, size)
		_, _ = rand.Read(records[i].Value)
	}
	return records
}

func wantRead(t *testing.T, log *Log, want []broker.Record) {
	t.Helper()
	var got []broker.Record
	must(t, read(t, log, len(want), func(record broker.Record) { got = append(got, record) }))
	if !slices.EqualFunc(got, want, func(a, b broker.Record) bool { return bytes.Equal(a.Value, b.Value) }) {
		t.Error("the log does not hold each record once, in order")
	}
}

func TestASmallerMessageLimitGivesSmallerBatches(t *testing.T) {
	t.Parallel()
	log := open(t, stacktest.Namespace(t), 1)
	var request kafkago.CreateTopicsRequest
	for _, name := range log.topics() {
		topic := log.topicConfig(name, 1)
		topic.ConfigEntries = append(topic.ConfigEntries, kafkago.ConfigEntry{ConfigName: "max.message.bytes", ConfigValue: "131072"})
		request.Topics = append(request.Topics, topic)
	}
	_, err := log.client.CreateTopics(t.Context(), &request)
	must(t, err, log.Migrate(t.Context()))

	records := noise(600, 1500)
	for _, lane := range []broker.Lane{broker.OrderLane, broker.ControlLane, broker.EventLane} {
		must(t, log.Append(t.Context(), lane, records))
		for _, size := range []int{300 << 10, broker.MaxRecordBytes + 1} {
			if err := log.Append(t.Context(), lane, noise(1, size)); !errors.Is(err, broker.ErrTooLarge) || !errors.Is(err, broker.ErrNotQueued) {
				t.Errorf("%d bytes for the %s lane gave %v", size, lane, err)
			}
		}
	}
	wantRead(t, log, records)
	if !slices.ContainsFunc(log.Examine(t.Context()), func(f broker.Finding) bool { return f.Grade == broker.Warned && f.Found == "131072" }) {
		t.Error("the limit is not among the findings")
	}
}

// underQuota gives the log a client id of its own, which may move 50 kB a second. What it logs is in the buffer.
func underQuota(t *testing.T, quota string) (*Log, *bytes.Buffer) {
	var said bytes.Buffer
	log, err := Open(t.Context(), Config{
		URL: stacktest.URL(t, stacktest.Kafka), Namespace: stacktest.Namespace(t), Partitions: 1, Logger: slog.New(slog.NewTextHandler(&said, nil)),
	})
	must(t, err)
	log.transport.ClientID = stacktest.UniqueName()
	log.groups = log.newGroupClient()
	alter := func(remove bool) {
		reply, err := log.client.AlterClientQuotas(context.WithoutCancel(t.Context()), &kafkago.AlterClientQuotasRequest{Entries: []kafkago.AlterClientQuotaEntry{{
			Entities: []kafkago.AlterClientQuotaEntity{{EntityType: "client-id", EntityName: log.transport.ClientID}},
			Ops:      []kafkago.AlterClientQuotaOps{{Key: quota, Value: 50_000, Remove: remove}},
		}}})
		must(t, err)
		must(t, reply.Entries[0].Error)
	}
	alter(false)
	t.Cleanup(func() { alter(true); must(t, log.Close()) })
	// The broker learns of the topics after the quota.
	must(t, log.Migrate(t.Context()))
	return log, &said
}

func TestAWriteQuotaIsHonouredAndNamed(t *testing.T) {
	t.Parallel()
	log, said := underQuota(t, "producer_byte_rate")
	// A broker allows a burst of 10 s, so this is worth a pause of 20 s.
	records := noise(30, 50_000)
	must(t, log.Append(t.Context(), broker.OrderLane, records))

	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	if err := log.Append(ctx, broker.OrderLane, noise(1, 1)); !errors.Is(err, broker.ErrNotQueued) || !strings.Contains(err.Error(), "producer_byte_rate") {
		t.Errorf("an append within the pause gave %v", err)
	}
	// No other request meets a connection that the broker has muted.
	if backlog, err := log.Backlog(ctx, broker.OrderLane, "g"); err != nil || backlog.Records != 30 {
		t.Errorf("the backlog is %+v: %v", backlog, err)
	}
	wantRead(t, log, records)
	if text := said.String(); !strings.Contains(text, "quota=producer_byte_rate") || strings.Contains(text, "failing") {
		t.Error(text)
	}
}

func TestAReadQuotaIsHonouredAndNamed(t *testing.T) {
	t.Parallel()
	log, said := underQuota(t, "consumer_byte_rate")
	must(t, log.Append(t.Context(), broker.OrderLane, noise(9, 50_000)))
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	// The first fetch is within the burst that a broker allows, and the second is worth a pause of 8 s.
	for range 2 {
		_, err := log.groups.Fetch(ctx, log.partition(broker.OrderLane, 0).Partition, 0)
		must(t, err)
	}
	if _, err := log.groups.Fetch(ctx, log.partition(broker.OrderLane, 0).Partition, 0); err == nil || !strings.Contains(err.Error(), "consumer_byte_rate") {
		t.Errorf("a fetch within the pause gave %v", err)
	}
	if backlog, err := log.Backlog(ctx, broker.OrderLane, "g"); err != nil || backlog.Records != 9 {
		t.Errorf("the backlog is %+v: %v", backlog, err)
	}
	if text := said.String(); !strings.Contains(text, "quota=consumer_byte_rate") || strings.Contains(text, "failing") {
		t.Error(text)
	}
}

func TestABurstOfCommandsCanBeReadUnderAQuota(t *testing.T) {
	t.Parallel()
	log, _ := underQuota(t, "consumer_byte_rate")
	records := noise(14, 50_000)
	must(t, log.Append(t.Context(), broker.OrderLane, records))
	wantRead(t, log, records[:1])
}

func TestOnlyEventsCarryTheContentTypeOfCloudEvents(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	for lane, want := range map[broker.Lane]string{
		broker.EventLane: "content-type=application/cloudevents+json traceparent=one ", broker.OrderLane: "traceparent=one ",
	} {
		must(t, log.Append(t.Context(), lane, []broker.Record{{Value: []byte("{}"), TraceParent: []byte("one")}}))
		reply, err := log.client.Fetch(t.Context(), &kafkago.FetchRequest{Topic: log.Topic(lane), MinBytes: 1, MaxBytes: 1 << 20})
		must(t, err)
		record, err := reply.Records.ReadRecord()
		must(t, err)
		var got strings.Builder
		for _, header := range record.Headers {
			got.WriteString(header.Key + "=" + string(header.Value) + " ")
		}
		if got.String() != want {
			t.Errorf("the %s lane's headers are %q", lane, &got)
		}
	}
}
