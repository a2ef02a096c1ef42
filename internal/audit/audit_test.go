package audit_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/pack"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// healthySale leaves an order and a group in every status. Each is named for it.
const healthySale = `stock delta=20
activity items=tea:100:10 perUserLimit=2
batch place orderId=failed; pay orderId=failed; place orderId=timedout
advance 1h
expire
batch place orderId=formed; place orderId=confirmed groupId=formed; pay orderId=formed; pay orderId=confirmed
batch place orderId=open userId=ann; place orderId=unpaid userId=bo groupId=open; pay orderId=open
batch place orderId=rejected quantity=3; pay orderId=timedout; pay orderId=unknown`

// corruption is SQL, and the start of the violation that it must cause. Each check of the audit has one.
type corruption struct{ sql, want string }

var corruptions = []corruption{
	{"UPDATE orders SET reason = '' WHERE order_id = 'rejected'", `P1: order "rejected": is rejected with the reason`},
	{"UPDATE orders SET reason = 'cancelled' WHERE order_id = 'unpaid'", `P1: order "unpaid": is unpaid with the reason`},
	{"UPDATE orders SET amount = 1 WHERE order_id = 'unpaid'", `P4: order "unpaid": has the amount 1`},
	{"DELETE FROM payments WHERE order_id = 'open'", `P4: order "open": is paid and has 0 accepted`},
	{"UPDATE payments SET accepted = NULL WHERE order_id = 'failed'", `P4: order "failed": is closed and has 0 accepted`},
	{"UPDATE payments SET accepted = 1 WHERE order_id = 'timedout'", `P4: order "timedout": is closed and has 1 accepted`},
	{"UPDATE orders SET due_at = 0 WHERE order_id = 'unpaid'", `P5: order "unpaid": is not scheduled`},
	{"UPDATE orders SET due_at = due_at + 1 WHERE order_id = 'unpaid'", `P5: order "unpaid": is not scheduled`},
	{"UPDATE orders SET due_at = -due_at - 1 WHERE order_id = 'unpaid'", `P5: order "unpaid": is not scheduled`},
	{"UPDATE orders SET pay_by = 1, due_at = 1 WHERE order_id = 'unpaid'", `P5: order "unpaid": has been overdue`},
	{"UPDATE orders SET pay_by = 1, due_at = -1 WHERE order_id = 'unpaid'", `P5: order "unpaid": has been overdue`},
	{"UPDATE orders SET closed_at = pay_by - 1 WHERE order_id = 'timedout'", `P5: order "timedout": was closed at`},
	{"DELETE FROM buy_groups WHERE group_id = 'open'", `P2: group "open": its row in table buy_groups is missing`},
	{"UPDATE orders SET group_id = 'formed' WHERE order_id = 'unpaid'", `P2: group "formed": its row in table buy_groups is damaged: its members lack order "unpaid"`},

	{"UPDATE buy_groups SET size = 1, seats_left = -1 WHERE group_id = 'formed'", `P2: group "formed": has 2 members and -1 seats`},
	{"UPDATE buy_groups SET seats_left = 1 WHERE group_id = 'open'", `P2: group "open": its row in table buy_groups is damaged: it has 2 members and 1 seats`},
	{"UPDATE buy_groups SET leader_id = 'bo' WHERE group_id = 'open'", `P2: group "open": is led by "bo"`},
	{"UPDATE buy_groups SET members = EDITED('bo', 'ann') WHERE group_id = 'open'", `P2: group "open": seats user "ann" twice`},
	{"UPDATE buy_groups SET due_at = NULL WHERE group_id = 'open'", `P5: group "open": is not scheduled`},
	{"UPDATE buy_groups SET ends_at = 1, due_at = 1 WHERE group_id = 'open'", `P5: group "open": has been overdue`},
	{"UPDATE buy_groups SET status = 'open' WHERE group_id = 'formed'", `P2: group "formed": is still open with 2 members`},
	{"UPDATE buy_groups SET status = 'open' WHERE group_id = 'timedout'", `P2: group "timedout": is still open with 0 members`},
	{"UPDATE buy_groups SET status = 'formed' WHERE group_id = 'open'", `P2: group "open": has formed with 1 of 2`},
	{"UPDATE buy_groups SET settled_at = ends_at - 1 WHERE group_id = 'failed'", `P5: group "failed": failed at`},
	{"UPDATE buy_groups SET status = 'lost' WHERE group_id = 'open'", `P1: group "open": has the unknown status`},
	{"DELETE FROM orders WHERE order_id = 'unpaid'", `P1: order "unpaid": its row in table orders is missing`},
	{"UPDATE orders SET user_id = 'cy' WHERE order_id = 'unpaid'", `P2: group "open": seats "bo" with order "unpaid"`},
	{"UPDATE orders SET activity_id = 'other' WHERE order_id = 'unpaid'", `P2: group "open": seats "bo" with order "unpaid"`},
	{"UPDATE orders SET status = 'closed' WHERE order_id = 'unpaid'", `P2: group "open": is open and has order "unpaid"`},
	{"UPDATE orders SET paid_at = 0 WHERE order_id = 'open'", `P2: group "open": is open and has order "open"`},
	{"UPDATE orders SET status = 'paid' WHERE order_id = 'confirmed'", `P2: group "formed": is formed and has order "confirmed"`},
	{"UPDATE orders SET status = 'paid' WHERE order_id = 'failed'", `P2: group "failed": is failed and has order "failed"`},

	{"UPDATE refunds SET amount = 101 WHERE order_id = 'failed'", `P4: payment "pay-failed": is of 100, but its refunds add up to 101`},
	{"DELETE FROM refunds WHERE order_id = 'failed'", `P4: payment "pay-failed": backs no live order`},
	{"UPDATE refunds SET amount = 99 WHERE order_id = 'unknown'", `P4: payment "pay-unknown": backs no live order`},
	{"UPDATE refunds SET payment_id = 'pay-open' WHERE order_id = 'failed'", `P4: payment "pay-open": is refunded, but`},
	{"UPDATE payments SET amount = 99 WHERE order_id = 'open'", `P4: payment "pay-open": is of 99, but paid order`},
	{"UPDATE refunds SET refund_id = 'r', payment_id = 'none' WHERE order_id = 'failed'", `P4: payment "none": its row in table payments is missing`},
	{"UPDATE refunds SET refund_id = 'r', order_id = 'open' WHERE order_id = 'failed'", `P4: refund "r": is from payment "pay-failed"`},
	{"UPDATE refunds SET refund_id = 'r', amount = 0 WHERE order_id = 'failed'", `P4: refund "r": is of 0`},

	{"UPDATE products SET available = -1", `P2: product "tea": has a negative count`},
	{"UPDATE stock_adjustments SET delta = 19", `P2: product "tea": has 20 units in all`},
	{"UPDATE products SET available = available - 1, held = held + 1", `P2: product "tea": has 3 held and 2 sold`},
	{"UPDATE products SET available = available + 1, sold = sold - 1", `P2: product "tea": has 2 held and 1 sold`},
	{"DELETE FROM products", `P2: product "tea": its row in table products is missing: a stock adjustment`},
	{"UPDATE orders SET product_id = 'cup' WHERE order_id = 'unpaid'", `P2: product "cup": its row in table products is missing: a live order`},
	{"UPDATE orders SET quantity = 2 WHERE order_id = 'unpaid'", `P2: activity "sale": counts 4 units`},
	{"UPDATE orders SET quantity = 8 WHERE order_id = 'unpaid'", `P2: activity "sale": has orders for 11 units`},
	{"DELETE FROM activities WHERE activity_id = 'sale'", `P2: activity "sale": its row in table activities is missing`},
	{"UPDATE orders SET user_id = 'ann' WHERE status = 'confirmed'", `P2: user "ann": has 3 units`},
	{fmt.Sprintf("INSERT INTO outbox (destination, outbox_id, written_at, payload) VALUES ('events', 'stuck', 1, X'%X')", packOfOneRecord()), `P6: outbox row "stuck": holds events`},
}

