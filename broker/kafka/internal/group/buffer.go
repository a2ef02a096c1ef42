package group

import (
	"context"
	"sync"

	"github.com/pintuan-go/pintuan/broker"
)

// bufferBytes limits the size of a buffer. Each partition may exceed it by one chunk.
const bufferBytes = 8 << 20

// buffer holds fetched records in a queue for each partition.
type buffer struct {
	mu     sync.Mutex
	queues map[int][]broker.Record
	// turns lists the partitions that have records, starting with the one that has waited longest.
	turns []int
	count int
	bytes int
	// changed is closed and replaced whenever records are added or removed.
	changed chan struct{}
}

func newBuffer() *buffer {
	return &buffer{queues: map[int][]broker.Record{}, changed: make(chan struct{})}
}

// memorySize estimates a record's memory use, including the Record struct.
func memorySize(record broker.Record) int {
	return len(record.Key) + len(record.Value) + len(record.TraceParent) + 96
}

// put waits until the buffer has room. A partition with an empty queue never waits, so a busy partition cannot starve it.
func (b *buffer) put(ctx context.Context, id int, records []broker.Record) error {
	if len(records) == 0 {
		return nil
	}
	return b.changeWhen(ctx, func() bool { return b.bytes < bufferBytes || len(b.queues[id]) == 0 }, func() {
		if len(b.queues[id]) == 0 {
			b.turns = append(b.turns, id)
		}
		b.queues[id] = append(b.queues[id], records...)
		b.count += len(records)
		for _, record := range records {
			b.bytes += memorySize(record)
		}
	})
}

// take waits for a record, then returns up to limit records, drawn evenly from the partitions.
func (b *buffer) take(ctx context.Context, limit int) ([]broker.Record, error) {
	var taken []broker.Record
	err := b.changeWhen(ctx, func() bool { return b.count > 0 }, func() {
		want := min(max(limit, 1), b.count)
		taken = make([]broker.Record, 0, want)
		for len(taken) < want {
			taken = b.serveTurn(taken, max((want-len(taken))/len(b.turns), 1))
		}
	})
	return taken, err
}

func (b *buffer) serveTurn(taken []broker.Record, share int) []broker.Record {
	id := b.turns[0]
	b.turns = b.turns[1:]
	served := b.queues[id][:min(share, len(b.queues[id]))]
	if b.queues[id] = b.queues[id][len(served):]; len(b.queues[id]) > 0 {
		b.turns = append(b.turns, id)
	} else {
		delete(b.queues, id)
	}
	b.count -= len(served)
	for _, record := range served {
		b.bytes -= memorySize(record)
	}
	taken = append(taken, served...)
	clear(served)
	return taken
}

// changeWhen waits until ready returns true, then calls change. Both run under the lock.
func (b *buffer) changeWhen(ctx context.Context, ready func() bool, change func()) error {
	for ctx.Err() == nil {
		b.mu.Lock()
		changed := b.changed
		if ready() {
			change()
			b.changed = make(chan struct{})
			b.mu.Unlock()
			close(changed)
			return nil
		}
		b.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
