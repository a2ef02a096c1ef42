package rocketmq

import (
	"context"
	"crypto/rand"
	"time"

	client "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/broker"
)

const (
	// linger is how long a subscription is kept after the last Receive has returned, because leaving rebalances the whole group.
	linger = 2 * time.Second
	// checkInterval is how often a subscription asks whether its server is still there.
	checkInterval = 2 * time.Second
	// messagesPerDelivery is the most that a broker hands out in one pull by default.
	messagesPerDelivery = 32
)

// subscription is this Timer's one member of the consumer group. Its receivers share it.
type subscription struct {
	consumer   client.PushConsumer
	deliveries chan delivery
	// ended closes once the consumer has stopped, for the reason in cause.
	ended chan struct{}
	cause error

	// Timer.mu guards these.
	receivers int
	leftAt    time.Time
}

// delivery is a set of wake-ups offered to a receiver. taken reports whether
// fire succeeded. The group's offset does not advance until it has.
type delivery struct {
	wakeups []broker.Wakeup
	taken   chan bool
}

// join adds a receiver to the subscription, and starts one if there is none. If it succeeds, the caller must call leave.
func (t *Timer) join(ctx context.Context) (*subscription, error) {
	if err := t.check(ctx); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, errClosed
	}
	if t.subscription == nil {
		s, err := t.subscribe()
		if err != nil {
			return nil, err
		}
		t.subscription = s
		go t.watch(context.WithoutCancel(ctx), s)
	}
	t.subscription.receivers++
	return t.subscription, nil
}

func (t *Timer) leave(s *subscription) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.receivers--
	s.leftAt = time.Now()
}

func (t *Timer) subscribe() (*subscription, error) {
	member, err := client.NewPushConsumer(
		consumer.WithNsResolver(t.servers.resolver()), consumer.WithInstance(rand.Text()), consumer.WithGroupName(t.group),
		consumer.WithConsumeFromWhere(consumer.ConsumeFromFirstOffset), consumer.WithConsumeMessageBatchMaxSize(messagesPerDelivery),
	)
	if err != nil {
		return nil, err
	}
	s := &subscription{consumer: member, deliveries: make(chan delivery), ended: make(chan struct{})}
	err = member.Subscribe(t.topic, consumer.MessageSelector{}, func(ctx context.Context, messages ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
		return s.offer(t.decode(ctx, messages)), nil
	})
	if err != nil {
		return nil, err
	}
	return s, member.Start()
}

// watch ends a subscription that has no receivers, or whose server is down. The client does
// not report an outage, and after one it would wait up to 30 s to send its next heartbeat.
func (t *Timer) watch(ctx context.Context, s *subscription) {
	for {
		select {
		case <-s.ended:
			return
		case <-time.After(checkInterval):
		}
		err := t.check(ctx)
		t.mu.Lock()
		if err != nil || s.receivers == 0 && time.Since(s.leftAt) >= linger {
			t.unsubscribe(s, err)
		}
		t.mu.Unlock()
	}
}

// unsubscribe must be called with t.mu held. It does nothing if s has ended already.
func (t *Timer) unsubscribe(s *subscription, cause error) {
	if s == nil || s != t.subscription {
		return
	}
	t.subscription = nil
	// The race detector can report this call. The client sets its closed flag, a plain bool, while a rebalance of its
	// own may be reading it, and offers no way to wait for that. At worst, the rebalance sends one more request.
	_ = s.consumer.Shutdown() // It saves the offsets if it can. If not, wake-ups repeat.
	s.cause = cause
	close(s.ended)
}

// offer blocks until a receiver has handled the wake-ups. Returning them to the broker
// instead would delay them by ten seconds or more, and finally drop them as dead letters.
func (s *subscription) offer(wakeups []broker.Wakeup) consumer.ConsumeResult {
	d := delivery{wakeups, make(chan bool, 1)}
	for taken := len(wakeups) == 0; !taken; taken = <-d.taken {
		select {
		case s.deliveries <- d:
		case <-s.ended:
			return consumer.ConsumeRetryLater // A stopped consumer leaves the offset where it was.
		}
	}
	return consumer.ConsumeSuccess
}

func (t *Timer) decode(ctx context.Context, messages []*primitive.MessageExt) []broker.Wakeup {
	var all []broker.Wakeup
	for _, m := range messages {
		var wakeups []broker.Wakeup
		if err := json.Unmarshal(m.Body, &wakeups); err != nil {
			t.logger.ErrorContext(ctx, "dropping a timer message that cannot be decoded", "topic", t.topic, "id", m.MsgId, "cause", err)
			continue
		}
		all = append(all, wakeups...)
	}
	return all
}