// fulfilledSale has what comes after a group forms, and coupons and tasks.
const fulfilledSale = `batch stock delta=20; coupon total=5 perUserLimit=1; activity groupSize=5 groupTtl=10m formAtDeadlineIfPaid=4 shipTimeout=1h receiveTimeout=9h
batch task taskId=fired dueAt=T+1m; task taskId=waiting dueAt=T+9h
batch place orderId=shipped userId=ann couponId=off; place orderId=refunded groupId=shipped quantity=2 couponId=off; place orderId=completed groupId=shipped; place orderId=unshipped groupId=shipped
batch pay orderId=shipped amount=70; pay orderId=refunded amount=170; pay orderId=completed; pay orderId=unshipped
advance 10m
batch expire; ship orderId=shipped; ship orderId=refunded; ship orderId=completed; receive orderId=completed
advance 1h
batch expire; expire activityId=; refund orderId=refunded refundId=r amount=50 restock=1
activity activityId=other payGrace=1m shipTimeout=1h
batch place orderId=confirmed activityId=other; place orderId=c2 activityId=other groupId=confirmed; place orderId=unpaid activityId=other
batch pay orderId=confirmed activityId=other; pay orderId=c2 activityId=other`

var laterCorruptions = []corruption{
	{"UPDATE orders SET shipping_fee = 5 WHERE order_id = 'shipped'", `P4: order "shipped": has the amount 70, but its prices come to 75`},
	{"UPDATE orders SET coupon_id = NULL WHERE order_id = 'shipped'", `P4: order "shipped": has a discount of 30`},
	{"UPDATE orders SET discount = 101 WHERE order_id = 'shipped'", `P4: order "shipped": has a discount of 101`},
	{"UPDATE orders SET discount = -1 WHERE order_id = 'shipped'", `P4: order "shipped": has a discount of -1`},
	{"UPDATE refunds SET restock = 2 WHERE refund_id = 'r'", `P2: order "refunded": has 1 of 2 units restocked, and its refunds restocked 2`},
	{"UPDATE orders SET quantity = 0 WHERE order_id = 'refunded'", `P2: order "refunded": has 1 of 0 units restocked`},
	{"UPDATE orders SET due_at = 0 WHERE order_id = 'confirmed'", `P5: order "confirmed": is not scheduled`},
	{"UPDATE orders SET ship_by = 1, due_at = 1 WHERE order_id = 'confirmed'", `P5: order "confirmed": has been overdue`},
	{"UPDATE orders SET due_at = 0 WHERE order_id = 'shipped'", `P5: order "shipped": is not scheduled`},
	{"UPDATE orders SET receive_by = 1, due_at = 1 WHERE order_id = 'shipped'", `P5: order "shipped": has been overdue`},
	{"UPDATE orders SET closed_at = ship_by - 1 WHERE order_id = 'unshipped'", `P5: order "unshipped": was closed at`},
	{"UPDATE orders SET ship_by = 0 WHERE order_id = 'unshipped'", `P5: order "unshipped": was closed at`},
	{"UPDATE orders SET status = 'closed', reason = 'pay_timeout', closed_at = pay_by WHERE order_id = 'unpaid'", `P5: order "unpaid": was closed at`},
	{"UPDATE orders SET shipped_at = NULL WHERE order_id = 'completed'", `P1: order "completed": is completed, which does not agree`},
	{"UPDATE orders SET shipped_at = 1 WHERE order_id = 'unshipped'", `P1: order "unshipped": is closed, which does not agree`},

	{"UPDATE buy_groups SET form_if_paid = 5 WHERE group_id = 'shipped'", `P2: group "shipped": has formed with 4 of 5`},
	{"UPDATE buy_groups SET form_if_paid = NULL WHERE group_id = 'shipped'", `P2: group "shipped": has formed with 4 of 5`},
	{"UPDATE buy_groups SET settled_at = ends_at - 1 WHERE group_id = 'shipped'", `P2: group "shipped": has formed with 4 of 5`},

	{"UPDATE refunds SET amount = 171 WHERE refund_id = 'r'", `P4: payment "pay-refunded": is of 170, but its refunds add up to 171`},
	{"UPDATE refunds SET status = 'lost' WHERE refund_id = 'r'", `P4: refund "r": has the unknown status`},
	{"UPDATE refunds SET due_at = NULL WHERE refund_id = 'r'", `P5: refund "r": is not scheduled`},
	{"UPDATE refunds SET due_at = -1 WHERE refund_id = 'r'", `P5: refund "r": has been overdue`},
	{"UPDATE refunds SET due_at = 1 WHERE refund_id = 'r'", `P5: refund "r": has been overdue`},

	{"UPDATE coupons SET available = 4", `P2: coupon "off": has 4 available of 5, but 2`},
	{"UPDATE coupons SET available = -1, total = 1", `P2: coupon "off": has -1 available`},
	{"DELETE FROM coupons", `P2: coupon "off": its row in table coupons is missing`},
	{"UPDATE orders SET user_id = 'ann' WHERE order_id = 'refunded'", `P2: user "ann": holds coupon "off" 2 times`},

	{"UPDATE tasks SET due_at = NULL WHERE task_id = 'waiting'", `P5: task "waiting": is not scheduled`},
	{"UPDATE tasks SET fires_at = 1, due_at = 1 WHERE task_id = 'waiting'", `P5: task "waiting": has been overdue`},
	{"UPDATE tasks SET ended_at = fires_at - 1 WHERE task_id = 'fired'", `P5: task "fired": fired at`},
	{"UPDATE tasks SET status = 'lost' WHERE task_id = 'fired'", `P1: task "fired": has the unknown status`},
}

