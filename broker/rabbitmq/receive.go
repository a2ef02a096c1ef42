package rabbitmq

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pintuan-go/pintuan/broker"
)

// prefetch limits the unacknowledged messages of a receiver, and so the size of one call to fire.
const prefetch = 256

var errCancelled = errors.New("the server ended the subscription, as it does when the ready queue is deleted")

// subscription is one receiver's own connection. Closing it requeues the messages that were not acknowledged.
type subscription struct {
	*session
	deliveries chan amqp.Delivery
}

// Receive implements broker.Timer. A message that cannot be decoded is logged and dropped.
func (t *Timer) Receive(ctx context.Context, fire func(context.Context, []broker.Wakeup) error) error {
	if err := t.receive(ctx, fire); ctx.Err() == nil {
		return err
	}
	return nil
}

func (t *Timer) receive(ctx context.Context, fire func(context.Context, []broker.Wakeup) error) error {
	var sub subscription
	err := t.withRedeclare(ctx, func() (err error) {
		sub, err = t.subscribe(ctx)
		return err
	})
	if err != nil {
		return t.server.failed("subscribe to timers", err)
	}
	defer sub.close()
	for ctx.Err() == nil {
		batch, err := sub.next(ctx, t.closed)
		if err != nil {
			return t.server.failed("receive timers", err)
		}
		if wakeups := t.decode(ctx, batch); len(wakeups) > 0 {
			if err := fire(ctx, wakeups); err != nil {
				return err
			}
		}
		if err := sub.acknowledge(ctx, batch); err != nil {
			return t.server.failed("acknowledge timers", err)
		}
	}
	return nil
}

func (t *Timer) subscribe(ctx context.Context) (subscription, error) {
	select {
	case <-t.closed:
		return subscription{}, errClosed
	default:
	}
	s, err := t.server.dial(ctx, t.topology.namespace+" receiving")
	if err != nil {
		return subscription{}, err
	}
	sub := subscription{s, make(chan amqp.Delivery, prefetch)}
	if err := s.runWithTimeout(ctx, func(*session) error { return sub.consume(t.topology.readyQueue()) }); err != nil {
		s.close()
		return subscription{}, err
	}
	return sub, nil
}

// consume subscribes, and copies deliveries to a buffered channel, so that next can
// see how many are waiting. The prefetch limit keeps that channel from filling up.
func (s subscription) consume(queue string) error {
	if err := s.channel.Qos(prefetch, 0, false); err != nil {
		return err
	}
	deliveries, err := s.channel.Consume(queue, "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	go func() {
		defer close(s.deliveries)
		for delivery := range deliveries {
			s.deliveries <- delivery
		}
	}()
	return nil
}

// next waits for a delivery, and returns it with any others that are waiting.
func (s subscription) next(ctx context.Context, closed <-chan struct{}) ([]amqp.Delivery, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-closed:
		return nil, errClosed
	case first, open := <-s.deliveries:
		if !open {
			return nil, s.explain(errCancelled)
		}
		batch := []amqp.Delivery{first}
		for range len(s.deliveries) {
			batch = append(batch, <-s.deliveries)
		}
		return batch, nil
	}
}

// acknowledge acknowledges a batch even if ctx has ended, so that nothing is redelivered after a clean shutdown.
func (s subscription) acknowledge(ctx context.Context, batch []amqp.Delivery) error {
	return s.runWithTimeout(context.WithoutCancel(ctx), func(*session) error {
		const andAllBefore = true
		if err := batch[len(batch)-1].Ack(andAllBefore); err != nil {
			return s.explain(err)
		}
		return nil
	})
}

func (t *Timer) decode(ctx context.Context, batch []amqp.Delivery) []broker.Wakeup {
	var all []broker.Wakeup
	for _, delivery := range batch {
		var wakeups []broker.Wakeup
		if err := json.Unmarshal(delivery.Body, &wakeups); err != nil {
			t.logger.ErrorContext(ctx, "dropping a timer message that cannot be decoded",
				"queue", t.topology.readyQueue(), "bytes", len(delivery.Body), "cause", err)
			continue
		}
		all = append(all, wakeups...)
	}
	return all
}
