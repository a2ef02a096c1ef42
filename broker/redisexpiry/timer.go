// Package redisexpiry is a broker.Timer on Redis's key-expiry notifications.
//
// Each activity of a wake-up is an empty key with a TTL. The key's name holds the data, because the
// value is already gone when the notification arrives. Redis drops notifications while no subscriber
// is connected, so the timer is a broker.GappyTimer. Every process receives every wake-up.
//
// Redis finds expired keys by sampling. With many keys waiting, a notification can be minutes late.
package redisexpiry

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/heap"
	"github.com/pintuan-go/pintuan/broker/redisconn"
	"github.com/pintuan-go/pintuan/domain"
)

// Timer is safe for concurrent use. It listens from Open to Close.
type Timer struct {
	conn         *redisconn.Conn
	prefix       string
	subscription *redis.PubSub
	// received queues the wake-ups that have arrived until they are handled, because Redis disconnects a subscriber that reads slowly.
	received  broker.Timer
	gaps      chan struct{}
	listening sync.WaitGroup
}

var _ broker.GappyTimer = (*Timer)(nil)

// Open connects and subscribes, and fails if notifications are off.
// The URL may also start with redis+expiry:// or rediss+expiry://.
func Open(ctx context.Context, config redisconn.Config) (*Timer, error) {
	if scheme, rest, found := strings.Cut(config.URL, "://"); found {
		config.URL = strings.TrimSuffix(strings.ToLower(scheme), "+expiry") + "://" + rest
	}
	conn, err := redisconn.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	t := &Timer{conn: conn, prefix: conn.Key("wakeup:"), received: heap.New(), gaps: make(chan struct{}, 1)}
	if err = t.Check(ctx); err == nil {
		t.subscription, err = t.subscribe(ctx)
		err = conn.Failed("subscribe", err)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	t.gaps <- struct{}{}
	messages := t.subscription.ChannelWithSubscriptions()
	t.listening.Go(func() { t.listen(context.WithoutCancel(ctx), messages) })
	return t, nil
}

// subscribe returns once the server has confirmed.
func (t *Timer) subscribe(ctx context.Context) (*redis.PubSub, error) {
	subscription := t.conn.Subscribe(ctx, fmt.Sprintf("__keyevent@%d__:expired", t.conn.Options().DB))
	if _, err := subscription.ReceiveTimeout(ctx, redisconn.Timeout); err != nil {
		return nil, errors.Join(err, subscription.Close())
	}
	return subscription, nil
}

// listen queues each notification. Any other message means that the client
// has subscribed again after losing its connection, so it signals a gap.
func (t *Timer) listen(ctx context.Context, messages <-chan any) {
	for message := range messages {
		if expired, is := message.(*redis.Message); !is || t.enqueue(ctx, expired.Payload) != nil {
			select {
			case t.gaps <- struct{}{}:
			default:
			}
		}
	}
}

func (t *Timer) enqueue(ctx context.Context, key string) error {
	name, ours := strings.CutPrefix(key, t.prefix)
	deadline, ok := redisconn.ParseDeadline(name)
	if !ours || !ok {
		return nil
	}
	return t.received.Set(ctx, deadline.At, []broker.Wakeup{{At: deadline.At, Activities: []domain.ActivityID{deadline.ActivityID}}})
}

// Gaps implements broker.GappyTimer. It signals after every subscription, the first included.
func (t *Timer) Gaps() <-chan struct{} { return t.gaps }

// Set implements broker.Timer.
func (t *Timer) Set(ctx context.Context, now domain.Time, wakeups []broker.Wakeup) error {
	pipe := t.conn.Pipeline()
	for deadline := range broker.DeadlinesOf(wakeups) {
		// The TTL is at least 1 ms. An expiry time in the past would delete the key with no expiry notification.
		pipe.Do(ctx, "SET", t.prefix+redisconn.DeadlineName(deadline), "", "PX", int64(max(deadline.At.Sub(now), 1)))
	}
	_, err := pipe.Exec(ctx)
	return t.conn.Failed("set wake-ups", err)
}

// Receive implements broker.Timer.
func (t *Timer) Receive(ctx context.Context, fire func(context.Context, []broker.Wakeup) error) error {
	return t.received.Receive(ctx, fire)
}

// Close stops listening. Wake-ups that are not due yet stay on the server.
func (t *Timer) Close() error {
	err := t.subscription.Close()
	t.listening.Wait()
	return errors.Join(err, t.conn.Close())
}