func TestAuditNamesEachCorruptRow(t *testing.T) { expectNamed(t, healthySale, corruptions) }

// MySQL's column takes no unknown status, so only SQLite can hold one.
func TestUnknownOrderStatusIsRefusedOrNamed(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do(healthySale)
	err := dbtest.Exec(s.Context(), s.Ledger.DB, "UPDATE orders SET status = 'lost' WHERE order_id = 'unpaid'")
	if s.Ledger.DB.Dialect.IsServer() {
		dbtest.ExpectError(s.T, err, "status")
		return
	}
	found, err := dbtest.Violations(s.Context(), s.Store, audit.DefaultGrace)
	dbtest.Check(s.T, err)
	dbtest.ExpectError(s.T, fmt.Errorf("%v", found), `P1: order "unpaid": has the unknown status`)
}

func TestAuditNamesEachCorruptCouponShipmentRefundAndTask(t *testing.T) {
	expectNamed(t, fulfilledSale, laterCorruptions)
}

func expectNamed(t *testing.T, script string, corruptions []corruption) {
	auditEach(t, script, corruptions, func(found []audit.Violation, want string) bool {
		return slices.ContainsFunc(found, func(v audit.Violation) bool { return strings.HasPrefix(v.String(), want) })
	})
}

// auditEach plays script once, and puts its rows back before each corruption. A corruption's statements have "; " between them.
func auditEach(t *testing.T, script string, corruptions []corruption, isRight func(found []audit.Violation, want string) bool) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do(script)
	found, err := s.Sale.Violations(t.Context(), 0)
	dbtest.Check(t, err)
	dbtest.Same(t, "the violations of a healthy sale", nil, found)
	db, tables := s.Store, strings.Fields("activities webhook_deliveries "+dbtest.SaleTables)
	for _, table := range tables {
		s.Exec("CREATE TABLE healthy_" + table + " AS SELECT * FROM " + table)
	}
	for _, corruption := range corruptions {
		dbtest.Check(t, s.Ledger.DB.Transact(t.Context(), func(tx sqldb.Session) (err error) {
			for _, table := range tables {
				err = errors.Join(err, tx.Gorm.Exec("DELETE FROM "+table).Error, tx.Gorm.Exec("INSERT INTO "+table+" SELECT * FROM healthy_"+table).Error)
			}
			for statement := range strings.SplitSeq(corruption.sql, "; ") {
				err = errors.Join(err, tx.Gorm.Exec(spelledFor(s, statement)).Error)
			}
			return err
		}))
		if found, err := dbtest.Violations(t.Context(), db, audit.DefaultGrace); err != nil || !isRight(found, corruption.want) {
			t.Errorf("after %s\nwant %s\ngot %v, %v", corruption.sql, corruption.want, found, err)
		}
	}
}

