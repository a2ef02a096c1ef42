package consumer_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

func (s *shop) onlyParked() *ledger.Parked {
	s.Helper()
	parked := s.parked()
	if len(parked) != 1 {
		s.Fatalf("%d messages are parked, not one\n%s", len(parked), s.log.messages())
	}
	return parked[0]
}

func (s *shop) expectState(want ledger.ParkedState) func(*ledger.Parked, error) {
	return func(message *ledger.Parked, err error) {
		s.Helper()
		if s.check(err); message.State != want {
			s.Fatalf("the message is %s, not %s: %s", message.State, want, message.Problem)
		}
	}
}

// joining is the request for an order in the group of the one before.
func joining(order int) domain.Command {
	place := requests(order, order)[0].(domain.Place)
	place.GroupID = domain.GroupID(fmt.Sprint(order - 1))
	return place
}

func TestOneFailingCommandIsIsolatedAndTheRestKeepTheirOrder(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		const batch, stock = 2000, 1899
		s.execute(domain.AdjustStock{ProductID: "tea", AdjustmentID: "less", Delta: stock - openingStock})
		s.poison("orders", "order_id", "1234")
		commands := requests(1, batch)
		for order := 2; order <= 1900; order += 2 {
			commands[order-1] = joining(order)
		}
		before := s.readings.Load()
		s.applyAll(commands...)
		// ApplyAll reads the clock once for each record's time.
		if transactions := s.readings.Load() - before - batch; transactions < 2 || transactions > 50 {
			s.Errorf("it took %d transactions", transactions)
		}
		if parked := s.onlyParked(); !strings.Contains(string(parked.Record.Value), `"orderId":"1234"`) || !strings.Contains(parked.Problem, "poison") {
			s.Errorf("parked %s: %s", parked.Record.Value, parked.Problem)
		}
		// Had any join come ahead of its leader, there would be stock for order 1901.
		s.expectStatus(domain.OrderUnpaid, "1", "1233", "1235", "1900")
		s.expectStatus(domain.OrderRejected, "1901", "2000")
		s.awaitHeld(stock)
		s.audit()
	})
}

func TestRetriesComeAfterTwoFourAndEightSecondsAndThenAnOperatorReplays(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		cure := s.poison("orders", "order_id", "1")
		s.applyAll(requests(1, 1)...)
		s.run(consumer.Config{})
		time.Sleep(100 * time.Millisecond)
		for retries, pause := range []time.Duration{2 * time.Second, 4 * time.Second, 8 * time.Second} {
			time.Sleep(pause - 200*time.Millisecond)
			if parked := s.onlyParked(); parked.Retries != retries || parked.State != ledger.ParkedWaiting {
				s.Fatalf("just before retry %d it is %+v", retries+1, parked)
			}
			time.Sleep(200 * time.Millisecond)
			if parked := s.onlyParked(); parked.Retries != retries+1 {
				s.Fatalf("just after retry %d it is %+v", retries+1, parked)
			}
		}
		failed := s.onlyParked()
		if failed.State != ledger.ParkedFailed || failed.RetryAt != 0 {
			s.Fatalf("at last it is %+v", failed)
		}
		s.expectState(ledger.ParkedFailed)(ledger.Of(s.store).ReplayParked(s.Context(), failed.ID))
		cure()
		s.expectState(ledger.ParkedApplied)(ledger.Of(s.store).ReplayParked(s.Context(), failed.ID))
		s.expectState(ledger.ParkedApplied)(ledger.Of(s.store).DiscardParked(s.Context(), failed.ID))
		s.expectStatus(domain.OrderUnpaid, "1")
		s.eventually("the order is announced", func() bool { return s.log.events.Load() == 1 })
	})
}

func TestTwoConsumersRetryAMessageOnce(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		cure := s.poison("orders", "order_id", "1")
		s.applyAll(requests(1, 1)...)
		race := func(after time.Duration) {
			time.Sleep(after)
			var consumers sync.WaitGroup
			for range 6 {
				consumers.Go(func() {
					if _, err := ledger.Of(s.store).RetryParked(s.Context(), consumer.DefaultRetries); err != nil {
						s.Error(err)
					}
				})
			}
			consumers.Wait()
		}
		if race(2 * time.Second); s.onlyParked().Retries != 1 {
			s.Errorf("one failure counts as %d", s.onlyParked().Retries)
		}
		cure()
		if race(4 * time.Second); len(s.parked()) > 0 || s.held() != 1 {
			s.Errorf("%d are parked and %d held", len(s.parked()), s.held())
		}
	})
}

