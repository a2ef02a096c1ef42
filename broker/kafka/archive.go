package kafka

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/group"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
	"github.com/pintuan-go/pintuan/domain"
)

// scanRecords is the most records that Scan holds at a time, however well a fetch was compressed.
const scanRecords = 1000

var _ broker.Archive = (*Log)(nil)

// Starts implements broker.Archive.
func (l *Log) Starts(ctx context.Context, lane broker.Lane) (broker.Offsets, error) {
	return retryLookup(ctx, l, "find the start of "+l.Topic(lane), func() (broker.Offsets, error) {
		return l.listOffsets(ctx, lane, kafkago.FirstOffset)
	})
}

// Seek implements broker.Archive.
func (l *Log) Seek(ctx context.Context, lane broker.Lane, since domain.Time) (broker.Offsets, error) {
	ends, err := l.Ends(ctx, lane)
	if err != nil {
		return nil, err
	}
	found, err := retryLookup(ctx, l, "search "+l.Topic(lane)+" by time", func() (broker.Offsets, error) {
		return l.listOffsets(ctx, lane, max(0, int64(since)))
	})
	for id, offset := range found {
		if offset < 0 { // No record is that new.
			found[id] = ends[id]
		}
	}
	return found, err
}

// Scan implements broker.Archive. It waits for a Kafka transaction that is open within the range.
func (l *Log) Scan(ctx context.Context, lane broker.Lane, id int, from, to int64) iter.Seq2[[]broker.Record, error] {
	return func(yield func([]broker.Record, error) bool) {
		errStopped := errors.New("the caller has stopped")
		p, next := l.partition(lane, id), from
		var chunk []broker.Record
		collect := func(record broker.Record) error {
			if record.Position.Offset < to {
				chunk = append(chunk, record)
			}
			if len(chunk) < scanRecords {
				return nil
			}
			full := chunk
			if chunk = nil; !yield(full, nil) {
				return errStopped
			}
			return nil
		}
		for next < to {
			records, err := retryLookup(ctx, l, "read "+p.String(), func() (group.Records, error) { return l.groups.Fetch(ctx, p.Partition, next) })
			if err == nil {
				next, err = records(collect)
			}
			if err != nil {
				if !errors.Is(err, errStopped) {
					yield(nil, err)
				}
				return
			}
		}
		if len(chunk) > 0 {
			yield(chunk, nil)
		}
	}
}

// Members implements broker.Archive.
func (l *Log) Members(ctx context.Context, lane broker.Lane, group string) (int, error) {
	id := l.GroupID(lane, group)
	return retryLookup(ctx, l, "describe group "+id, func() (int, error) { return l.groups.CountMembers(ctx, id) })
}

// SkipLost implements broker.Archive.
func (l *Log) SkipLost(ctx context.Context, lane broker.Lane, group string) ([]int, error) {
	marks, marksErr := l.Marks(ctx, lane, group)
	starts, startsErr := l.Starts(ctx, lane)
	ends, endsErr := l.Ends(ctx, lane)
	if err := errors.Join(marksErr, startsErr, endsErr); err != nil {
		return nil, err
	}
	moves := map[int]wire.Checkpoint{}
	for id, start := range starts {
		if marks.Resume[id] < start || marks.Resume[id] > ends[id] {
			moves[id] = wire.Checkpoint{Resume: start}
		}
	}
	if len(moves) == 0 {
		return nil, nil
	}
	return retryLookup(ctx, l, "move group "+l.GroupID(lane, group), func() ([]int, error) {
		return slices.Sorted(maps.Keys(moves)), l.groups.StoreOffsets(ctx, l.GroupID(lane, group), l.Topic(lane), wire.Commits(moves))
	})
}
