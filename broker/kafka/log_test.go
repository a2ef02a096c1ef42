//go:build e2e

package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/brokertest"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

func must(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}

func open(tb testing.TB, namespace string, partitions int) *Log {
	tb.Helper()
	log, err := Open(tb.Context(), Config{URL: stacktest.URL(tb, stacktest.Kafka), Namespace: namespace, Partitions: partitions})
	must(tb, err)
	tb.Cleanup(func() { must(tb, log.Close()) })
	return log
}

func migrated(tb testing.TB, partitions int) *Log {
	tb.Helper()
	log := open(tb, stacktest.Namespace(tb), partitions)
	must(tb, log.Migrate(tb.Context()))
	return log
}

// read commits the order lane's next records, and passes each to see.
func read(tb testing.TB, log *Log, count int, see func(broker.Record)) error {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
	defer cancel()
	err := log.Consume(ctx, broker.OrderLane, "g", func(ctx context.Context, reader broker.Reader) error {
		for count > 0 {
			records, err := reader.Fetch(ctx, min(count, 2000))
			if err != nil {
				return err
			}
			for _, record := range records {
				see(record)
			}
			count -= len(records)
			must(tb, reader.Commit(ctx, records))
		}
		return nil
	})
	return errors.Join(err, ctx.Err())
}

// produceForeign writes to partition 0 as a foreign producer would.
func produceForeign(t *testing.T, log *Log, codec kafkago.Compression, at time.Time, values ...[]byte) {
	t.Helper()
	must(t, log.retry(t.Context(), "produce", func() error {
		var records []kafkago.Record
		for _, value := range values {
			records = append(records, kafkago.Record{Time: at, Value: kafkago.NewBytes(value), Headers: []kafkago.Header{{Key: "h", Value: []byte("v")}}})
		}
		reply, err := log.client.Produce(t.Context(), &kafkago.ProduceRequest{
			Topic: log.Topic(broker.OrderLane), RequiredAcks: kafkago.RequireAll, Compression: codec, Records: kafkago.NewRecordReader(records...),
		})
		if err != nil {
			return err
		}
		return reply.Error
	}))
}

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.TestLog(t, openParallel)
}

func TestMigrateIsSafeToRunAtOnce(t *testing.T) {
	t.Parallel()
	namespace := stacktest.Namespace(t)
	log := open(t, namespace, 0)
	if err := log.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "pintuan migrate") {
		t.Errorf("Check before Migrate: %v", err)
	}
	if err := log.Append(t.Context(), broker.OrderLane, make([]broker.Record, 1)); !errors.Is(err, broker.ErrNotQueued) {
		t.Errorf("Append before Migrate: %v", err)
	}
	results := make([]error, 4)
	var migrations sync.WaitGroup
	for i := range results {
		other := open(t, namespace, 0)
		migrations.Go(func() { results[i] = other.Migrate(t.Context()) })
	}
	migrations.Wait()
	must(t, results...)
	must(t, log.Check(t.Context()), log.Append(t.Context(), broker.OrderLane, make([]broker.Record, 1)), log.Migrate(t.Context()))
	if count, err := log.Partitions(t.Context(), broker.ControlLane); count != 8 || err != nil {
		t.Errorf("got %d partitions, %v; want 8", count, err)
	}
}

func TestAppendAfterCloseIsNotQueued(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	must(t, log.Append(t.Context(), broker.OrderLane, make([]broker.Record, 1)), log.Close())
	if err := log.Append(t.Context(), broker.OrderLane, make([]broker.Record, 1)); !errors.Is(err, broker.ErrNotQueued) {
		t.Errorf("got %v", err)
	}
}

func expectSkipTo(t *testing.T, log *Log, offset int64) {
	t.Helper()
	if moved, err := log.SkipLost(t.Context(), broker.OrderLane, "g"); !slices.Equal(moved, []int{0}) || err != nil {
		t.Fatalf("SkipLost moved %v: %v", moved, err)
	}
	must(t, read(t, log, 1, func(record broker.Record) {
		if record.Position.Offset != offset {
			t.Errorf("the group went on at %d, not %d", record.Position.Offset, offset)
		}
	}))
}

func TestOffsetBeyondTheLogIsFatal(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	must(t, log.Append(t.Context(), broker.OrderLane, make([]broker.Record, 3)), read(t, log, 1, func(broker.Record) {}))
	topic := log.Topic(broker.OrderLane)
	reply, err := log.client.OffsetCommit(t.Context(), &kafkago.OffsetCommitRequest{
		GroupID: log.GroupID(broker.OrderLane, "g"), GenerationID: -1, Topics: map[string][]kafkago.OffsetCommit{topic: {{Offset: 50}}},
	})
	must(t, err)
	must(t, reply.Topics[topic][0].Error)
	err = read(t, log, 1, func(broker.Record) { t.Error("a record was delivered") })
	if !errors.Is(err, broker.ErrFatal) || !strings.Contains(err.Error(), "at offset 50 but the log ends at 3") {
		t.Errorf("got %v", err)
	}
	expectSkipTo(t, log, 0)
}

func TestOffsetThatFellOutOfTheLogIsFatal(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	must(t, log.Append(t.Context(), broker.OrderLane, make([]broker.Record, 9)), read(t, log, 2, func(broker.Record) {}))
	deleteBefore(t, log, 6)
	err := read(t, log, 1, func(broker.Record) { t.Error("records were skipped") })
	if !errors.Is(err, broker.ErrFatal) || !strings.Contains(err.Error(), "offsets 2 to 5 were deleted") || !strings.Contains(err.Error(), "recover --skip-lost") {
		t.Errorf("got %v", err)
	}
	expectSkipTo(t, log, 6)
}

