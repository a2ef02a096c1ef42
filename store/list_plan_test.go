package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/scenario"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
	"github.com/pintuan-go/pintuan/store"
)

const planPage = 20

// fill gives each table rows with long runs of equal times. The user bo has 50 of the orders.
func fill(s dbtest.Shop, rows int) {
	var all engine.Changes
	for i := range rows {
		id, at := fmt.Sprint(i), scenario.Start.Add(domain.Duration(1+i/(rows/4)))
		activity, user := []domain.ActivityID{"sale", "sale", "other"}[i%3], domain.UserID(id)
		if i < 50 {
			user = "bo"
		}
		place := domain.Place{OrderID: domain.OrderID(id), ActivityID: activity, UserID: user}
		pay := domain.Pay{PaymentID: domain.PaymentID(id), OrderID: place.OrderID}
		all.Orders.Inserted = append(all.Orders.Inserted, &domain.Order{Place: place, Status: domain.OrderStatuses()[1+i%2], PlacedAt: at, Version: 2})
		all.Payments.Inserted = append(all.Payments.Inserted, &domain.Payment{Pay: pay})
		all.Refunds.Inserted = append(all.Refunds.Inserted, &domain.Refund{RefundID: domain.RefundID(id), PaymentID: pay.PaymentID, Status: domain.RefundStatuses()[i%2], CreatedAt: at})
		all.Tasks.Inserted = append(all.Tasks.Inserted, &domain.Task{PutTask: domain.PutTask{TaskID: domain.TaskID(id)}, WakeAt: at * domain.Time(i%2)})
		all.Groups.Inserted = append(all.Groups.Inserted, &domain.Group{
			GroupID: domain.GroupID(id), ActivityID: activity, Status: domain.GroupOpen, Size: 2 + i%5, SeatsLeft: 1, EndsAt: at, Members: []domain.Member{{Paid: i%2 == 0}},
		})
	}
	dbtest.Check(s.T, s.Ledger.DB.Transact(s.Context(), func(tx sqldb.Session) error {
		return errors.Join(tables.Orders.Insert(tx, all.Orders.Inserted), tables.Payments.Insert(tx, all.Payments.Inserted),
			tables.Refunds.Insert(tx, all.Refunds.Inserted), tables.Tasks.Insert(tx, all.Tasks.Inserted), tables.Groups.Insert(tx, all.Groups.Inserted))
	}))
}

// cost is what a look-up may take: how many rows on MySQL, and which plans on SQLite.
type cost struct {
	name string
	rows int
	// resumes wants the cursor in the index range.
	resumes bool
}

func TestLookUpsAndPagesAreServedByAnIndex(t *testing.T) {
	t.Parallel()
	s := newWatchedShop(t)
	// SQLite has no statistics here, so its plans do not depend on the number of rows.
	rows, expect := 600, expectPlans
	if s.Ledger.DB.Dialect.IsServer() {
		rows, expect = 20000, expectReads
	}
	fill(s, rows)
	lists := map[cost]list{
		{name: "groups", rows: 2 * planPage}: groups(s), {name: "tasks", rows: 2 * planPage}: tasks(s),
		{name: "refunds", rows: 3 * planPage}: refunds(s, ""), {name: "due refunds", rows: 2 * planPage}: refunds(s, domain.RefundDue),
	}
	for _, filter := range everyOrderFilter(domain.OrderPaid) {
		// An order takes two more reads each for its payment and its refund.
		lists[cost{name: fmt.Sprint("orders ", filter), rows: 10 * planPage}] = orders(s, filter)
	}
	for limit, read := range lists {
		for _, cursor := range cursors(s, read, rows) {
			limit.resumes = cursor != ""
			expect(s, limit, func() error { _, _, err := read(store.Paging{Cursor: cursor, Limit: planPage}); return err })
		}
	}
	for name, lookUp := range map[string]func() error{
		"payment": func() error { _, err := s.Store.Payment(t.Context(), "300"); return err },
		"order":   func() error { _, err := s.Store.Order(t.Context(), "300"); return err },
		"refund":  func() error { _, err := s.Store.Refund(t.Context(), "300"); return err },
		"group":   func() error { _, err := s.Store.Group(t.Context(), "300"); return err },
		"task":    func() error { _, err := s.Store.Task(t.Context(), "300"); return err },
	} {
		expect(s, cost{name: name, rows: 10}, lookUp)
	}
}

