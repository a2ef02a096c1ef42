package group

import (
	"context"
	"errors"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

// These tests pin defects of kafka-go's fetch code. The package comment lists them.

const (
	useReader = "Once no TestReader test passes, kafka-go's Reader can replace fetch.go, batch.go and the polling in fetcher.go"
	useFetch  = "Once no test of Fetch or Transport passes, Client.Fetch can replace fetchCall in fetch.go, and batch.go"
)

// readWithReader returns the first message that kafka-go's Reader delivers from an offset on, with its safest settings.
func readWithReader(t *testing.T, cluster *fakeCluster, offset int64) (kafkago.Message, error) {
	t.Helper()
	reader := kafkago.NewReader(kafkago.ReaderConfig{
		Brokers: []string{cluster.address()}, Topic: testTopic, IsolationLevel: kafkago.ReadCommitted, OffsetOutOfRangeError: true,
	})
	defer reader.Close()
	must(t, reader.SetOffset(offset))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	return reader.FetchMessage(ctx)
}

func fetchWith(t *testing.T, client *kafkago.Client) (*kafkago.FetchResponse, error) {
	return client.Fetch(t.Context(), &kafkago.FetchRequest{Topic: testTopic, MinBytes: 1, MaxBytes: fetchBytes, IsolationLevel: kafkago.ReadCommitted})
}

// readWithFetch returns the first record that kafka-go's Client.Fetch delivers.
func readWithFetch(t *testing.T, cluster *fakeCluster) *kafkago.Record {
	t.Helper()
	reply, err := fetchWith(t, cluster.kafkaClient(t))
	must(t, err)
	record, err := reply.Records.ReadRecord()
	must(t, err)
	return record
}

// readWithOwn returns the records of one fetch by this package.
func readWithOwn(t *testing.T, cluster *fakeCluster, offset int64) (all []broker.Record, err error) {
	records, err := cluster.ownClient(t).Fetch(t.Context(), wire.Partition{Topic: testTopic}, offset)
	if err == nil {
		_, err = records(func(record broker.Record) error {
			all = append(all, record)
			return nil
		})
	}
	return all, err
}

func wantOnlyOffset(t *testing.T, cluster *fakeCluster, offset int64) broker.Record {
	t.Helper()
	records, err := readWithOwn(t, cluster, 0)
	if err != nil || len(records) != 1 || records[0].Position.Offset != offset {
		t.Fatalf("this package read %v, %v; want only offset %d", records, err, offset)
	}
	return records[0]
}

// marker ends the transaction of producer 7.
func marker(offset int64, commit bool) fakeBatch {
	const version, abortType, commitType, coordinatorEpoch = int16(0), int16(0), int16(1), int32(0)
	key := encode(version, abortType)
	if commit {
		key = encode(version, commitType)
	}
	return fakeBatch{
		offset: offset, attributes: protocol.Transactional | protocol.Control, producerID: 7,
		key: string(key), values: []string{string(encode(version, coordinatorEpoch))},
	}
}

func TestReaderAndFetchDeliverAbortedRecords(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, fakePartition{
		batches: []fakeBatch{
			{attributes: protocol.Transactional, producerID: 7, values: []string{"aborted"}}, marker(1, false), {offset: 2, values: []string{"good"}},
		},
		aborted: []fetch.ResponseTransaction{{ProducerID: 7, FirstOffset: 0}},
	}.handlers())
	wantOnlyOffset(t, cluster, 2)
	message, err := readWithReader(t, cluster, 0)
	must(t, err)
	if string(message.Value) != "aborted" {
		defectIsGone(t, "Reader skipped an aborted record", useReader)
	}
	if readWithFetch(t, cluster).Offset != 0 {
		defectIsGone(t, "Client.Fetch skipped an aborted record", useFetch)
	}
}

func TestReaderDeliversTransactionMarkers(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, fakePartition{batches: []fakeBatch{marker(0, true), {offset: 1, values: []string{"good"}}}}.handlers())
	wantOnlyOffset(t, cluster, 1)
	message, err := readWithReader(t, cluster, 0)
	must(t, err)
	if message.Offset != 0 {
		defectIsGone(t, "Reader skipped a transaction marker", useReader)
	}
}

