package consumer_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/heap"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

const brief = 100 * domain.Millisecond

func timerAlone(timer broker.Timer) consumer.Config {
	return consumer.Config{Timer: timer, SweepEvery: consumer.NoSweep}
}

func TestWakeupThatIsEarlyByTheDatabaseClockIsSetAgain(t *testing.T) {
	s, timer := newShop(t, brief), newBrokerTimer()
	s.run(timerAlone(timer))
	s.send(requests(1, 1)...)
	s.eventually("the wake-up has come three times", func() bool { return timer.fired.Load() >= 3 })
	if s.held() != 1 {
		t.Fatal("the order closed early")
	}
	s.pass(brief)
	s.awaitHeld(0)
}

func TestTimerInMemoryIsRebuiltFromTheRowsAtStart(t *testing.T) {
	s := newShop(t, brief)
	stop := s.run(timerAlone(heap.New()))
	s.send(requests(1, 1)...)
	s.awaitHeld(1)
	stop()
	s.pass(brief / 2)
	stop = s.run(timerAlone(heap.New()))
	s.send(requests(2, 2)...)
	s.awaitHeld(2)
	stop()

	s.pass(brief / 2) // Order 1 is now overdue, and order 2 not yet.
	s.run(timerAlone(heap.New()))
	s.awaitHeld(1)
	s.pass(brief / 2)
	s.awaitHeld(0)
}

func TestSweepAloneClosesWhatIsOverdueAndNothingElse(t *testing.T) {
	s := newShop(t, domain.Hour)
	s.run(consumer.Config{SweepEvery: 10 * time.Millisecond})
	s.send(requests(1, 1)...)
	s.awaitHeld(1)
	s.pass(domain.Millisecond)
	s.send(requests(2, 2)...)
	s.awaitHeld(2)
	s.pass(domain.Hour - domain.Millisecond)
	s.awaitHeld(1)
	if first, second := s.order("1"), s.order("2"); first.Reason != domain.PayTimeout || second.Status != domain.OrderUnpaid {
		t.Errorf("the orders are %+v and %+v", first, second)
	}
}

func TestTimerOutageStopsNeitherOrdersNorEventsAndLosesNoWakeup(t *testing.T) {
	s, timer := newShop(t, brief), newBrokerTimer()
	timer.down.Store(true)
	s.run(timerAlone(timer))
	s.send(requests(1, 1)...)
	s.eventually("setting the timer has failed", func() bool { return strings.Contains(s.log.messages(), "timer relay") })
	s.send(requests(2, 3)...)
	s.eventually("three orders are announced", func() bool { return s.log.events.Load() == 3 })
	s.pass(brief)
	timer.down.Store(false)
	s.awaitHeld(0)
}

func TestEventOutageStopsNeitherOrdersNorTimeoutsAndLosesNoEvent(t *testing.T) {
	s := newShop(t, brief)
	s.log.eventsDown.Store(true)
	s.run(timerAlone(newBrokerTimer()))
	s.send(requests(1, 3)...)
	s.awaitHeld(3)
	s.pass(brief)
	s.awaitHeld(0)
	s.log.eventsDown.Store(false)
	s.eventually("three placings, closings and failed groups are announced", func() bool { return s.log.events.Load() == 9 })
}

func TestExpiryLargerThanATransactionFinishesBetweenThePaymentsAroundIt(t *testing.T) {
	const orders = 5100
	s := newShop(t, domain.Hour)
	config := timerAlone(newBrokerTimer())
	stop := s.run(config)
	s.send(requests(1, orders)...)
	s.awaitHeld(orders)
	stop()
	s.pass(domain.Hour)
	s.send(payment("998"), domain.Expire{ActivityID: "sale", AsOf: s.now()}, payment("999"))
	s.run(config)
	s.eventually("the last payment is recorded", func() bool { return len(s.order("999").Payments) == 1 })
	if ahead, behind := s.order("998"), s.order("999"); s.held() != 1 || ahead.Status != domain.OrderPaid || len(behind.Refunds) != 1 {
		t.Errorf("%d units are held, and the orders are %+v and %+v", s.held(), ahead, behind)
	}
	s.audit()
}

func TestStopAnnouncesAllThatWasDecidedAndARestartDoesTheRest(t *testing.T) {
	const orders = 1500
	s := newShop(t, domain.Hour)
	s.send(requests(1, orders)...)
	s.log.eventsDown.Store(true)
	stop := s.run(consumer.Config{MaxBatch: 10})
	s.eventually("events are held up", func() bool { return strings.Contains(s.log.messages(), "event relay") })
	stop()
	// An append that the stop cut short is repeated, so there may be more events than orders.
	if events := s.log.events.Load(); events == 0 || events < int64(s.held()) {
		t.Errorf("announced %d of %d orders", events, s.held())
	}
	s.run(consumer.Config{})
	s.awaitHeld(orders)
	s.audit()
}

func TestUndecodableRecordIsParkedOnceThoughTheLogIsReplayed(t *testing.T) {
	s := newShop(t, domain.Hour)
	s.sendRaw(broker.OrderLane, "\xff garbage")
	for i, group := range []string{"first", "replay"} {
		s.send(requests(i, i)...)
		stop := s.run(consumer.Config{Group: group})
		s.awaitHeld(i + 1)
		stop()
	}
	if parked := s.parked(); len(parked) != 1 || string(parked[0].Record.Value) != "\xff garbage" {
		t.Errorf("parked %+v", parked)
	}
}

func TestRecordOfANewerWireVersionHoldsUpOnlyItsOwnOrder(t *testing.T) {
	onEachDatabase(t, domain.Second, func(s *shop) {
		s.applyAll(requests(1, 3)...)
		s.sendRaw(broker.ControlLane, `{"pintuanWire":3,"pay":{"orderId":"1","amount":{"fen":5}}}`)
		s.send(payment("2"))
		s.run(timerAlone(newBrokerTimer()))
		time.Sleep(12 * time.Second)
		s.expectStatus(domain.OrderUnpaid, "1")
		s.expectStatus(domain.OrderPaid, "2")
		s.expectStatus(domain.OrderClosed, "3")
		parked := s.onlyParked()
		if parked.State != ledger.ParkedFailed || !strings.Contains(parked.Problem, "newer wire version") || strings.Count(s.log.messages(), "newer wire") != 1 {
			s.Fatalf("parked %+v\n%s", parked, s.log.messages())
		}

		// This stands in for a consumer that can read the record.
		_, readable, err := broker.EncodeCommand(payment("1"))
		s.check(err)
		s.alter("UPDATE parked_messages SET record_value = x'%x'", readable.Value)
		time.Sleep(11 * time.Second)
		s.expectStatus(domain.OrderPaid, "1")
		s.audit()
	})
}

func TestConfigThatCannotWorkIsRefused(t *testing.T) {
	s := newShop(t, domain.Hour)
	for want, config := range map[string]consumer.Config{
		"Config.Log":      {Store: s.store},
		"Config.MaxBatch": {Store: s.store, Log: s.log, MaxBatch: -1},
		"sweep off":       {Store: s.store, Log: s.log, SweepEvery: consumer.NoSweep},
	} {
		if _, err := consumer.New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}
