//go:build e2e

package consumer_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/stacktest"
	"github.com/pintuan-go/pintuan/store"
)

func init() { databases = map[string]func(*testing.T) database{"mysql": mysqlDatabase} }

// mysqlDatabase refuses with a constraint, since a trigger needs SUPER on a server with a binary log.
func mysqlDatabase(t *testing.T) database {
	url := stacktest.Database(t)
	config, err := stacktest.DriverConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	return database{
		config: store.Config{URL: url}, driver: "mysql", dsn: config.FormatDSN(),
		refuse: "ALTER TABLE %[1]s ADD CONSTRAINT poison_%[1]s CHECK (%s <> '%s')",
		accept: "ALTER TABLE %[1]s DROP CHECK poison_%[1]s",
	}
}

func TestVictimOfADeadlockIsNotParked(t *testing.T) {
	s := (&shop{T: t, database: mysqlDatabase(t)}).open(domain.Hour)
	s.alter("CREATE TABLE ballast (n INT)")
	other, err := s.connect().BeginTx(t.Context(), nil)
	s.check(err)
	defer other.Rollback() //nolint:errcheck // it has committed, unless the test failed
	exec := func(statement string) {
		_, err := other.ExecContext(t.Context(), statement)
		s.check(err)
	}
	// InnoDB rolls back the transaction that has written less.
	exec("INSERT INTO ballast WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 500) SELECT n FROM up")
	exec("UPDATE products SET held = held WHERE product_id = 'tea'")
	applied, observer := make(chan error, 1), s.connect()
	go func() { applied <- s.idle().ApplyAll(t.Context(), requests(1, 1)...) }()
	s.eventually("the batch holds the activity and waits for the product", func() bool {
		var waiting int
		s.check(observer.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM information_schema.processlist "+
			"WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%products%FOR UPDATE%'").Scan(&waiting))
		return waiting > 0
	})
	began := time.Now()
	exec("UPDATE activities SET activity_id = activity_id WHERE activity_id = 'sale'")
	s.check(other.Commit())
	s.check(<-applied)
	if time.Since(began) > 4*time.Second || len(s.parked()) > 0 || s.held() != 1 {
		t.Errorf("after %v, %d are parked and %d held", time.Since(began), len(s.parked()), s.held())
	}
}

func TestLockedRowHoldsUpOnlyItsOwnActivity(t *testing.T) {
	for row, lock := range map[string]string{
		`row "1" of table orders`:        "UPDATE orders SET quantity = 7 WHERE order_id = '1'",
		`row "sale" of table activities`: "UPDATE activities SET ends_at = 7 WHERE activity_id = 'sale'",
	} {
		t.Run(row, func(t *testing.T) {
			t.Parallel()
			s := (&shop{T: t, database: mysqlDatabase(t)}).open(domain.Hour)
			s.execute(domain.AdjustStock{ProductID: "cup", AdjustmentID: "first", Delta: 5})
			s.execute(domain.PutActivity{ActivityID: "other", Settings: domain.Settings{
				StartsAt: 1, EndsAt: s.now().Add(domain.Day), GroupSize: 2, GroupTTL: domain.Day, PayTimeout: 2 * domain.Hour,
				Items: []domain.Item{{ProductID: "cup", Price: new(domain.Money(5))}},
			}})
			s.applyAll(requests(1, 1)[0], domain.Place{OrderID: "c", ActivityID: "other", ProductID: "cup", UserID: "u", Quantity: 1})
			s.pass(domain.Minute)
			s.applyAll(requests(2, 2)...)
			s.pass(domain.Hour - domain.Minute)
			other, err := s.connect().BeginTx(t.Context(), nil)
			s.check(err)
			defer other.Rollback() //nolint:errcheck // it has ended, unless the test failed
			_, err = other.ExecContext(t.Context(), lock)
			s.check(err)

			elsewhere := domain.Pay{PaymentID: "c", OrderID: "c", ActivityID: "other", Amount: 5}
			// A payment that names the other activity must not take the wait there.
			astray := payment("2")
			astray.ActivityID = "other"
			s.send(domain.Expire{ActivityID: "sale", AsOf: s.now()}, astray, elsewhere)
			s.run(consumer.Config{SweepEvery: 100 * time.Millisecond})
			s.eventually("the other activity's payment is applied", func() bool { return s.order("c").Status == domain.OrderPaid })
			s.eventually("the row is named", func() bool {
				return slices.ContainsFunc(s.parked(), func(p *ledger.Parked) bool { return strings.Contains(p.Problem, row+" is locked") })
			})
			if parked := s.parked(); len(parked) != 2 || strings.Count(s.log.messages(), "wait for a lock") != 1 {
				t.Errorf("%d messages wait, and the log has: %s", len(parked), s.log.messages())
			}
			var violations []string
			_, err = audit.Run(t.Context(), ledger.Of(s.store).DB, domain.Minute, func(v audit.Violation) { violations = append(violations, v.String()) })
			if s.check(err); len(violations) != 1 || !strings.Contains(violations[0], row) {
				t.Errorf("the audit says %q", violations)
			}

			s.pass(domain.Minute)
			s.check(other.Rollback())
			s.eventually("the order has timed out", func() bool { return s.order("1").Status == domain.OrderClosed })
			s.eventually("the payment that waited is applied", func() bool { return s.order("2").Status == domain.OrderPaid })
			s.eventually("no message is left", func() bool {
				left, err := ledger.Of(s.store).ParkedMessages(t.Context(), "", store.Paging{})
				return err == nil && len(left.Items) == 0
			})
			s.audit()
		})
	}
}

