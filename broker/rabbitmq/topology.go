package rabbitmq

import (
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pintuan-go/pintuan/domain"
)

// The ladder of TTLs. Each rung is twice the one below.
const (
	shortestRung = 25 * domain.Millisecond
	longestRung  = shortestRung << 26
)

// rungFor returns the TTL of a delay's next hop, or zero if it is due.
func rungFor(delay domain.Duration) domain.Duration {
	if delay <= 0 {
		return 0
	}
	rung := shortestRung
	for rung < longestRung && 2*rung-shortestRung < delay {
		rung *= 2
	}
	return rung
}

// rungs returns every TTL, after a zero that stands for the ready queue. That queue must be
// declared first, because RabbitMQ holds a dead letter with no route for three minutes.
func rungs() []domain.Duration {
	all := []domain.Duration{0}
	for rung := shortestRung; rung <= longestRung; rung *= 2 {
		all = append(all, rung)
	}
	return all
}

// Exchange returns the name of a namespace's exchange. Each queue is bound to it under its own name.
func Exchange(namespace string) string { return namespace + "-timer" }

// Queues returns the names of a namespace's queues: the ready queue, then the delay queues, shortest first.
func Queues(namespace string) []string {
	var names []string
	for _, rung := range rungs() {
		names = append(names, topology{namespace}.queue(rung))
	}
	return names
}

// topology names and declares what one namespace has on the server.
type topology struct{ namespace string }

func (t topology) exchange() string   { return Exchange(t.namespace) }
func (t topology) readyQueue() string { return t.exchange() + "-ready" }

// queue returns the name of a rung's queue. The name includes the
// TTL, because a queue cannot be declared again with a different one.
func (t topology) queue(rung domain.Duration) string {
	if rung == 0 {
		return t.readyQueue()
	}
	return fmt.Sprintf("%s-%dms", t.exchange(), int64(rung))
}

func (t topology) arguments(rung domain.Duration) amqp.Table {
	if rung == 0 {
		// By default the 20th redelivery would drop a message.
		return amqp.Table{"x-queue-type": "quorum", "x-delivery-limit": int64(-1)}
	}
	return amqp.Table{
		"x-queue-type":              "quorum",
		"x-message-ttl":             int64(rung),
		"x-dead-letter-exchange":    t.exchange(),
		"x-dead-letter-routing-key": t.readyQueue(),
		"x-dead-letter-strategy":    "at-least-once",
		// Without this the server quietly falls back to at-most-once.
		"x-overflow": "reject-publish",
	}
}

func (t topology) declare(s *session) error {
	const durable = true
	if err := s.channel.ExchangeDeclare(t.exchange(), amqp.ExchangeDirect, durable, false, false, false, nil); err != nil {
		return err
	}
	for _, rung := range rungs() {
		name := t.queue(rung)
		if _, err := s.channel.QueueDeclare(name, durable, false, false, false, t.arguments(rung)); err != nil {
			return err
		}
		if err := s.channel.QueueBind(name, name, t.exchange(), false, nil); err != nil {
			return err
		}
	}
	return nil
}

func (t topology) check(s *session) error {
	if err := s.channel.ExchangeDeclarePassive(t.exchange(), amqp.ExchangeDirect, true, false, false, false, nil); err != nil {
		return err
	}
	for _, name := range Queues(t.namespace) {
		if _, err := s.channel.QueueDeclarePassive(name, true, false, false, false, nil); err != nil {
			return err
		}
	}
	return nil
}

// isMissing reports whether err says that the exchange, a queue or a binding is gone.
func isMissing(err error) bool {
	refusal, ok := errors.AsType[*amqp.Error](err)
	return ok && (refusal.Code == amqp.NotFound || refusal.Code == amqp.NoRoute)
}

// isRefused reports whether err says that the user lacks a permission.
func isRefused(err error) bool {
	refusal, ok := errors.AsType[*amqp.Error](err)
	return ok && refusal.Code == amqp.AccessRefused && refusal.Server
}
