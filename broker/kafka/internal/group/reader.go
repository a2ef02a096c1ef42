package group

import (
	"context"
	"fmt"
	"time"

	"github.com/pintuan-go/pintuan/broker"
)

// storeInterval is how often commits are sent to Kafka.
const storeInterval = 200 * time.Millisecond

// reader is the broker.Reader for the partitions that a member holds during one generation.
type reader struct {
	generation *generation
	buffer     *buffer
	progress   progress
}

func newReader(generation *generation) *reader {
	r := &reader{generation: generation, buffer: newBuffer()}
	r.progress.partitions = map[int]offsets{}
	for id, start := range generation.starts {
		r.progress.reset(id, start)
	}
	return r
}

func (r *reader) Fetch(ctx context.Context, limit int) ([]broker.Record, error) {
	return r.buffer.take(ctx, limit)
}

func (r *reader) Commit(_ context.Context, records []broker.Record) error {
	r.progress.markCommitted(records)
	return nil
}

// storePeriodically stores the offsets in Kafka until ctx ends. A request in flight is cancelled only by storeCtx.
// Offsets that could not be stored are sent again next time. failed is called for the first failure in a row.
func (r *reader) storePeriodically(ctx, storeCtx context.Context, failed func(error)) {
	ticker := time.NewTicker(storeInterval)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := r.store(storeCtx)
		if err != nil && !failing {
			failed(err)
		}
		failing = err != nil
	}
}

func (r *reader) store(ctx context.Context) error {
	checkpoints := r.progress.unstored()
	if len(checkpoints) == 0 {
		return nil
	}
	if err := r.generation.commit(ctx, checkpoints); err != nil {
		return fmt.Errorf("store the offsets of group %s: %w", r.generation.groupID, err)
	}
	r.progress.markStored(checkpoints)
	return nil
}
