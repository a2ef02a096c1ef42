package group

import (
	"context"
	"errors"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

// chunkBytes is how much a fetcher decodes before it flushes to the reader's buffer.
const chunkBytes = 256 << 10

// fetcher copies one partition's committed records into a reader's buffer.
type fetcher struct {
	member    *member
	partition wire.Partition
	reader    *reader
	// next is the offset to read from, or kafkago.FirstOffset.
	next int64
	// chunk holds the records that are decoded but not flushed yet.
	chunk      []broker.Record
	chunkBytes int
}

// run returns when ctx ends, or with an error that is not retriable.
func (f *fetcher) run(ctx context.Context) error {
	what := "read " + f.partition.String()
	for {
		if err := f.member.client.Retry(ctx, what, func() error { return f.poll(ctx) }); err != nil {
			return err
		}
	}
}

func (f *fetcher) poll(ctx context.Context) error {
	if f.next == kafkago.FirstOffset {
		bounds, err := wire.Bounds(ctx, f.member.client.Kafka, f.partition)
		if err != nil {
			return err
		}
		f.next = bounds.FirstOffset
	}
	records, err := f.member.client.Fetch(ctx, f.partition, f.next)
	if errors.Is(err, kafkago.OffsetOutOfRange) {
		return f.handleOutOfRange(ctx)
	}
	if err != nil {
		return err
	}
	fetchedAt := time.Now()
	next, err := records(func(record broker.Record) error { return f.add(ctx, record, fetchedAt) })
	f.next = max(f.next, next)
	return errors.Join(err, f.flush(ctx))
}

func (f *fetcher) add(ctx context.Context, record broker.Record, fetchedAt time.Time) error {
	if dueAt := f.member.DueAt; dueAt != nil {
		if err := f.waitUntil(ctx, dueAt(record, fetchedAt)); err != nil {
			return err
		}
	}
	f.next = record.Position.Offset + 1
	f.chunk = append(f.chunk, record)
	if f.chunkBytes += memorySize(record); f.chunkBytes < chunkBytes {
		return nil
	}
	return f.flush(ctx)
}

// waitUntil flushes before it sleeps, so that the earlier records do not wait too.
func (f *fetcher) waitUntil(ctx context.Context, due time.Time) error {
	if time.Until(due) <= 0 {
		return nil
	}
	if err := f.flush(ctx); err != nil {
		return err
	}
	select {
	case <-time.After(time.Until(due)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *fetcher) flush(ctx context.Context) error {
	f.reader.progress.markFetched(f.partition.ID, f.chunk, f.next)
	err := f.reader.buffer.put(ctx, f.partition.ID, f.chunk)
	clear(f.chunk)
	f.chunk, f.chunkBytes = f.chunk[:0], 0
	return err
}

func (f *fetcher) handleOutOfRange(ctx context.Context) error {
	bounds, err := wire.Bounds(ctx, f.member.client.Kafka, f.partition)
	if err != nil {
		return err
	}
	if f.next >= bounds.FirstOffset && f.next <= bounds.LastOffset {
		return fmt.Errorf("offset %d was out of range, and is no longer", f.next)
	}
	if err := f.member.OnOutOfRange(ctx, f.partition, f.next, bounds); err != nil {
		return err
	}
	f.next = kafkago.FirstOffset
	f.reader.progress.reset(f.partition.ID, wire.Checkpoint{Resume: f.next})
	return nil
}