// cursors has the first page's, and up to three from ever deeper in the list.
func cursors(s dbtest.Shop, read list, rows int) []string {
	cursors := []string{""}
	for _, limit := range []int{5, rows / 20, rows / 20} {
		_, next, err := read(store.Paging{Cursor: cursors[len(cursors)-1], Limit: limit})
		dbtest.Check(s.T, err)
		if next != "" {
			cursors = append(cursors, next)
		}
	}
	return cursors
}

func expectReads(s dbtest.Shop, limit cost, lookUp func() error) {
	before := handlerReads(s)
	dbtest.Check(s.T, lookUp())
	if reads := handlerReads(s) - before; reads < 1 || reads > limit.rows {
		s.Errorf("%+v read %d rows", limit, reads)
	}
}

// handlerReads is how many rows and index entries the one connection has read.
func handlerReads(s dbtest.Shop) (reads int) {
	var counters []struct {
		Value int `gorm:"column:Value"`
	}
	dbtest.Check(s.T, s.Ledger.DB.Reader(s.Context()).Gorm.Raw("SHOW SESSION STATUS LIKE 'Handler_read%'").Scan(&counters).Error)
	for _, counter := range counters {
		reads += counter.Value
	}
	return reads
}

func expectPlans(s dbtest.Shop, limit cost, lookUp func() error) {
	var queries []string
	name, sessions := fmt.Sprintf("record %p", &queries), []sqldb.Session{s.Ledger.DB.Reader(s.Context()), s.Ledger.DB.Lister(s.Context())}
	for _, session := range sessions {
		dbtest.Check(s.T, session.Gorm.Callback().Row().After("gorm:row").Register(name, func(db *gorm.DB) {
			queries = append(queries, db.Explain(db.Statement.SQL.String(), db.Statement.Vars...))
		}))
	}
	dbtest.Check(s.T, lookUp())
	for _, session := range sessions {
		dbtest.Check(s.T, session.Gorm.Callback().Row().Remove(name))
	}
	if len(queries) == 0 {
		s.Errorf("%s ran no query", limit.name)
	}
	for _, query := range queries {
		var steps []struct{ Detail string }
		dbtest.Check(s.T, s.Ledger.DB.Reader(s.Context()).Gorm.Raw("EXPLAIN QUERY PLAN "+query).Scan(&steps).Error)
		// A SELECT with no table of its own "scans" one constant row.
		plan := strings.ReplaceAll(fmt.Sprint(steps), "{SCAN CONSTANT ROW}", "")
		seeksCursor := strings.Contains(plan, ")>(") || strings.Contains(plan, ")<(")
		if !strings.Contains(plan, "SEARCH") || strings.Contains(plan, "SCAN") || strings.Contains(plan, "TEMP B-TREE") ||
			limit.resumes && strings.Contains(query, "LIMIT") && !seeksCursor {
			s.Errorf("%+v has the plan %s", limit, plan)
		}
	}
}

// oneReader sends lists and look-ups alike over one lasting connection, where a test can watch them.
type oneReader struct{ sqldb.Source }

func (o oneReader) Open() (sqldb.Dialect, sqldb.Pools, error) {
	dialect, pools, err := o.Source.Open()
	if err == nil {
		err = pools.Lister.Close()
		pools.Lister = pools.Reader
		pools.Reader.SetMaxOpenConns(1)
		pools.Reader.SetConnMaxLifetime(0)
		pools.Reader.SetConnMaxIdleTime(0)
	}
	return dialect, pools, err
}

func newWatchedShop(t *testing.T) dbtest.Shop {
	config := dbtest.NewDatabase(t)
	if config.URL != "" {
		config.File = sqldb.MySQL{URL: config.URL}
	}
	return dbtest.NewShop(t, store.Config{File: oneReader{config.File}})
}
