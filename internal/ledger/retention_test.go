package ledger_test

import (
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
)

func purge(s dbtest.Shop, db *store.Store) (chunks []int, err error) {
	err = ledger.Of(db).Purge(s.Context(), s.Sale.Now().Add(-30*domain.Day), func(deleted int) error {
		chunks = append(chunks, deleted)
		return nil
	})
	return chunks, err
}

func TestPurgeTakesOnlyOldRefusalsOutcomesAndEndedTasks(t *testing.T) {
	dbtest.WithAgingShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=2", "activity", "place orderId=live", "place orderId=closed", "place orderId=refused", "place orderId=funded",
			"place orderId=lost activityId=none", "pay orderId=funded", "cancel orderId=closed commandId=old", "cancel orderId=overtaken commandId=old",
			"task taskId=fired dueAt=T+0s", "task taskId=deleted dueAt=T+1h", "untask taskId=deleted", "expire activityId=", "task taskId=waiting dueAt=T+2000h",
			"advance 1ms", "place orderId=young quantity=9", "ship orderId=young commandId=young", "advance 720h")
		_, err := purge(s, s.Store)
		dbtest.Check(s.T, err)
		dbtest.Same(s.T, "the orders", "closed funded live young", s.Remaining("orders", "order_id"))
		dbtest.Same(s.T, "the outcomes", "young", s.Remaining("outcomes", "command_id"))
		dbtest.Same(s.T, "the tasks", "waiting", s.Remaining("tasks", "task_id"))
		dbtest.Same(s.T, "the payments", "pay-funded", s.Remaining("refunds", "payment_id"))

		// What is kept repeats its outcome. What is gone is decided anew, and takes nothing.
		s.ExpectRace(dbtest.Tally{"refused sold_out": 1}, "place orderId=funded")
		s.ExpectRace(dbtest.Tally{"refused activity_ended": 1, "order.rejected": 1}, "place orderId=refused queuedAt=T+48h")
		s.ExpectRace(dbtest.Tally{"applied": 1}, "cancel orderId=closed commandId=old")
		s.ExpectRace(dbtest.Tally{"refused task_not_found": 1}, "untask taskId=deleted")
	})
}

func TestPurgeChunksAreBoundedAndIndexed(t *testing.T) {
	dbtest.WithAgingShop(t, func(s dbtest.Shop) {
		const rows = sqldb.MergePage + 20
		for _, age := range []string{"old", "new"} {
			s.ApplyEach(rows, "cancel commandId=c orderId="+age+"%d")
			s.ApplyEach(rows, "task dueAt=T+2000h taskId="+age+"%d")
			s.ApplyEach(rows, "untask taskId="+age+"%d")
			s.Do("advance 400h")
		}
		s.ExpectIndexed(func() {
			chunks, err := purge(s, s.Store)
			dbtest.Check(s.T, err)
			dbtest.Same(s.T, "the chunks", []int{0, sqldb.MergePage, 20, sqldb.MergePage, 20, sqldb.MergePage, 20}, chunks)
		})
	})
}

func TestPaymentRacingThePurgeOfItsOrderIsRefunded(t *testing.T) {
	dbtest.WithAgingShop(t, func(s dbtest.Shop) {
		s.Do("activity")
		for round := range 10 {
			id := fmt.Sprint("refused", round)
			s.Do("place orderId="+id, "advance 721h")
			pay := s.Parse("pay orderId=" + id)
			dbtest.AtOnce(s.T, 3, func(i int) (err error) {
				if i == 0 {
					_, err = s.Ledger.Apply(s.Context(), pay)
				} else {
					_, err = purge(s, []*store.Store{s.Store, s.OtherStore}[i%2])
				}
				return err
			})
			payment, err := s.Store.Payment(s.Context(), domain.PaymentID("pay-"+id))
			dbtest.Check(s.T, err)
			dbtest.Same(s.T, "the refunds", domain.Money(100), payment.Refunds[0].Amount)
			_, err = s.Store.Order(s.Context(), domain.OrderID(id))
			dbtest.Same(s.T, "whether the order went before its payment came", payment.Reason == domain.OrderNotFound, err != nil)
		}
	})
}

func TestRefusalPaidAfterItsChunkWasReadStays(t *testing.T) {
	dbtest.WithAgingShop(t, func(s dbtest.Shop) {
		s.Do("activity", "place orderId=a", "place orderId=b", "advance 721h")
		pay := s.Parse("pay orderId=b")
		dbtest.Check(s.T, s.Ledger.DB.Reader(s.Context()).Gorm.Callback().Row().After("gorm:row").Register("pay", func(db *gorm.DB) {
			if pay != nil && strings.Contains(db.Statement.SQL.String(), "placed_at <") {
				_, err := s.OtherLedger.Apply(s.Context(), pay)
				dbtest.Check(s.T, err)
				pay = nil
			}
		}))
		_, err := purge(s, s.Store)
		dbtest.Check(s.T, err)
		dbtest.Same(s.T, "the orders", "b", s.Remaining("orders", "order_id"))
	})
}
