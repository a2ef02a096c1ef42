package store_test

import (
	"fmt"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/scenario"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
	"github.com/pintuan-go/pintuan/store"
)

// orderRun is count orders of one user, a millisecond apart.
type orderRun struct {
	user     domain.UserID
	activity domain.ActivityID
	status   domain.OrderStatus
	count    int
}

// insertRuns writes the runs one after another in time.
func insertRuns(tb testing.TB, db *store.Store, runs ...orderRun) {
	at := scenario.Start
	for _, run := range runs {
		for left := run.count; left > 0; left -= 5000 {
			var all engine.Changes
			for range min(left, 5000) {
				at++
				place := domain.Place{OrderID: domain.OrderID(fmt.Sprint(int64(at))), ActivityID: run.activity, UserID: run.user, Quantity: 1}
				all.Orders.Inserted = append(all.Orders.Inserted, &domain.Order{Place: place, Status: run.status, PlacedAt: at, Version: 1})
			}
			if err := ledger.Of(db).DB.Transact(tb.Context(), func(tx sqldb.Session) error { return tables.Orders.Insert(tx, all.Orders.Inserted) }); err != nil {
				tb.Fatal(err)
			}
		}
	}
}

func TestAPageCostsTheSameHoweverManyOrdersItsUserHas(t *testing.T) {
	t.Parallel()
	s := newWatchedShop(t)
	const many = 2000
	insertRuns(t, s.Store,
		orderRun{"bot", "before", domain.OrderRejected, 3}, orderRun{"bot", "before", domain.OrderUnpaid, 3},
		orderRun{"bot", "sale", domain.OrderRejected, many}, orderRun{"bot", "after", domain.OrderRejected, 3},
		orderRun{"reseller", "before", domain.OrderClosed, 3}, orderRun{"reseller", "sale", domain.OrderCompleted, many},
	)
	expect := expectPlans
	if s.Ledger.DB.Dialect.IsServer() {
		expect = expectReads
	}
	for filter, want := range map[*store.OrderFilter]int{
		{UserID: "bot"}: many + 9, {UserID: "reseller"}: many + 3,
		{UserID: "bot", Status: domain.OrderRejected}: many + 6, {UserID: "reseller", Status: domain.OrderRejected}: 0,
		{UserID: "bot", Status: domain.OrderUnpaid}: 3, {UserID: "bot", Status: domain.OrderPaid}: 0,
		{UserID: "reseller", Status: domain.OrderCompleted}: many,
		{UserID: "bot", ActivityID: "sale"}:                 many, {UserID: "reseller", ActivityID: "sale"}: many,
		{UserID: "bot", ActivityID: "before"}: 6, {UserID: "reseller", ActivityID: "before"}: 3,
		{UserID: "bot", ActivityID: "after"}: 3, {UserID: "bot", ActivityID: "unknown"}: 0,
		{UserID: "bot", ActivityID: "sale", Status: domain.OrderRejected}:  many,
		{UserID: "reseller", ActivityID: "sale", Status: domain.OrderPaid}: 0,
		{UserID: "bot", WithoutRejected: true}:                             3, {UserID: "reseller", WithoutRejected: true}: many + 3,
		{UserID: "bot", Statuses: []domain.OrderStatus{domain.OrderUnpaid, domain.OrderPaid}}:     3,
		{UserID: "bot", Statuses: []domain.OrderStatus{domain.OrderUnpaid, domain.OrderRejected}}: many + 9,
	} {
		read := orders(s, *filter)
		dbtest.Same(t, fmt.Sprint("the orders of ", filter), want, len(walk(s, read, store.MaxPageSize, func() {})))
		for _, cursor := range cursors(s, read, many) {
			expect(s, cost{name: fmt.Sprint(filter), rows: 4 * planPage, resumes: cursor != ""}, func() error {
				_, _, err := read(store.Paging{Cursor: cursor, Limit: planPage})
				return err
			})
		}
	}
	expect(s, cost{name: "the bot's limit", rows: 10}, func() error {
		buyer, bought := engine.Buyer{ActivityID: "before", UserID: "bot"}, map[engine.Buyer]domain.Units{}
		err := tables.Bought.Load(s.Ledger.DB.Reader(t.Context()), []engine.Buyer{buyer}, bought)
		dbtest.Same(t, "the units bought", 3, bought[buyer])
		return err
	})
}
