package rocketmq

import (
	"context"

	"github.com/pintuan-go/pintuan/broker"
)

// Receive implements broker.Timer. A message that cannot be decoded is logged and dropped.
func (t *Timer) Receive(ctx context.Context, fire func(context.Context, []broker.Wakeup) error) error {
	if err := t.receive(ctx, fire); ctx.Err() == nil {
		return err
	}
	return nil
}

func (t *Timer) receive(ctx context.Context, fire func(context.Context, []broker.Wakeup) error) error {
	s, err := t.join(ctx)
	if err != nil {
		return t.servers.failed("subscribe to "+t.topic, err)
	}
	defer t.leave(s)
	for err == nil && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-s.ended:
			err = t.servers.failed("receive from "+t.topic, s.cause)
		case first := <-s.deliveries:
			err = deliver(ctx, s.gather(first), fire)
		}
	}
	return err
}

// gather returns first and the other deliveries that are waiting.
// There are at most 20, one for each of the consumer's goroutines.
func (s *subscription) gather(first delivery) []delivery {
	batch := []delivery{first}
	for {
		select {
		case next := <-s.deliveries:
			batch = append(batch, next)
		default:
			return batch
		}
	}
}

func deliver(ctx context.Context, batch []delivery, fire func(context.Context, []broker.Wakeup) error) error {
	var wakeups []broker.Wakeup
	for _, d := range batch {
		wakeups = append(wakeups, d.wakeups...)
	}
	err := fire(ctx, wakeups)
	for _, d := range batch {
		d.taken <- err == nil
	}
	return err
}
