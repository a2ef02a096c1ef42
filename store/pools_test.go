package store_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/export"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tablelog"
	"github.com/pintuan-go/pintuan/internal/webhook"
	"github.com/pintuan-go/pintuan/store"
)

// everyList has a call for each list, count, audit and export.
func everyList(db *store.Store) []func(context.Context) error {
	always := sqldb.Period{To: 1 << 60}
	return []func(context.Context) error{
		func(ctx context.Context) error {
			return dbtest.ErrorOf(db.Orders(ctx, store.OrderFilter{UserID: "ann"}, store.Paging{}))
		},
		func(ctx context.Context) error { return dbtest.ErrorOf(db.Refunds(ctx, nil, store.Paging{})) },
		func(ctx context.Context) error { return dbtest.ErrorOf(db.JoinableGroups(ctx, "sale", store.Paging{})) },
		func(ctx context.Context) error { return dbtest.ErrorOf(db.WaitingTasks(ctx, store.Paging{})) },
		func(ctx context.Context) error {
			return dbtest.ErrorOf(db.Activities(ctx, store.ActivityFilter{}, store.Paging{}))
		},
		func(ctx context.Context) error {
			return dbtest.ErrorOf(ledger.Of(db).ParkedMessages(ctx, "", store.Paging{}))
		},
		func(ctx context.Context) error {
			return dbtest.ErrorOf(webhook.DeliveriesOf(db).Parked(ctx, store.Paging{}))
		},
		func(ctx context.Context) error { return dbtest.ErrorOf(db.ActivityStats(ctx, "sale")) },
		func(ctx context.Context) error { return dbtest.ErrorOf(ledger.Of(db).Status(ctx)) },
		func(ctx context.Context) error { return dbtest.ErrorOf(dbtest.Violations(ctx, db, 0)) },
		func(ctx context.Context) error {
			return export.EachPayment(ctx, ledger.Of(db).DB, always, func(*domain.PaymentView) error { return nil })
		},
		func(ctx context.Context) error {
			return export.EachRefund(ctx, ledger.Of(db).DB, always, func(*domain.Refund) error { return nil })
		},
		func(ctx context.Context) error {
			return export.EachOrder(ctx, ledger.Of(db).DB, always, domain.OrderStatuses(), func(*domain.Order) error { return nil })
		},
	}
}

func TestListsCannotStarvePayments(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=2", "activity", "place orderId=paid userId=ann", "pay orderId=paid", "place orderId=unpaid userId=bo")
		db, pool := s.Store, s.Ledger.DB.Pools.Lister
		ctx, cancel := context.WithTimeout(s.Context(), 30*time.Second)
		var lists sync.WaitGroup
		defer lists.Wait()
		defer cancel()
		for range pool.Stats().MaxOpenConnections {
			taken, err := pool.Conn(ctx)
			dbtest.Check(s.T, err)
			defer taken.Close()
		}
		for i, list := range everyList(db) {
			waited := pool.Stats().WaitCount
			lists.Go(func() { _ = list(ctx) })
			for ; pool.Stats().WaitCount == waited; time.Sleep(time.Millisecond) {
				if ctx.Err() != nil {
					s.Fatalf("list %d does not use the lists' connections", i)
				}
			}
		}

		s.Do("pay orderId=unpaid")
		dbtest.Check(s.T, dbtest.ErrorOf(db.Order(ctx, "paid")))
		dbtest.Check(s.T, dbtest.ErrorOf(db.Payment(ctx, "pay-paid")))
		dbtest.Check(s.T, dbtest.ErrorOf(db.Activity(ctx, "sale")))
		dbtest.Check(s.T, dbtest.ErrorOf(db.Answers(ctx, []domain.OnceCommand{domain.Pay{PaymentID: "pay-unpaid", OrderID: "unpaid"}})))
		dbtest.Check(s.T, dbtest.ErrorOf(s.Ledger.Overdue(ctx, s.Sale.Now())))
		dbtest.Check(s.T, dbtest.ErrorOf(tablelog.New(s.Ledger).Backlog(ctx, broker.OrderLane, "deciders")))
		dbtest.Check(s.T, dbtest.ErrorOf(dbtest.Drain(ctx, db)))
		dbtest.Check(s.T, db.Check(ctx))
	})
}