func TestReaderAndFetchIgnoreTheBrokersTimestamp(t *testing.T) {
	t.Parallel()
	// With LogAppendTime, a broker sets only a flag and the batch's maximum timestamp. The records keep the sender's.
	const senderTime, brokerTime = 1_000_000, 2_000_000
	cluster := startCluster(t, fakePartition{batches: []fakeBatch{
		{attributes: logAppendTime, senderTime: senderTime, brokerTime: brokerTime, values: []string{"v"}},
	}}.handlers())
	if record := wantOnlyOffset(t, cluster, 0); record.Time != brokerTime {
		t.Errorf("this package read the time %d", record.Time)
	}
	message, err := readWithReader(t, cluster, 0)
	must(t, err)
	if message.Time.UnixMilli() != senderTime {
		defectIsGone(t, "Reader did not report the sender's time", useReader)
	}
	if readWithFetch(t, cluster).Time.UnixMilli() != senderTime {
		defectIsGone(t, "Client.Fetch did not report the sender's time", useFetch)
	}
}

func TestReaderSkipsDeletedOffsetsWithoutAnError(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, fakePartition{batches: []fakeBatch{{offset: 6, values: []string{"oldest"}}}}.handlers())
	if _, err := readWithOwn(t, cluster, 2); !errors.Is(err, kafkago.OffsetOutOfRange) {
		t.Errorf("this package returned %v", err)
	}
	message, err := readWithReader(t, cluster, 2)
	if errors.Is(err, kafkago.OffsetOutOfRange) {
		defectIsGone(t, "Reader reported the deleted offsets", useReader)
	}
	if err != nil || message.Offset != 6 {
		t.Errorf("Reader returned offset %d, %v", message.Offset, err)
	}
}

func TestReaderDeliversACorruptBatch(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, fakePartition{batches: []fakeBatch{{values: []string{"quantity=2"}, corrupt: true}}}.handlers())
	if _, err := readWithOwn(t, cluster, 0); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("this package returned %v", err)
	}
	if message, _ := readWithReader(t, cluster, 0); string(message.Value) != "quantity=3" {
		defectIsGone(t, "Reader did not deliver a batch with a wrong checksum", useReader)
	}
}

// This test measures the whole process's heap, so it is not parallel. That this package's
// own memory use stays low is checked by TestMemoryDoesNotGrowWithCompressionRatio in package kafka.
func TestFetchDecompressesAWholeReplyAtOnce(t *testing.T) {
	const batches, recordBytes = 32, 512 << 10
	var partition fakePartition
	value := strings.Repeat("x", recordBytes)
	for offset := range int64(batches) {
		partition.batches = append(partition.batches, fakeBatch{offset: offset, attributes: protocol.Snappy, values: []string{value}})
	}
	client := startCluster(t, partition.handlers()).kafkaClient(t)
	before := liveHeap()
	reply, err := fetchWith(t, client)
	must(t, err)
	if liveHeap()-before < batches*recordBytes/2 {
		defectIsGone(t, "Client.Fetch holds less than half of its records in memory before the first is read", useFetch)
	}
	runtime.KeepAlive(reply)
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // The second one empties every sync.Pool.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// throttled answers every fetch as a broker answers a client that is over its quota: with a pause and no topic.
var throttled = handlers{protocol.Fetch: func(request) protocol.Message {
	const topics = int32(0)
	return encode(fetchReplyHeader(60_000), topics)
}}

func TestFetchLosesTheThrottleTime(t *testing.T) {
	t.Parallel()
	reply, err := fetchWith(t, startCluster(t, throttled).kafkaClient(t))
	if reply != nil && reply.Throttle == time.Minute {
		defectIsGone(t, "Client.Fetch returned the throttle time", useFetch)
	}
	if !errors.Is(err, protocol.ErrNoTopic) {
		t.Errorf("Client.Fetch returned %v", err)
	}
}

func TestTransportReusesAMutedConnection(t *testing.T) {
	t.Parallel()
	ownCluster, theirCluster := startCluster(t, throttled), startCluster(t, throttled)
	own, theirs := ownCluster.ownClient(t), theirCluster.kafkaClient(t)
	// A connection returns to the pool just after its reply is delivered, so a single second fetch could miss it.
	for range 20 {
		_, _, err := own.BatchTime(t.Context(), wire.Partition{Topic: testTopic}, 0)
		must(t, err)
		_, _ = fetchWith(t, theirs)
	}
	if reusedAConnection(ownCluster.requests(protocol.Fetch)) {
		t.Error("this package reused a muted connection")
	}
	if !reusedAConnection(theirCluster.requests(protocol.Fetch)) {
		defectIsGone(t, "Transport sent nothing more on a muted connection", "wire.ErrMuted and package kafka's produceCall can go. "+useFetch)
	}
}

func reusedAConnection(requests []request) bool {
	conns := map[net.Conn]bool{}
	for _, r := range requests {
		conns[r.conn] = true
	}
	return len(conns) < len(requests)
}