func TestCommandsThatWaitInAnotherConsumersPartitionBlockNoneHere(t *testing.T) {
	t.Parallel()
	s := (&shop{T: t, database: mysqlDatabase(t)}).open(domain.Hour)
	s.applyAll(requests(1, 2)...)
	other, err := s.connect().BeginTx(t.Context(), nil)
	s.check(err)
	defer other.Rollback() //nolint:errcheck // the test has ended
	_, err = other.ExecContext(t.Context(), "UPDATE orders SET quantity = 7 WHERE order_id = '1'")
	s.check(err)
	lane, record, err := broker.EncodeCommand(payment("1"))
	s.check(err)
	record.Position.Partition = 7
	waiting := ledger.ParkedFor(lane, record, sqldb.ErrLocked)
	waiting.WaitsFor = ledger.WaitForLock
	_, err = ledger.Of(s.store).Park(t.Context(), []*ledger.Parked{waiting}, consumer.DefaultRetries)
	s.check(err)

	s.run(consumer.Config{})
	s.eventually("the row is named", func() bool { return strings.Contains(s.log.messages(), "wait for a lock") })
	s.send(payment("2"))
	s.eventually("this partition's payment is applied", func() bool { return s.order("2").Status == domain.OrderPaid })
}

func TestFloodBehindALockKeepsItsOrderAcrossTwoConsumers(t *testing.T) {
	t.Parallel()
	const orders, stock = 600, 450
	s := (&shop{T: t, database: mysqlDatabase(t)}).open(domain.Hour)
	s.execute(domain.AdjustStock{ProductID: "tea", AdjustmentID: "less", Delta: stock - openingStock})
	other, err := s.connect().BeginTx(t.Context(), nil)
	s.check(err)
	defer other.Rollback() //nolint:errcheck // it has ended, unless the test failed
	_, err = other.ExecContext(t.Context(), "UPDATE products SET sold = 7")
	s.check(err)
	s.send(requests(1, orders)...)
	stop := s.run(consumer.Config{MaxBatch: 100})
	s.awaitCaughtUp(consumer.DefaultGroup)
	stop()

	s.check(other.Rollback())
	s.run(consumer.Config{MaxBatch: 70})
	s.run(consumer.Config{MaxBatch: 100})
	s.eventually("no message is left", func() bool {
		left, err := ledger.Of(s.store).ParkedMessages(t.Context(), "", store.Paging{})
		return err == nil && len(left.Items) == 0
	})
	s.expectStatus(domain.OrderUnpaid, "1", "450")
	s.expectStatus(domain.OrderRejected, "451", "600")
	s.audit()
}

func TestCommandThatAlwaysCollidesIsParked(t *testing.T) {
	t.Parallel()
	s := (&shop{T: t, database: mysqlDatabase(t)}).open(domain.Hour)
	s.applyAll(requests(1, 1)...)
	// The order would open a group under an id that is taken.
	s.alter("UPDATE buy_groups SET group_id = '3'")
	s.applyAll(requests(2, 4)...)
	s.expectStatus(domain.OrderUnpaid, "2", "4")
	if parked := s.onlyParked(); parked.PlacesOrder != "3" || !strings.Contains(parked.Problem, "Duplicate entry '3' for key 'buy_groups.PRIMARY'") {
		t.Errorf("parked %+v", parked)
	}
}
