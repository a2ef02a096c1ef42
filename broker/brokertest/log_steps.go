package brokertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
)

// logTimeout limits each wait in the log's suite.
const logTimeout = 30 * time.Second

// logTest is one test of the suite, with its log.
type logTest struct {
	*testing.T
	log broker.Log
}

// numbered returns count distinct records, spread round-robin over the given number of keys.
func numbered(prefix string, count, keys int) []broker.Record {
	records := make([]broker.Record, count)
	for i := range records {
		records[i] = broker.Record{Key: fmt.Appendf(nil, "%s-%d", prefix, i%keys), Value: fmt.Appendf(nil, "%s #%d", prefix, i)}
	}
	return records
}

func (t logTest) append(lane broker.Lane, records ...broker.Record) {
	t.Helper()
	if err := t.log.Append(t.Context(), lane, records); err != nil {
		t.Fatalf("Append: %v", err)
	}
}

// consume joins a group as its only member, and leaves it once step has returned.
func (t logTest) consume(lane broker.Lane, group string, step func(context.Context, broker.Reader) error) {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), logTimeout)
	defer stop()
	stepErr := errors.New("work was never called")
	err := t.log.Consume(ctx, lane, group, func(ctx context.Context, reader broker.Reader) error {
		stepErr = step(ctx, reader)
		stop()
		return nil
	})
	if err != nil || stepErr != nil {
		t.Fatalf("Consume returned %v; its work: %v", err, stepErr)
	}
}

// read fetches and commits a group's next records.
func (t logTest) read(lane broker.Lane, group string, count int) []broker.Record {
	t.Helper()
	var records []broker.Record
	t.consume(lane, group, func(ctx context.Context, reader broker.Reader) error {
		var err error
		if records, err = fetchExactly(ctx, reader, count); err != nil {
			return err
		}
		return reader.Commit(ctx, records)
	})
	return records
}

func fetchExactly(ctx context.Context, reader broker.Reader, count int) ([]broker.Record, error) {
	var all []broker.Record
	for len(all) < count {
		limit := count - len(all)
		records, err := reader.Fetch(ctx, limit)
		if err != nil {
			return nil, fmt.Errorf("after %d of %d records: %w", len(all), count, err)
		}
		if len(records) == 0 || len(records) > limit {
			return nil, fmt.Errorf("a fetch with a limit of %d returned %d records", limit, len(records))
		}
		all = append(all, records...)
	}
	return all, nil
}

// expect checks that got has the same records as want. Those of each
// key must be in order, in one partition, at increasing offsets.
func (t logTest) expect(want, got []broker.Record) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d records, want %d", len(got), len(want))
	}
	t.expectGrowingOffsets(got)
	want, got = sortedByKey(want), sortedByKey(got)
	for i, record := range got {
		if !bytes.Equal(record.Key, want[i].Key) || !bytes.Equal(record.Value, want[i].Value) {
			t.Fatalf("got %q: %.40q, want %q: %.40q", record.Key, record.Value, want[i].Key, want[i].Value)
		}
		if i > 0 && bytes.Equal(record.Key, got[i-1].Key) && record.Position.Partition != got[i-1].Position.Partition {
			t.Fatalf("key %q is in two partitions", record.Key)
		}
	}
}

func (t logTest) expectGrowingOffsets(records []broker.Record) {
	t.Helper()
	last := map[int]int64{}
	for _, record := range records {
		at := record.Position
		if before, ok := last[at.Partition]; ok && at.Offset <= before {
			t.Fatalf("in partition %d, offset %d came after %d", at.Partition, at.Offset, before)
		}
		last[at.Partition] = at.Offset
	}
}

func sortedByKey(records []broker.Record) []broker.Record {
	return slices.SortedStableFunc(slices.Values(records), func(a, b broker.Record) int { return bytes.Compare(a.Key, b.Key) })
}
