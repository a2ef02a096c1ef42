// Package audit recomputes the promises from the stored rows. Auditor has the checks, and Run reads the rows for it.
package audit

import (
	"context"
	"database/sql"
	"slices"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// DefaultGrace is how long something may be overdue before the audit minds. It is two default sweeps.
const DefaultGrace = domain.Minute

const pageRows = 2000

// Summary is what an audit went through.
type Summary struct {
	At       domain.Time                `json:"at"`
	Orders   map[domain.OrderStatus]int `json:"orders"`
	Groups   map[domain.GroupStatus]int `json:"groups"`
	Payments int                        `json:"payments"`
	Refunds  int                        `json:"refunds"`
	Products int                        `json:"products"`
	// Parked counts the messages that wait for a retry or an operator. Expiry skips an order whose payment is one.
	Parked int64 `json:"parked"`
	// ExpiryHeld is true if nothing counts as overdue at present.
	ExpiryHeld bool `json:"expiryHeld"`
	Violations int  `json:"violations"`
}

// Run reads one snapshot, and calls report with each violation. It locks nothing, so it can run under traffic,
// and reads the large tables a page at a time. A damaged or missing row is one violation, and the audit goes on.
func Run(ctx context.Context, db *sqldb.DB, grace domain.Duration, report func(Violation)) (Summary, error) {
	return RunWithProgress(ctx, db, grace, report, func(int) {})
}

// RunWithProgress is Run, and calls progress with the size of each page of orders, groups, payments or refunds.
func RunWithProgress(ctx context.Context, db *sqldb.DB, grace domain.Duration, report func(Violation), progress func(rows int)) (Summary, error) {
	a := audit{progress: progress, summary: Summary{Orders: map[domain.OrderStatus]int{}, Groups: map[domain.GroupStatus]int{}}}
	err := db.Snapshot(ctx, func(view sqldb.Session) (err error) {
		// The clock is read before the snapshot starts, so nothing looks more overdue than it is.
		if a.summary.At, err = view.Now(); err != nil {
			return err
		}
		a.view, a.ledger = view, ledger.Inspect(view)
		a.auditor = NewAuditor(a.summary.At, grace, func(violation Violation) {
			a.summary.Violations++
			report(violation)
		})
		return sqldb.RunAll(a.excuses, a.orders, a.groups, a.payments, a.refunds, a.activities, a.products, a.coupons, a.tasks,
			a.outbox, a.parked, a.blocked, a.deliveries, a.finish)
	})
	return a.summary, err
}

type audit struct {
	ledger  ledger.Inspection
	view    sqldb.Session
	auditor *Auditor
	summary Summary

	progress func(rows int)
}

// readReporting reports the damaged rows, and returns them among the others.
func readReporting[T any](a *audit, t sqldb.Table[T], query *gorm.DB) ([]*T, error) {
	rows, damaged, err := t.ReadAll(query)
	for _, row := range damaged {
		a.auditor.BadRow(row.Cause)
	}
	return rows, err
}

// eachPage visits a whole table in key order. No real id is empty.
func eachPage[T any, K ~string](a *audit, t sqldb.Table[T], key func(*T) K, visit func([]*T) error) error {
	for after := K(""); ; {
		rows, err := readReporting(a, t, a.view.From(t.Name, sqldb.PrimaryKey).Where(t.Key()+" > ?", after).Order(t.Key()).Limit(pageRows))
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := visit(rows); err != nil {
			return err
		}
		after = key(rows[len(rows)-1])
	}
}

func readKeysReporting[T any, K ~string](a *audit, t sqldb.Table[T], keys []K, key func(*T) K) (map[K]*T, error) {
	found := map[K]*T{}
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(keys))), sqldb.KeysPerQuery) {
		rows, err := readReporting(a, t, a.view.From(t.Name, sqldb.PrimaryKey).Where(t.Key()+" IN ?", sqldb.Args(chunk)))
		if err != nil {
			return nil, err
		}
		sqldb.Index(found, rows, key)
	}
	return found, nil
}

// excuses tells the auditor what expiry is not expected to have closed.
func (a *audit) excuses() error {
	resumesAt, err := a.ledger.ExpiryResumes()
	if err != nil {
		return err
	}
	a.auditor.ExpiryResumes(resumesAt)
	a.summary.ExpiryHeld = a.summary.At < resumesAt
	awaiting, err := readReporting(a, tables.Orders, a.ledger.AwaitingPayment())
	if err != nil {
		return err
	}
	for _, order := range awaiting {
		a.auditor.AwaitsParkedPayment(order.OrderID, order.GroupID)
	}
	a.summary.Parked, err = a.ledger.Unsettled()
	return err
}

func (a *audit) orders() error {
	return eachPage(a, tables.Orders, tables.OrderID, func(orders []*domain.Order) error {
		a.progress(len(orders))
		if err := tables.AttachMoney(a.view, orders); err != nil {
			return err
		}
		groups, err := readKeysReporting(a, tables.Groups, sqldb.Map(orders, func(o *domain.Order) domain.GroupID { return o.GroupID }), tables.GroupID)
		if err != nil {
			return err
		}
		for _, order := range orders {
			a.summary.Orders[order.Status]++
			a.auditor.Order(order, groups[order.GroupID])
		}
		return nil
	})
}

func (a *audit) groups() error {
	return eachPage(a, tables.Groups, tables.GroupID, func(groups []*domain.Group) error {
		a.progress(len(groups))
		for len(groups) > 0 {
			var members []domain.OrderID
			count := 0
			for ; count < len(groups) && len(members) < pageRows; count++ {
				members = append(members, sqldb.Map(groups[count].Members, func(m domain.Member) domain.OrderID { return m.OrderID })...)
			}
			orders, err := readKeysReporting(a, tables.Orders, members, tables.OrderID)
			if err != nil {
				return err
			}
			for _, group := range groups[:count] {
				a.summary.Groups[group.Status]++
				a.auditor.Group(group, orders)
			}
			groups = groups[count:]
		}
		return nil
	})
}