func TestDiscardingGivesAnOutcomeThatAReplayOfTheLogKeeps(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		s.applyAll(requests(1, 2)...)
		s.alter("CREATE TABLE spare AS SELECT * FROM activities")
		s.alter("UPDATE activities SET settings = substr(settings, 2) WHERE activity_id = 'sale'")
		commands := []domain.Command{payment("1"), domain.Cancel{OrderID: "2", ActivityID: "sale", CommandID: "c"}, requests(3, 3)[0]}
		s.send(commands...)
		stop := s.run(consumer.Config{Retries: consumer.NoRetries})
		s.eventually("all three are parked", func() bool { return len(s.parked()) == 3 })
		stop()
		if _, err := ledger.Of(s.store).DiscardParked(s.Context(), s.parked()[0].ID); !errors.Is(err, sqldb.ErrPoison) || len(s.parked()) != 3 {
			s.Fatalf("discarding with the row still damaged gave %v", err)
		}
		s.alter("UPDATE activities SET settings = (SELECT settings FROM spare WHERE activity_id = 'sale') WHERE activity_id = 'sale'")
		for _, message := range s.parked() {
			s.expectState(ledger.ParkedDiscarded)(ledger.Of(s.store).DiscardParked(s.Context(), message.ID))
			s.expectState(ledger.ParkedDiscarded)(ledger.Of(s.store).ReplayParked(s.Context(), message.ID))
		}
		s.run(consumer.Config{Group: "replay"})
		s.awaitCaughtUp("replay")

		s.expectStatus(domain.OrderUnpaid, "1", "2")
		if refunds := s.order("1").Refunds; len(refunds) != 1 || refunds[0].Amount != 5 || refunds[0].Reason != domain.Discarded || refunds[0].Status != domain.RefundDue {
			s.Errorf("the refunds are %+v", refunds)
		}
		for _, command := range commands[1:] {
			if result, err := s.store.Execute(s.Context(), command); err != nil || result.Verdict != domain.Refused || result.Reason != domain.Discarded {
				s.Errorf("%T is %+v, %v", command, result, err)
			}
		}
		s.expectStatus(domain.OrderRejected, "3")
		s.eventually("two placings, the refund, the rejection and the refusal are announced", func() bool { return s.log.events.Load() == 5 })
		s.audit()
	})
}

func (s *shop) awaitCaughtUp(group string) {
	s.Helper()
	for _, lane := range []broker.Lane{broker.OrderLane, broker.ControlLane} {
		s.eventually("the lane is read to its end", func() bool {
			backlog, err := s.log.Backlog(s.Context(), lane, group)
			return err == nil && backlog.Records == 0
		})
	}
}

func TestExpirySkipsAnOrderWithAParkedPaymentAndItsGroupUntilItIsSettled(t *testing.T) {
	for _, discard := range []bool{false, true} {
		onEachDatabase(t, domain.Second, func(s *shop) {
			s.execute(domain.PutActivity{ActivityID: "sale", Settings: domain.Settings{
				StartsAt: 1, EndsAt: s.now().Add(domain.Day), GroupSize: 2, GroupTTL: 2 * domain.Second, PayTimeout: domain.Second,
				Items: []domain.Item{{ProductID: "tea", Price: new(domain.Money(5))}},
			}})
			cure := s.poison("payments", "payment_id", "2")
			s.applyAll(requests(1, 1)[0], joining(2), requests(3, 3)[0])
			s.send(payment("1"), payment("2"))
			config := timerAlone(newBrokerTimer())
			config.Retries = consumer.NoRetries
			s.run(config)
			time.Sleep(4 * time.Second)
			s.expectStatus(domain.OrderPaid, "1")
			s.expectStatus(domain.OrderUnpaid, "2")
			s.expectStatus(domain.OrderClosed, "3")
			s.audit()

			cure()
			settle, want := ledger.Of(s.store).ReplayParked, domain.OrderConfirmed
			if discard {
				settle, want = ledger.Of(s.store).DiscardParked, domain.OrderClosed
			}
			_, err := settle(s.Context(), s.onlyParked().ID)
			s.check(err)
			time.Sleep(time.Second)
			s.expectStatus(want, "1", "2")
			s.audit()
		})
	}
}

func TestFailureOfTheDatabaseIsNeverParked(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		s.alter("ALTER TABLE products RENAME TO away")
		s.send(requests(1, 3)...)
		s.run(consumer.Config{})
		time.Sleep(20 * time.Second)
		if !strings.Contains(s.log.messages(), "what=batch") || len(s.parked()) > 0 {
			s.Fatalf("%d are parked\n%s", len(s.parked()), s.log.messages())
		}
		s.alter("ALTER TABLE away RENAME TO products")
		s.awaitHeld(3)
	})
}