func TestGroupWithNoOffsetNeverSkipsDeletedCommands(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	must(t, log.Append(t.Context(), broker.OrderLane, make([]broker.Record, 9)))
	deleteBefore(t, log, 6)
	err := read(t, log, 1, func(broker.Record) { t.Error("records were skipped") })
	if !errors.Is(err, broker.ErrFatal) || !strings.Contains(err.Error(), "offsets 0 to 5 were deleted") {
		t.Errorf("got %v", err)
	}
}

func TestCompactedTopicIsRefused(t *testing.T) {
	t.Parallel()
	log := open(t, stacktest.Namespace(t), 1)
	_, err := log.client.CreateTopics(t.Context(), &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{{
		Topic: log.Topic(broker.OrderLane), NumPartitions: 1, ReplicationFactor: 1,
		ConfigEntries: []kafkago.ConfigEntry{{ConfigName: "cleanup.policy", ConfigValue: "compact,delete"}},
	}}})
	must(t, err)
	for _, err := range []error{log.Migrate(t.Context()), log.Check(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), "order-topic is compacted") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTopicWithFewReplicasSyncsEveryWrite(t *testing.T) {
	t.Parallel()
	for replicas, syncs := range map[int]bool{1: true, 2: true, 3: false} {
		entries := new(Log).topicConfig("t", replicas).ConfigEntries
		if slices.Contains(entries, kafkago.ConfigEntry{ConfigName: "flush.messages", ConfigValue: "1"}) != syncs {
			t.Errorf("with %d replicas the settings are %v", replicas, entries)
		}
	}
}

func TestForeignRecordsKeepTheirTimeUnderEveryCodecInATopicMadeBeforehand(t *testing.T) {
	t.Parallel()
	log, at := open(t, stacktest.Namespace(t), 1), time.Now().Add(-time.Hour)
	_, err := log.client.CreateTopics(t.Context(), &kafkago.CreateTopicsRequest{
		Topics: []kafkago.TopicConfig{{Topic: log.Topic(broker.OrderLane), NumPartitions: 1, ReplicationFactor: 1}},
	})
	must(t, err, log.Migrate(t.Context()))
	for codec := range kafkago.Zstd + 1 {
		produceForeign(t, log, codec, at, []byte("v"), []byte("v"))
	}
	must(t, read(t, log, 10, func(record broker.Record) {
		if record.Time != domain.TimeOf(at) || record.Key != nil || string(record.Value) != "v" {
			t.Errorf("got %+v", record)
		}
	}))
}

func TestSendersClockDoesNotSetARecordsTime(t *testing.T) {
	t.Parallel()
	log, began := migrated(t, 1), time.Now()
	for _, off := range []time.Duration{-5 * time.Hour, 5 * time.Hour} {
		produceForeign(t, log, 0, began.Add(off), []byte("v"))
	}
	must(t, read(t, log, 2, func(record broker.Record) {
		if record.Time < domain.TimeOf(began) || record.Time > domain.TimeOf(time.Now()) {
			t.Errorf("a record appended at %v has the time %v", began, record.Time)
		}
	}))
}

// This test measures the whole process's heap, so it is not parallel.
func TestMemoryDoesNotGrowWithCompressionRatio(t *testing.T) {
	log, values := migrated(t, 1), make([][]byte, 1000)
	value := bytes.Repeat([]byte{'x'}, 50_000)
	for i := range values {
		values[i] = value
	}
	for range 5 {
		produceForeign(t, log, kafkago.Zstd, time.Now(), values...)
	}
	runtime.GC()
	must(t, read(t, log, 5000, func(record broker.Record) {
		if record.Position.Offset%500 != 0 {
			return
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // empties the pools that the producer filled
		if runtime.ReadMemStats(&stats); stats.HeapAlloc > 48<<20 {
			t.Errorf("%d MB are live while reading 250 MB", stats.HeapAlloc>>20)
		}
	}))
}

func BenchmarkAppendThenConsume(b *testing.B) {
	const size = 2000
	log, records := migrated(b, 8), make([]broker.Record, size)
	for i := range records {
		records[i] = broker.Record{Key: []byte("sale"), Value: fmt.Appendf(nil,
			`{"orderId":%q,"activityId":"sale","productId":"tea","userId":%q,"quantity":1}`, stacktest.UniqueName(), stacktest.UniqueName())}
	}
	total := 0
	for b.Loop() {
		must(b, log.Append(b.Context(), broker.OrderLane, records))
		total += size
	}
	b.ReportMetric(float64(total)/b.Elapsed().Seconds(), "appended/s")
	began := time.Now()
	must(b, read(b, log, total, func(broker.Record) {}))
	b.ReportMetric(float64(total)/time.Since(began).Seconds(), "consumed/s")
}

func BenchmarkAppendToWaitingFetch(b *testing.B) {
	log := migrated(b, 8)
	must(b, log.Consume(b.Context(), broker.OrderLane, "g", func(ctx context.Context, reader broker.Reader) error {
		for b.Loop() {
			must(b, log.Append(ctx, broker.OrderLane, make([]broker.Record, 1)))
			_, err := reader.Fetch(ctx, 1)
			must(b, err)
		}
		return nil
	}))
}
