package rocketmq

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

const (
	// maxDelay is well within the three days that a broker takes by default.
	maxDelay = domain.Day
	// resolution is how close wake-ups must be to share a message. A broker's finest precision is 100 ms.
	resolution = 50 * domain.Millisecond
	// fullMessage is the number of activities at which a new message is started. It keeps a message far below the limit of 4 MiB.
	fullMessage = 1024
	// maxSending is how many messages one Set has in flight. They share the broker's flushes.
	maxSending = 32
	// delayProperty sets a delay relative to the broker's clock, so this process's clock does not matter.
	delayProperty = "TIMER_DELAY_MS"
)

// message is a set of wake-ups that share the longest of their delays. Its body is their JSON array.
type message struct {
	delay      domain.Duration
	wakeups    []broker.Wakeup
	activities int
}

// Set implements broker.Timer. It returns nil once the broker has stored every wake-up.
func (t *Timer) Set(ctx context.Context, now domain.Time, wakeups []broker.Wakeup) error {
	started := time.Now()
	sends, ctx := errgroup.WithContext(ctx)
	sends.SetLimit(maxSending)
	for _, m := range pack(now, wakeups) {
		sends.Go(func() error { return t.send(ctx, m.wakeups, m.delay-domain.DurationOf(time.Since(started))) })
	}
	return t.servers.failed("set timers", sends.Wait())
}

func pack(now domain.Time, wakeups []broker.Wakeup) []*message {
	var messages []*message
	filling := map[domain.Duration]*message{}
	for _, wakeup := range wakeups {
		delay := min(max(wakeup.At.Sub(now), 0), maxDelay)
		slot := (delay + resolution - 1) / resolution
		for activities := range slices.Chunk(wakeup.Activities, fullMessage) {
			m := filling[slot]
			if m == nil || m.activities >= fullMessage {
				m = &message{}
				filling[slot] = m
				messages = append(messages, m)
			}
			m.delay = max(m.delay, delay)
			m.wakeups = append(m.wakeups, broker.Wakeup{At: wakeup.At, Activities: activities})
			m.activities += len(activities)
		}
	}
	return messages
}

// send sends one message. Messages are not batched, because the broker ignores the delay of a message in a batch.
func (t *Timer) send(ctx context.Context, wakeups []broker.Wakeup, delay domain.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	body, err := json.Marshal(wakeups)
	if err != nil {
		return err
	}
	m := primitive.NewMessage(t.topic, body)
	if delay > 0 {
		m.WithProperty(delayProperty, strconv.FormatInt(delay.Std().Milliseconds(), 10))
	}
	result, err := t.sendSync(ctx, m)
	if err == nil && result.Status != primitive.SendOK {
		return fmt.Errorf("the broker did not flush or replicate a message in time (send status %d)", result.Status)
	}
	return err
}

// sendSync sends one message at a time until one has succeeded. During its first send, the client stores the
// topic's queues before their broker's address. A concurrent send in between would fail with "route info not found".
func (t *Timer) sendSync(ctx context.Context, m *primitive.Message) (*primitive.SendResult, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case _, first := <-t.firstSend:
		result, err := t.producer.SendSync(ctx, m)
		if first && err == nil {
			close(t.firstSend)
		} else if first {
			t.firstSend <- struct{}{}
		}
		return result, err
	}
}
