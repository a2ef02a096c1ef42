package rabbitmq

import (
	"context"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pintuan-go/pintuan/broker"
)

// Examine implements broker.Examiner. The queues must exist: see Check. It does not check bindings,
// which AMQP cannot list, or the read permission, which cannot be tested without taking a message.
func (t *Timer) Examine(ctx context.Context) []broker.Finding {
	if t.Check(ctx) != nil {
		return nil
	}
	arguments := broker.Finding{
		Grade: broker.Failed, Check: "queue arguments", Found: "durable quorum queues, with their TTLs and dead-lettering",
		Mend: "Delete the queue that is named, and run pintuan migrate. The sweep closes what it held.",
	}
	err := t.declaring.use(ctx, t.topology.compare)
	if isRefused(err) {
		arguments.Grade, arguments.Mend = broker.Warned, "They were not checked. To compare them, run this as the user who runs pintuan migrate."
	}
	return []broker.Finding{arguments.UnlessNil(err), broker.Finding{
		Grade: broker.Failed, Check: "publishing", Found: "allowed and confirmed",
		Mend: "Give this user write permission on " + t.topology.exchange() + ", and see rabbitmq-diagnostics alarms.",
	}.UnlessNil(t.publishing.use(ctx, t.publishUnroutable))}
}

// compare declares the existing queues again. That changes nothing, and fails if their arguments differ.
func (t topology) compare(s *session) error {
	for _, rung := range rungs() {
		if _, err := s.channel.QueueDeclare(t.queue(rung), true, false, false, false, t.arguments(rung)); err != nil {
			return err
		}
	}
	return nil
}

// publishUnroutable publishes with a routing key that no queue is bound to, so the server confirms the message and drops it.
func (t *Timer) publishUnroutable(s *session) error {
	confirm, err := s.channel.PublishWithDeferredConfirm(t.topology.exchange(), t.topology.exchange()+"-nowhere", false, false, amqp.Publishing{})
	if err != nil {
		return s.explain(err)
	}
	return s.awaitConfirms([]*amqp.DeferredConfirmation{confirm})
}
