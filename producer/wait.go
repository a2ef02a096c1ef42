package producer

import (
	"context"
	"errors"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// Outcomes looks up the results of commands. *store.Store implements it.
type Outcomes interface {
	// Answers returns one answer for each command, in order.
	Answers(ctx context.Context, commands []domain.OnceCommand) ([]domain.Answer, error)
}

// ErrCannotWait is returned by Wait when the producer has no Config.Outcomes.
var ErrCannotWait = errors.New("producer: set Config.Outcomes to wait for an outcome")

// Ticket refers to a command that is durable in the log. If it came with ErrUnknown, the command may or may not be there.
type Ticket struct {
	command domain.OnceCommand
	waiters *waiters
}

// Command is the command as it was sent, with any id that the producer made.
func (t Ticket) Command() domain.OnceCommand { return t.command }

// Wait returns the answer once the command is decided. Otherwise it returns ctx's error or
// ErrClosed, and the command stays queued. Concurrent calls share their database queries.
func (t Ticket) Wait(ctx context.Context) (domain.Answer, error) {
	if t.waiters == nil || t.waiters.outcomes == nil {
		return domain.Answer{}, ErrCannotWait
	}
	w := &waiter{command: t.command, since: time.Now(), answer: make(chan domain.Answer, 1)}
	t.waiters.add(w)
	defer t.waiters.remove(w)
	select {
	case answer := <-w.answer:
		return answer, nil
	case <-t.waiters.closed:
		return domain.Answer{}, ErrClosed
	case <-ctx.Done():
		return domain.Answer{}, ctx.Err()
	}
}

// Offer answers at once those who wait for an order that decided knows. A process that also runs
// a consumer can call it from consumer.Config.Observe with each batch, which spares the database their polls.
func (p *Producer) Offer(ctx context.Context, decided Outcomes) {
	_ = p.waiters[broker.OrderLane].answerFrom(ctx, decided, 1) // a poll finds whatever this misses
}
