//go:build e2e

package ledger_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/scenario"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

func TestLargeBatchesStayBounded(t *testing.T) {
	t.Parallel()
	scenario.TestBounds(t, dbtest.Reusing(t, dbtest.NewDatabase(t)))
}

func TestDecisionUsesTheLockedReadOfStock(t *testing.T) {
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=1", "activity", "activity activityId=other")
	changes := interrupted(s, "place orderId=slow", func(need engine.Need) {
		if len(need.Products) > 0 {
			s.ExpectRace(dbtest.Tally{"applied": 1, "order.placed": 1}, "place orderId=quick activityId=other")
		}
	}, func() {})
	dbtest.Same(t, "the reasons", domain.SoldOut, changes.Results[0].Reason)
	dbtest.Check(t, s.Sale.Verify(t.Context()))
}

// The query for one part's counts also finds other pairs of its users and ids, as they were before the batch.
func TestLaterPartKeepsTheCountsOfEarlierOnes(t *testing.T) {
	for refusal, field := range map[domain.Reason]string{domain.OverUserLimit: "activityId", domain.CouponUnavailable: "couponId"} {
		s := dbtest.NewShop(t, dbtest.NewDatabase(t))
		s.Ledger.PartSize = 2
		s.Do("stock delta=100", "activity", "activity activityId=a perUserLimit=2", "activity activityId=b perUserLimit=2",
			"coupon couponId=a total=9 perUserLimit=2", "coupon couponId=b total=9 perUserLimit=2", "place orderId=old userId=ann "+field+"=a")
		var lines []string
		for i, buyer := range []string{"ann a", "cy a", "ann b", "bo a", "ann a"} {
			user, id, _ := strings.Cut(buyer, " ")
			lines = append(lines, fmt.Sprintf("place orderId=o%d userId=%s %s=%s", i, user, field, id))
		}
		changes, err := s.Ledger.Apply(t.Context(), s.Parse(strings.Join(lines, "; ")))
		dbtest.Check(t, err)
		dbtest.Same(t, "the reasons", []domain.Reason{"", "", "", "", refusal}, sqldb.Map(changes.Results, func(r domain.Result) domain.Reason { return r.Reason }))
	}
}

func TestWaitingForAnActivityMarksTheStoreContended(t *testing.T) {
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=1", "activity")
	var waiting errgroup.Group
	interrupted(s, "place orderId=a", func(engine.Need) {}, func() {
		dbtest.Same(t, "the answers before any wait", false, s.OtherLedger.Contended())
		waiting.Go(func() error {
			_, err := s.OtherLedger.Apply(t.Context(), s.Parse("pay orderId=a"))
			return err
		})
		for began := time.Now(); !s.OtherLedger.Contended() && time.Since(began) < 4*time.Second; {
			time.Sleep(time.Millisecond)
		}
	})
	dbtest.Check(t, waiting.Wait())
	dbtest.Same(t, "the answers of the holder and the waiter", []bool{false, true}, []bool{s.Ledger.Contended(), s.OtherLedger.Contended()})
}

func TestRelayDoesNotSkipALateCommit(t *testing.T) {
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("activity", "activity activityId=other")
	interrupted(s, "place orderId=slow productId=cup", func(engine.Need) {}, func() {
		s.Do("advance 1s", "place orderId=quick activityId=other")
		dbtest.Same(t, "the orders announced before the commit", []domain.OrderID{"quick"}, s.AnnouncedOrders())
	})
	dbtest.Same(t, "the orders announced after it", []domain.OrderID{"slow"}, s.AnnouncedOrders())
}

func TestRelayPassesOverWhatAnotherRelayHolds(t *testing.T) {
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	// The server's plan for a statement depends on how much of the table it names.
	for _, rows := range []int{1, 2, 10, 100} {
		free := dbtest.Numbered(rows, fmt.Sprint("place orderId=free", rows, "-%d"))
		s.Do("place orderId=held" + fmt.Sprint(rows))
		_, err := s.OtherLedger.RelayEvents(t.Context(), func(context.Context, []broker.Record) error {
			s.Do(free...)
			dbtest.Same(t, "the numbers of events", rows, len(s.Announced()))
			return nil
		})
		dbtest.Check(t, err)
	}
}

func interrupted(s dbtest.Shop, batch string, before func(engine.Need), last func()) *engine.Changes {
	changes, err := s.Ledger.ApplySlowly(s.Context(), s.Parse(batch), before, last)
	dbtest.Check(s.T, err)
	return changes
}
