//go:build e2e

package kafka

import (
	"context"
	"fmt"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/brokertest"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

func openParallel(t *testing.T) broker.Log {
	t.Helper()
	t.Parallel()
	return migrated(t, 4)
}

func TestTrackerConformance(t *testing.T) {
	t.Parallel()
	brokertest.TestTracker(t, openParallel)
}

func TestArchiveConformance(t *testing.T) {
	t.Parallel()
	brokertest.TestArchive(t, openParallel)
}

func marksOf(t *testing.T, log *Log) (resume, committed int64) {
	t.Helper()
	marks, err := log.Marks(t.Context(), broker.OrderLane, "g")
	must(t, err)
	return marks.Resume[0], marks.Committed[0]
}

func TestPassingMarkersInALaterGenerationKeepsWhatWasCommitted(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	must(t, log.Append(t.Context(), broker.OrderLane, make([]broker.Record, 3)), read(t, log, 3, func(broker.Record) {}))
	p := newTransactor(t, log, "a")
	p.send(t, "aborted")
	p.end(t, false)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, log.Consume(ctx, broker.OrderLane, "g", func(ctx context.Context, _ broker.Reader) error {
		for resume := int64(0); resume < 5 && ctx.Err() == nil; <-time.After(50 * time.Millisecond) {
			resume, _ = marksOf(t, log)
		}
		return nil
	}))
	if resume, committed := marksOf(t, log); resume != 5 || committed != 3 {
		t.Errorf("the group resumes at %d and has committed %d, want 5 and 3", resume, committed)
	}
}

func TestOffsetsThatOthersStoreVouchForNothing(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	must(t, log.Append(t.Context(), broker.OrderLane, make([]broker.Record, 9)), read(t, log, 3, func(broker.Record) {}))
	topic := log.Topic(broker.OrderLane)
	for _, metadata := range []string{"", wire.Commits(map[int]wire.Checkpoint{0: {Resume: 3, Committed: 3}})[0].Metadata} {
		reply, err := log.client.OffsetCommit(t.Context(), &kafkago.OffsetCommitRequest{
			GroupID: log.GroupID(broker.OrderLane, "g"), GenerationID: -1, Topics: map[string][]kafkago.OffsetCommit{topic: {{Offset: 7, Metadata: metadata}}},
		})
		must(t, err)
		must(t, reply.Topics[topic][0].Error)
		if resume, committed := marksOf(t, log); resume != 7 || committed != 0 {
			t.Errorf("with metadata %q the group resumes at %d and has committed %d, want 7 and 0", metadata, resume, committed)
		}
	}
}

func TestAddedPartitionIsInTheEndsAtOnceAndWrittenToSoon(t *testing.T) {
	t.Parallel()
	log := migrated(t, 2)
	topic := log.Topic(broker.ControlLane)
	var records []broker.Record
	for key := range 30 {
		records = append(records, broker.Record{Key: fmt.Append(nil, key)})
	}
	must(t, log.Append(t.Context(), broker.ControlLane, records))
	reply, err := log.client.CreatePartitions(t.Context(), &kafkago.CreatePartitionsRequest{Topics: []kafkago.TopicPartitionsConfig{{Name: topic, Count: 3}}})
	must(t, err)
	must(t, reply.Errors[topic])
	for count := 0; count < 3; {
		count, err = log.Partitions(t.Context(), broker.ControlLane)
		must(t, err)
	}
	if ends, err := log.Ends(t.Context(), broker.ControlLane); len(ends) != 3 || err != nil {
		t.Errorf("got %v, %v; want three partitions", ends, err)
	}
	log.writers[broker.ControlLane].countedAt.Store(new(time.Now().Add(-wire.RecountInterval)))
	must(t, log.Append(t.Context(), broker.ControlLane, records))
	if ends, err := log.Ends(t.Context(), broker.ControlLane); ends[2] == 0 || err != nil {
		t.Errorf("got %v, %v; want records in the third partition", ends, err)
	}
}

func BenchmarkEnds(b *testing.B) {
	log := migrated(b, 8)
	for b.Loop() {
		_, err := log.Ends(b.Context(), broker.ControlLane)
		must(b, err)
	}
}
