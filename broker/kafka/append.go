package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

// maxWriteBytes keeps a write well under a broker's default limit of 1 MiB. A topic with a lower limit gets smaller writes.
// Command lanes use a smaller size, because a broker never serves a batch that is larger than 10 s of its reader's quota.
func maxWriteBytes(lane broker.Lane) int {
	if lane == broker.EventLane {
		return 768 << 10
	}
	return 256 << 10
}

// Append implements broker.Appender. A record is durable once every in-sync replica has it. Partitions that are
// added to a topic are used within some seconds. During that change, records with the same key can be reordered.
func (l *Log) Append(ctx context.Context, lane broker.Lane, records []broker.Record) error {
	if len(records) == 0 {
		return nil
	}
	if err := broker.CheckSizes(records); err != nil {
		return err
	}
	writer, err := l.writer(ctx, lane)
	if err == nil {
		// Wait for the quota once per call, and not between its writes.
		// Otherwise a large call might always time out, and be retried for ever.
		err = l.writeThrottle.Wait(ctx)
	}
	if err != nil {
		return broker.NotQueued(err)
	}
	return writer.append(ctx, records)
}

func (l *Log) writer(ctx context.Context, lane broker.Lane) (*laneWriter, error) {
	l.mu.RLock()
	writer, closed := l.writers[lane], l.closed
	l.mu.RUnlock()
	switch {
	case closed:
		return nil, broker.ErrClosed
	case writer == nil:
		return l.openWriter(ctx, lane)
	case !writer.explicitPartition && writer.dueForRecount():
		l.addWriter(lane, wire.CachedPartitionCount(ctx, l.client, l.Topic(lane)))
		return l.writer(ctx, lane)
	}
	return writer, nil
}

// openWriter looks up the lane's partitions. Concurrent callers share one
// request, so that a burst of first appends does not open a connection each.
func (l *Log) openWriter(ctx context.Context, lane broker.Lane) (*laneWriter, error) {
	opened := l.opening.DoChan(string(lane), func() (any, error) {
		partitions, err := l.Partitions(context.WithoutCancel(ctx), lane)
		if err == nil {
			l.addWriter(lane, partitions)
		}
		return nil, err
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-opened:
		if result.Err != nil {
			return nil, result.Err
		}
		return l.writer(ctx, lane)
	}
}

// addWriter creates the lane's writer, or extends it to more partitions. Existing partitions keep their gatherers.
func (l *Log) addWriter(lane broker.Lane, partitions int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := cmp.Or(l.writers[lane], new(laneWriter))
	if l.closed || partitions <= len(known.ids) {
		return
	}
	writer := &laneWriter{ids: slices.Clone(known.ids), gatherers: slices.Clone(known.gatherers), explicitPartition: l.isDelayed()}
	writer.countedAt.Store(new(time.Now()))
	for id := len(known.ids); id < partitions; id++ {
		writer.ids = append(writer.ids, id)
		writer.gatherers = append(writer.gatherers, broker.NewGatherer(maxWriteBytes(lane), l.partition(lane, id).produce))
	}
	l.writers[lane] = writer
}

// laneWriter has a Gatherer for each partition.
type laneWriter struct {
	ids       []int
	gatherers []*broker.Gatherer
	// explicitPartition is true if records name their partition in Position. Otherwise the key picks it.
	explicitPartition bool
	countedAt         atomic.Pointer[time.Time]
}

// dueForRecount reports whether to check for added partitions. It is true for one caller in each interval.
func (w *laneWriter) dueForRecount() bool {
	last := w.countedAt.Load()
	return time.Since(*last) >= wire.RecountInterval && w.countedAt.CompareAndSwap(last, new(time.Now()))
}

func (w *laneWriter) destination(record broker.Record) int {
	if w.explicitPartition {
		return record.Position.Partition
	}
	return w.partitionOf(record.Key)
}

func (w *laneWriter) partitionOf(key []byte) int {
	return kafkago.Murmur2Balancer{Consistent: true}.Balance(kafkago.Message{Key: key}, w.ids...)
}

func (w *laneWriter) append(ctx context.Context, records []broker.Record) error {
	first, run := w.destination(records[0]), 1
	for run < len(records) && w.destination(records[run]) == first {
		run++
	}
	if run == len(records) {
		return w.gatherers[first].Append(ctx, records)
	}
	return w.appendConcurrently(ctx, records)
}

// appendConcurrently writes to several partitions at once.
func (w *laneWriter) appendConcurrently(ctx context.Context, records []broker.Record) error {
	parts := make([][]broker.Record, len(w.ids))
	for _, record := range records {
		id := w.destination(record)
		parts[id] = append(parts[id], record)
	}
	results := make([]error, 0, len(parts))
	var writes sync.WaitGroup
	for id, part := range parts {
		if len(part) > 0 {
			results = append(results, nil)
			result := &results[len(results)-1]
			writes.Go(func() { *result = w.gatherers[id].Append(ctx, part) })
		}
	}
	writes.Wait()
	return combineResults(results)
}

// combineResults combines the results of an Append's parts. The result is ErrNotQueued only if every part's is.
func combineResults(results []error) error {
	var failure error
	noneQueued := true
	for _, err := range results {
		noneQueued = noneQueued && errors.Is(err, broker.ErrNotQueued)
		if failure == nil {
			failure = err
		}
	}
	if noneQueued {
		return failure
	}
	return broker.MaybeQueued(failure)
}

func (w *laneWriter) close() {
	for _, gatherer := range w.gatherers {
		gatherer.Close()
	}
}
