package group

import (
	"context"
	"errors"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

// finalStoreTimeout limits the wait to store offsets at the end of a generation. If Kafka does
// not answer, the member still rejoins within its session, and a shutdown stays short.
const finalStoreTimeout = 5 * time.Second

// errRebalance ends a generation, but not Consume.
var errRebalance = errors.New("the member's share has changed")

func (c *client) Consume(ctx context.Context, subscription Subscription, work func(context.Context, broker.Reader) error) error {
	m := &member{Subscription: subscription, client: c}
	defer m.leave(ctx)
	for {
		generation, err := m.join(ctx)
		if err != nil {
			return ignoreIfDone(ctx, err)
		}
		if err := m.runGeneration(ctx, generation, work); !errors.Is(err, errRebalance) {
			return err
		}
	}
}

// ignoreIfDone returns nil if ctx has ended, unless err is fatal. Otherwise it returns err.
func ignoreIfDone(ctx context.Context, err error) error {
	if ctx.Err() != nil && !errors.Is(err, broker.ErrFatal) {
		return nil
	}
	return err
}

// runGeneration calls work once. It stores the offsets before it returns, and so before the group can rebalance.
func (m *member) runGeneration(ctx context.Context, generation *generation, work func(context.Context, broker.Reader) error) error {
	generationCtx, end := context.WithCancelCause(ctx)
	defer end(nil)
	reader := newReader(generation)
	// Commits have a context of their own. One that was cancelled in flight could reach Kafka after the final one, and move the offsets back.
	storeCtx, cancelStore := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelStore()
	wait := m.startLoops(generationCtx, storeCtx, reader, end)
	workErr := ignoreIfDone(generationCtx, work(generationCtx, reader))
	interruption := ignoreIfDone(ctx, context.Cause(generationCtx))
	end(nil)
	defer time.AfterFunc(finalStoreTimeout, cancelStore).Stop()
	wait()

	storeErr := reader.store(storeCtx)
	if workErr == nil && interruption == nil {
		return storeErr
	}
	if storeErr != nil {
		m.warnUnstored(ctx, storeErr)
	}
	if workErr != nil {
		return workErr
	}
	return interruption
}

// startLoops starts the goroutines that send heartbeats, fetch each partition and store offsets. They run until ctx ends.
func (m *member) startLoops(ctx, storeCtx context.Context, reader *reader, end context.CancelCauseFunc) (wait func()) {
	var running sync.WaitGroup
	running.Go(func() {
		reader.generation.keepAlive(ctx)
		end(errRebalance)
	})
	for id, start := range reader.generation.starts {
		f := &fetcher{member: m, partition: wire.Partition{Topic: m.Topic, ID: id}, reader: reader, next: start.Resume}
		if start.Resume == kafkago.FirstOffset {
			f.next = m.DefaultOffset
		}
		running.Go(func() { end(f.run(ctx)) })
	}
	running.Go(func() { reader.storePeriodically(ctx, storeCtx, func(err error) { m.warnUnstored(ctx, err) }) })
	return running.Wait
}

func (m *member) warnUnstored(ctx context.Context, err error) {
	m.client.Logger.WarnContext(ctx, "Kafka did not take the offsets; some records may be read again", "error", err)
}