// spelledFor keeps a group's members a blob, which SQLite's REPLACE would make text.
func spelledFor(s dbtest.Shop, sql string) string {
	blob := "BLOB"
	if s.Ledger.DB.Dialect.IsServer() {
		blob = "BINARY"
	}
	sql = strings.Replace(sql, " AS BYTES)", " AS "+blob+")", 1)
	return strings.Replace(sql, "EDITED('bo', 'ann')", "CAST(REPLACE(members, 'bo', 'ann') AS "+blob+")", 1)
}

func TestAuditAllowsItsGraceAndCountsTheRows(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do(healthySale, "advance 15m", "expire asOf=T+74m", "advance 1m")
		s.Announced()
		summary, err := audit.Run(s.Context(), s.Ledger.DB, domain.Minute, func(v audit.Violation) { s.Error(v) })
		dbtest.Check(s.T, err)
		dbtest.Same(s.T, "the summaries", audit.Summary{
			At: s.Sale.Now(), Payments: 6, Refunds: 3, Products: 1,
			Orders: map[domain.OrderStatus]int{"rejected": 1, "unpaid": 1, "paid": 1, "confirmed": 2, "closed": 2},
			Groups: map[domain.GroupStatus]int{"open": 1, "formed": 1, "failed": 2},
		}, summary)
		s.Do("advance 1ms")
		summary, err = audit.Run(s.Context(), s.Ledger.DB, domain.Minute, func(audit.Violation) {})
		dbtest.Check(s.T, err)
		dbtest.Same(s.T, "the violations just past the grace", 1, summary.Violations)
	})
}

