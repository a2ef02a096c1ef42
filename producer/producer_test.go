package producer_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/producer"
)

// notebook is a log that keeps the commands, or fails with err.
type notebook struct {
	commands []domain.Command
	err      error
}

func (n *notebook) Append(_ context.Context, lane broker.Lane, records []broker.Record) error {
	for _, record := range records {
		command, _ := broker.DecodeCommand(lane, record.Value)
		n.commands = append(n.commands, command)
	}
	return n.err
}

type outcomesFunc func([]domain.OnceCommand) ([]domain.Answer, error)

func (f outcomesFunc) Answers(_ context.Context, commands []domain.OnceCommand) ([]domain.Answer, error) {
	return f(commands)
}

func newProducer(t *testing.T, config producer.Config) *producer.Producer {
	p, err := producer.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func request(id string) domain.Place {
	return domain.Place{OrderID: domain.OrderID(id), ActivityID: "a", ProductID: "p", UserID: "u", Quantity: 1}
}

func place(t *testing.T, p *producer.Producer, id string) producer.Ticket {
	ticket, err := p.Place(t.Context(), request(id))
	if err != nil {
		t.Fatal(err)
	}
	return ticket
}

func failure(_ producer.Ticket, err error) error { return err }

func TestInvalidCommandIsNeverQueued(t *testing.T) {
	log := &notebook{}
	p, ctx := newProducer(t, producer.Config{Log: log}), t.Context()
	for field, err := range map[string]error{
		"orderId":    failure(p.Place(ctx, request("line\nbreak"))),
		"amount":     failure(p.Pay(ctx, domain.Pay{PaymentID: "p", OrderID: "o", ActivityID: "a", Amount: -1})),
		"activityId": failure(p.Cancel(ctx, domain.Cancel{OrderID: "o"})),
	} {
		if invalid, is := errors.AsType[*domain.InvalidError](err); !is || invalid.Field != field {
			t.Errorf("got %v, want a fault of %s", err, field)
		}
	}
	if len(log.commands) > 0 {
		t.Errorf("queued %+v", log.commands)
	}
}

func TestFailureOfTheLogReachesTheCaller(t *testing.T) {
	p := newProducer(t, producer.Config{Log: &notebook{err: broker.ErrNotQueued}})
	if _, err := p.Place(t.Context(), request("o")); !errors.Is(err, broker.ErrNotQueued) {
		t.Errorf("got %v", err)
	}
}

func TestCancelKeepsItsIDOrGetsANewOne(t *testing.T) {
	log := &notebook{}
	p := newProducer(t, producer.Config{Log: log})
	for _, id := range []domain.CommandID{"mine", "", ""} {
		if _, err := p.Cancel(t.Context(), domain.Cancel{OrderID: "o", ActivityID: "a", CommandID: id}); err != nil {
			t.Fatal(err)
		}
	}
	if log.commands[0].(domain.Cancel).CommandID != "mine" || log.commands[1] == log.commands[2] {
		t.Errorf("queued %+v", log.commands)
	}
}

func TestWaitersShareQueriesRideOutFailuresAndGetTheirOwnAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queries atomic.Int64
		p := newProducer(t, producer.Config{Log: &notebook{}, Outcomes: outcomesFunc(func(commands []domain.OnceCommand) ([]domain.Answer, error) {
			query, answers := queries.Add(1), make([]domain.Answer, len(commands))
			if query == 1 {
				return nil, errors.New("the database is down")
			}
			for i, command := range commands {
				answers[i] = domain.Answer{Decided: query > 2, Order: &domain.Order{Place: command.(domain.Place)}}
			}
			return answers, nil
		})})
		var waiting sync.WaitGroup
		for i := range 100 {
			ticket := place(t, p, fmt.Sprint(i))
			waiting.Go(func() {
				if answer, err := ticket.Wait(t.Context()); err != nil || !answer.Decided || !reflect.DeepEqual(answer.Order.Place, request(fmt.Sprint(i))) {
					t.Errorf("request %d: got %+v, %v", i, answer, err)
				}
			})
		}
		waiting.Wait()
		time.Sleep(time.Minute)
		if queries.Load() != 3 {
			t.Errorf("made %d queries, want 3", queries.Load())
		}
	})
}

// The bubble fails if the poller outlives its last waiter.
func TestWaitEndsWithItsContextAndCanBeRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		decidedAt := time.Now().Add(3 * time.Second)
		ticket := place(t, newProducer(t, producer.Config{Log: &notebook{}, Outcomes: outcomesFunc(func([]domain.OnceCommand) ([]domain.Answer, error) {
			return []domain.Answer{{Decided: time.Now().After(decidedAt)}}, nil
		})}), "o")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := ticket.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		time.Sleep(time.Second)
		if answer, err := ticket.Wait(t.Context()); err != nil || !answer.Decided {
			t.Errorf("got %+v, %v", answer, err)
		}
		time.Sleep(time.Second)
	})
}

func TestMissingPartsOfTheConfigAreNamed(t *testing.T) {
	if _, err := producer.New(producer.Config{}); err == nil {
		t.Error("made a producer with no log")
	}
	ticket := place(t, newProducer(t, producer.Config{Log: &notebook{}}), "o")
	if _, err := ticket.Wait(t.Context()); !errors.Is(err, producer.ErrCannotWait) {
		t.Errorf("got %v", err)
	}
}