func (a *audit) payments() error {
	return eachPage(a, tables.Payments, tables.PaymentID, func(payments []*domain.Payment) error {
		a.progress(len(payments))
		refunds, err := tables.RefundsOf(a.view, payments)
		if err != nil {
			return err
		}
		orders, err := readKeysReporting(a, tables.Orders, sqldb.Map(payments, func(p *domain.Payment) domain.OrderID { return p.OrderID }), tables.OrderID)
		if err != nil {
			return err
		}
		for _, payment := range payments {
			a.summary.Payments++
			a.auditor.Payment(payment, refunds[payment.PaymentID], orders[payment.OrderID])
		}
		return nil
	})
}

func (a *audit) refunds() error {
	return eachPage(a, tables.Refunds, tables.RefundID, func(refunds []*domain.Refund) error {
		a.progress(len(refunds))
		payments, err := readKeysReporting(a, tables.Payments, sqldb.Map(refunds, func(r *domain.Refund) domain.PaymentID { return r.PaymentID }), tables.PaymentID)
		if err != nil {
			return err
		}
		for _, refund := range refunds {
			a.summary.Refunds++
			a.auditor.Refund(refund, payments[refund.PaymentID])
		}
		return nil
	})
}

func (a *audit) products() error {
	adjusted := map[domain.ProductID]domain.Units{}
	err := sqldb.EachRow(a.view.Gorm.Table(tables.Adjustments.Name).Select("product_id, SUM(delta)").Group("product_id"), func(rows *sql.Rows) error {
		var id domain.ProductID
		var units domain.Units
		err := rows.Scan(&id, &units)
		adjusted[id] = units
		return err
	})
	if err != nil {
		return err
	}
	err = eachPage(a, tables.Products, tables.ProductID, func(products []*domain.Product) error {
		for _, product := range products {
			a.summary.Products++
			a.auditor.Product(product, adjusted[product.ProductID])
			delete(adjusted, product.ProductID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for id := range adjusted {
		a.auditor.Missing(tables.Products.Name, string(id), "a stock adjustment")
	}
	return nil
}

func (a *audit) activities() error {
	// The spare row has no settings to check.
	spare, err := readKeysReporting(a, tables.Activities, []domain.ActivityID{tables.NoActivity}, tables.ActivityID)
	if err != nil {
		return err
	}
	if len(spare) == 0 {
		a.auditor.Missing(tables.Activities.Name, string(tables.NoActivity), "every task")
	}
	limits := map[domain.ActivityID]domain.Units{}
	err = eachPage(a, tables.Activities, tables.ActivityID, func(activities []*domain.Activity) error {
		for _, activity := range activities {
			limits[activity.ActivityID] = activity.LoosestUserLimit
			a.auditor.Activity(activity)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return tables.Bought.EachAboveOne(a.view, func(buyer engine.Buyer, units domain.Units) {
		a.auditor.Buyer(buyer, units, limits[buyer.ActivityID])
	})
}

func (a *audit) coupons() error {
	limits := map[domain.CouponID]domain.Units{}
	err := eachPage(a, tables.Coupons, tables.CouponID, func(coupons []*domain.Coupon) error {
		for _, coupon := range coupons {
			limits[coupon.CouponID] = coupon.LoosestUserLimit
			a.auditor.Coupon(coupon)
		}
		return nil
	})
	if err != nil || len(limits) == 0 {
		return err
	}
	return tables.Redeemed.EachAboveOne(a.view, func(holder engine.Holder, count domain.Units) {
		a.auditor.Holder(holder, count, limits[holder.CouponID])
	})
}

func (a *audit) tasks() error {
	return eachPage(a, tables.Tasks, tables.TaskID, func(tasks []*domain.Task) error {
		for _, task := range tasks {
			a.auditor.Task(task)
		}
		return nil
	})
}

func (a *audit) outbox() error {
	return a.ledger.EachEventPack(func(id string, writtenAt domain.Time, damage *domain.BadRowError) {
		if damage != nil {
			a.auditor.BadRow(damage)
		}
		a.auditor.Undelivered(id, writtenAt)
	})
}

// parked names the damaged packs and the events that wait for an operator.
func (a *audit) parked() error {
	messages, err := a.ledger.ParkedNonCommands()
	for _, message := range messages {
		if message.BadRow != nil {
			a.auditor.BadRow(message.BadRow)
		} else {
			a.auditor.Unpublished(message.ID, message.Problem)
		}
	}
	return err
}

func (a *audit) blocked() error {
	waits, err := a.ledger.LockWaits()
	for _, wait := range waits {
		a.auditor.Blocked(wait.ActivityID, wait.Problem)
	}
	return err
}

// delivery is the columns of a webhook's delivery that can be damaged, and its key.
type delivery struct {
	eventID string
	event   domain.JSON
}

var deliveriesTable = sqldb.Table[delivery]{Name: "webhook_deliveries", Columns: []sqldb.Column[delivery]{
	sqldb.Text("event_id", func(d *delivery) *string { return &d.eventID }),
	sqldb.JSONText("event", func(d *delivery) *domain.JSON { return &d.event }),
}}

// deliveries only has to read them, which reports the damaged ones.
func (a *audit) deliveries() error {
	return eachPage(a, deliveriesTable, deliveriesTable.IDOf, func([]*delivery) error { return nil })
}

func (a *audit) finish() error {
	a.auditor.Finish()
	return nil
}
