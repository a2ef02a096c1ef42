package consumer_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/heap"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/tablelog"
)

var errDown = errors.New("the server is down")

// watchedLog counts the events that reach it, can refuse them, and keeps the consumer's messages.
type watchedLog struct {
	*tablelog.Log
	events     atomic.Int64
	eventsDown atomic.Bool
	// down fails every append and probe.
	down atomic.Bool
	// saleDown fails only the appends of the activity "sale", as when one partition lacks replicas.
	saleDown atomic.Bool
	// running is the consumer's context. An outage of events ends with it.
	running context.Context

	mu   sync.Mutex
	text strings.Builder
}

func (l *watchedLog) Append(ctx context.Context, lane broker.Lane, records []broker.Record) error {
	if l.down.Load() || l.saleDown.Load() && lane == broker.ControlLane && string(records[0].Key) == "sale" {
		return errDown
	}
	if lane != broker.EventLane {
		return l.Log.Append(ctx, lane, records)
	}
	if l.eventsDown.Load() && l.running.Err() == nil {
		return errDown
	}
	err := l.Log.Append(ctx, lane, records)
	if err == nil {
		l.events.Add(int64(len(records)))
	}
	return err
}

func (l *watchedLog) Ends(ctx context.Context, lane broker.Lane) (broker.Offsets, error) {
	if l.down.Load() {
		return nil, errDown
	}
	return l.Log.Ends(ctx, lane)
}

func (l *watchedLog) Write(message []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(message)
}

func (l *watchedLog) messages() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// brokerTimer is a heap that does not say it is volatile, so only the outbox fills it. It can be down.
type brokerTimer struct {
	heap  *heap.Timer
	down  atomic.Bool
	fired atomic.Int64
}

func newBrokerTimer() *brokerTimer { return &brokerTimer{heap: heap.New()} }

func (t *brokerTimer) Set(ctx context.Context, now domain.Time, wakeups []broker.Wakeup) error {
	if t.down.Load() {
		return errDown
	}
	return t.heap.Set(ctx, now, wakeups)
}

func (t *brokerTimer) Receive(ctx context.Context, fire func(context.Context, []broker.Wakeup) error) error {
	if t.down.Load() {
		return errDown
	}
	return t.heap.Receive(ctx, func(ctx context.Context, wakeups []broker.Wakeup) error {
		defer t.fired.Add(1)
		return fire(ctx, wakeups)
	})
}