func TestAuditPassesUnderTraffic(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1000000", "activity", "activity activityId=other")
		var audits atomic.Int64
		dbtest.AtOnce(s.T, 3, func(worker int) error {
			for i := 0; audits.Load() < 15; i++ {
				var err error
				if worker == 0 {
					_, err = audit.Run(s.Context(), s.OtherLedger.DB, 0, func(v audit.Violation) { s.Error(v) })
					audits.Add(1)
				} else {
					err = trade(s, []string{"sale", "other"}[worker-1], i)
				}
				if err != nil {
					audits.Store(15)
					return err
				}
			}
			return nil
		})
		if len(s.Tables().Refunds) == 0 {
			s.Error("there was no traffic")
		}
	})
}

func trade(s dbtest.Shop, activity string, n int) error {
	for _, step := range []string{"place orderId=a%s", "place orderId=b%s groupId=a%[1]s", "pay orderId=a%s", "pay orderId=b%s", "cancel orderId=a%s"} {
		request, invalid := s.Sale.Parse(fmt.Sprintf(step, fmt.Sprint(activity, n)) + " activityId=" + activity)
		if _, err := s.Store.Execute(s.Context(), request.Command); err != nil {
			return errors.Join(invalid, err)
		}
	}
	return nil
}

func packOfOneRecord() []byte {
	var packer pack.Packer
	packer.Add(nil, nil)
	return packer.Take()
}
