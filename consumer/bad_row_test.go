package consumer_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

func TestBadRowHoldsUpOnlyWhatNeedsItAndIsReportedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		table, id, spoil string
		// open is the orders that cannot close. Orders 1 and 2 share a group.
		open []domain.OrderID
	}{
		"missing group":        {"buy_groups", "1", "DELETE FROM buy_groups WHERE group_id = '1'", []domain.OrderID{"1", "2"}},
		"members are no JSON":  {"buy_groups", "1", "UPDATE buy_groups SET members = x'5b' WHERE group_id = '1'", []domain.OrderID{"1", "2"}},
		"members are empty":    {"buy_groups", "1", "UPDATE buy_groups SET members = x'5b5d' WHERE group_id = '1'", []domain.OrderID{"1", "2"}},
		"metadata are no JSON": {"orders", "2", "UPDATE orders SET metadata = '{' WHERE order_id = '2'", []domain.OrderID{"2"}},
		"missing member":       {"orders", "2", "DELETE FROM orders WHERE order_id = '2'", []domain.OrderID{"2"}},
	} {
		t.Run(name, func(t *testing.T) {
			onEachDatabase(t, domain.Second, func(s *shop) {
				s.setTimeouts(domain.Second, 2*domain.Second)
				s.applyAll(append([]domain.Command{requests(1, 1)[0], joining(2)}, requests(3, 20)...)...)
				key := map[string]string{"orders": "order_id", "buy_groups": "group_id"}[c.table]
				s.alter("CREATE TABLE spare AS SELECT * FROM %s WHERE %s = '%s'", c.table, key, c.id)
				s.alter("%s", c.spoil)
				s.run(consumer.Config{Timer: newBrokerTimer(), SweepEvery: time.Second})
				time.Sleep(1200 * time.Millisecond)
				if s.held() != len(c.open) {
					s.Fatalf("%d units are held just after the deadline\n%s", s.held(), s.log.messages())
				}

				time.Sleep(4 * time.Second)
				row := fmt.Sprintf("row %q of table %s", c.id, c.table)
				parked := s.onlyParked()
				if !strings.Contains(parked.Problem, row) || strings.Count(s.log.messages(), "table="+c.table+" id="+c.id) != 1 {
					s.Errorf("the message says %q, and the log: %s", parked.Problem, s.log.messages())
				}
				var violations []audit.Violation
				_, err := audit.Run(s.Context(), ledger.Of(s.store).DB, 0, func(v audit.Violation) { violations = append(violations, v) })
				if s.check(err); len(violations) != 1 || violations[0].Table != c.table || violations[0].ID != c.id {
					s.Errorf("the audit says %v", violations)
				}
				s.expectState(ledger.ParkedFailed)(ledger.Of(s.store).ReplayParked(s.Context(), parked.ID))

				s.alter("DELETE FROM %s WHERE %s = '%s'", c.table, key, c.id)
				s.alter("INSERT INTO %s SELECT * FROM spare", c.table)
				time.Sleep(1500 * time.Millisecond)
				s.expectStatus(domain.OrderClosed, c.open...)
				s.expectState(ledger.ParkedApplied)(ledger.Of(s.store).ReplayParked(s.Context(), parked.ID))
				s.audit()
			})
		})
	}
}

func (s *shop) setTimeouts(pay, group domain.Duration) {
	s.execute(domain.PutActivity{ActivityID: "sale", Settings: domain.Settings{
		StartsAt: 1, EndsAt: s.now().Add(domain.Day), GroupSize: 2, GroupTTL: group, PayTimeout: pay,
		Items: []domain.Item{{ProductID: "tea", Price: new(domain.Money(5))}},
	}})
}

func TestPaymentThatNeedsABadRowIsParkedUnderItsName(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		s.applyAll(requests(1, 2)...)
		s.alter("DELETE FROM buy_groups WHERE group_id = '1'")
		s.applyAll(payment("1"), payment("2"))
		s.expectStatus(domain.OrderPaid, "2")
		if problem := s.onlyParked().Problem; !strings.Contains(problem, `row "1" of table buy_groups is missing`) {
			s.Error(problem)
		}
	})
}

func TestMatchingPassesOverADamagedGroup(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		s.applyAll(requests(1, 2)...)
		s.applyAll(payment("1"), payment("2"))
		s.alter("UPDATE buy_groups SET members = x'5b' WHERE group_id = '1'")
		matching := requests(3, 3)[0].(domain.Place)
		matching.Match = true
		s.applyAll(matching)
		if order := s.order("3"); order.GroupID != "2" {
			s.Errorf("the order is %+v", order)
		}
	})
}

func TestDamagedActivityCostsItsLaneOneTryAndTheLogOneLine(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		const orders = 40
		s.alter("UPDATE activities SET settings = x'7b7d' WHERE activity_id = 'sale'")
		c, before := s.idle(), s.readings.Load()
		for _, batch := range [][]domain.Command{requests(1, orders/2), requests(orders/2+1, orders)} {
			s.check(c.ApplyAll(s.Context(), batch...))
		}
		// ApplyAll reads the clock once for each record's time.
		if transactions := s.readings.Load() - before - orders; transactions > 4 || len(s.parked()) != orders {
			s.Errorf("%d transactions parked %d", transactions, len(s.parked()))
		}
		if text := s.log.messages(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "table=activities id=sale") {
			s.Error(text)
		}
	})
}

func TestExpiresThatFailWithNoRowToNameShareOneMessage(t *testing.T) {
	onEachDatabase(t, domain.Second, func(s *shop) {
		s.applyAll(requests(1, 1)...)
		s.alter("DELETE FROM outbox")
		s.poison("outbox", "destination", "events")
		s.run(consumer.Config{SweepEvery: time.Second, Retries: consumer.NoRetries})
		time.Sleep(5 * time.Second)
		s.onlyParked()
	})
}

func TestNothingIsDecidedOrExpiredOnceTheDatabaseHasLostCommits(t *testing.T) {
	onEachDatabase(t, 2*domain.Second, func(s *shop) {
		s.run(consumer.Config{SweepEvery: time.Second})
		s.send(requests(1, 2)...)
		s.awaitHeld(2)
		s.alter("UPDATE accounted_positions SET next_offset = 1 WHERE lane = 'order'")
		time.Sleep(50 * time.Millisecond) // no restore is quicker
		s.send(payment("1"), requests(3, 3)[0])
		time.Sleep(4 * time.Second)
		s.expectStatus(domain.OrderUnpaid, "1", "2")
		if s.held() != 2 || !strings.Contains(s.log.messages(), "pintuan recover") {
			s.Fatalf("%d units are held, and the log has: %s", s.held(), s.log.messages())
		}
		s.alter("UPDATE accounted_positions SET next_offset = 2 WHERE lane = 'order'")
		time.Sleep(3 * time.Second)
		s.expectStatus(domain.OrderPaid, "1")
		s.expectStatus(domain.OrderClosed, "2")
	})
}
