package consumer_test

import (
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker/heap"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

func TestMaxRateIsSharedByTheFleetAndHoldsBackNoPaymentOrClose(t *testing.T) {
	s := newShop(t, domain.Second)
	s.send(requests(1, 100)...)
	s.run(consumer.Config{MaxRate: 40, SweepEvery: 10 * time.Millisecond})
	s.eventually("two orders are placed", func() bool { return s.held() >= 2 })
	// Another consumer books the next hour. At most the batch that was booked already gets through.
	_, err := ledger.Of(s.store).Pace(t.Context(), time.Hour)
	s.check(err)
	placed := s.held()

	s.send(payment("1"))
	s.eventually("the payment is applied", func() bool { return s.order("1").Status == domain.OrderPaid })
	s.pass(domain.Minute)
	s.eventually("the unpaid order closes", func() bool { return s.order("2").Status == domain.OrderClosed })
	orders, err := audit.Run(t.Context(), ledger.Of(s.store).DB, domain.Hour, func(v audit.Violation) { t.Error(v) })
	s.check(err)
	if decided := orders.Orders[domain.OrderPaid] + orders.Orders[domain.OrderClosed] + orders.Orders[domain.OrderUnpaid]; decided > placed+2 {
		t.Errorf("%d orders were decided, of which %d before the schedule was full", decided, placed)
	}
}

func TestPaceSavesUpNoIdleTime(t *testing.T) {
	s := newShop(t, domain.Second)
	for _, step := range []struct {
		after domain.Duration
		wait  time.Duration
	}{{0, 0}, {0, 1500 * time.Microsecond}, {1, 2 * time.Millisecond}, {domain.Hour, 0}, {0, 1500 * time.Microsecond}} {
		s.pass(step.after)
		if wait, err := ledger.Of(s.store).Pace(t.Context(), 1500*time.Microsecond); wait != step.wait || err != nil {
			t.Errorf("%+v: waited %v: %v", step, wait, err)
		}
	}
}

func TestIntakeDelayHoldsEachOrderForItsOwnTimeAndNothingElse(t *testing.T) {
	s := newShop(t, domain.Hour)
	began := s.now()
	activity, err := s.store.Activity(t.Context(), "sale")
	s.check(err)
	// The delay does not count as waiting.
	activity.MaxQueueTime = domain.Second
	s.execute(domain.PutActivity{ActivityID: "sale", Settings: activity.Settings})
	s.send(requests(1, 2)...)
	s.pass(4 * domain.Second)
	s.send(requests(3, 4)...)
	s.run(consumer.Config{IntakeDelay: 5 * time.Second, Timer: heap.New()})
	s.send(domain.Cancel{OrderID: "2", ActivityID: "sale", CommandID: "c"})
	s.eventually("the cancel overtakes its order", func() bool {
		_, err := s.store.Order(t.Context(), "2")
		return err == nil
	})
	s.pass(domain.Second)
	s.awaitHeld(1)
	s.pass(4 * domain.Second)
	s.awaitHeld(3)
	for id, after := range map[domain.OrderID]domain.Duration{"1": 5 * domain.Second, "4": 9 * domain.Second} {
		if got := s.order(id).PlacedAt.Sub(began); got != after {
			t.Errorf("order %s was decided after %v, not %v", id, got, after)
		}
	}
}
