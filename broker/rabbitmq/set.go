package rabbitmq

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

const (
	// maxUnconfirmed is how many messages are published before waiting for their confirms.
	maxUnconfirmed = 64
	// fullMessage limits a message's size. Once its wake-ups and their activities add up to this, a new message is started.
	fullMessage = 1024
)

var errUnconfirmed = errors.New("the server did not confirm a message")

// message is a set of wake-ups for the same delay queue. Its body is their JSON array.
type message struct {
	rung    domain.Duration
	wakeups []broker.Wakeup
	weight  int
}

// Set implements broker.Timer. It returns nil once the server has the wake-ups
// on disk, and gives up when ctx ends or the server is silent for 30 s.
func (t *Timer) Set(ctx context.Context, now domain.Time, wakeups []broker.Wakeup) error {
	for messages := range slices.Chunk(pack(now, wakeups), maxUnconfirmed) {
		err := t.withRedeclare(ctx, func() error {
			return t.publishing.use(ctx, func(s *session) error { return t.publish(s, messages) })
		})
		if err != nil {
			return t.server.failed("set timers", err)
		}
	}
	return nil
}

func pack(now domain.Time, wakeups []broker.Wakeup) []*message {
	var messages []*message
	filling := map[domain.Duration]*message{}
	for _, wakeup := range wakeups {
		rung := rungFor(wakeup.At.Sub(now))
		m := filling[rung]
		if m == nil || m.weight >= fullMessage {
			m = &message{rung: rung}
			filling[rung] = m
			messages = append(messages, m)
		}
		m.wakeups = append(m.wakeups, wakeup)
		m.weight += 1 + len(wakeup.Activities)
	}
	return messages
}

func (t *Timer) publish(s *session, messages []*message) error {
	const mandatory = true
	confirms := make([]*amqp.DeferredConfirmation, len(messages))
	for i, m := range messages {
		body, err := json.Marshal(m.wakeups)
		if err != nil {
			return err
		}
		confirms[i], err = s.channel.PublishWithDeferredConfirm(t.topology.exchange(), t.topology.queue(m.rung), mandatory, false,
			amqp.Publishing{ContentType: "application/json", DeliveryMode: amqp.Persistent, Body: body})
		if err != nil {
			return s.explain(err)
		}
	}
	return s.awaitConfirms(confirms)
}

func (s *session) awaitConfirms(confirms []*amqp.DeferredConfirmation) error {
	for _, confirm := range confirms {
		if !confirm.Wait() {
			return s.explain(errUnconfirmed)
		}
	}
	// A message with no route is confirmed too, but only after it has been returned.
	if len(s.returns) > 0 {
		returned := <-s.returns
		return &amqp.Error{Code: int(returned.ReplyCode), Reason: returned.ReplyText + " to " + returned.RoutingKey}
	}
	return nil
}
