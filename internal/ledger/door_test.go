package ledger_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

func TestADoorReadsEveryWinnerThoughPagesFillAndTheClockGoesBack(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=9999", "activity turnAway=true startsAt=T-1h", "advance 1s")
	crowd := make([]engine.Request, 2100)
	for i := range crowd {
		crowd[i].Command = domain.Place{OrderID: domain.OrderID(fmt.Sprint("m", i)), ActivityID: "sale", ProductID: "tea", UserID: "u", Quantity: 1}
	}
	_, err := s.Sale.Send(t.Context(), crowd...)
	dbtest.Check(t, err)

	ask, known := domain.DoorAsk{ActivityID: "sale", Winners: new(domain.WinnersCursor)}, map[domain.OrderID]bool{}
	catchUp := func(want int) {
		t.Helper()
		for range 10 {
			view, err := s.Store.Door(t.Context(), domain.DoorQuery{Activities: []domain.DoorAsk{ask}, Products: []domain.ProductID{"tea"}})
			if dbtest.Check(t, err); len(view.Changed) == 0 {
				dbtest.Same(t, "the winners known", want, len(known))
				return
			}
			changed := view.Changed[0]
			for _, id := range changed.Winners {
				known[id] = true
			}
			if ask.Version, ask.Winners = changed.Version, changed.Next; changed.AllWinners {
				ask.WinnersVersion = changed.Version
			}
		}
		t.Fatal("the door never catches up")
	}
	catchUp(2100)
	s.Do("place orderId=a", "cancel orderId=a", "place orderId=refused quantity=9999")
	catchUp(2101)
	s.Sale.Advance(-domain.Minute)
	s.Do("place orderId=earlier")
	catchUp(2102)
	s.Do("advance 1s", "place orderId=still-earlier")
	catchUp(2103)
}

func TestAnItemIsAnnouncedOnceEachWayThoughItsProductIsShared(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=1", "activity", "activity activityId=other", "activity activityId=later startsAt=T+1h")
	expect := func(want ...string) {
		t.Helper()
		s.Announced()
		items, err := s.Ledger.UnannouncedItems(t.Context())
		dbtest.Check(t, err)
		dbtest.Check(t, s.Ledger.AnnounceItems(t.Context(), items))
		dbtest.Check(t, s.OtherLedger.AnnounceItems(t.Context(), items))
		var got []string
		for _, event := range s.Announced() {
			got = append(got, fmt.Sprintf("%s %s %d", event.Type, event.Item.ActivityID, event.Item.Remaining))
		}
		dbtest.Same(t, "the events", want, got)
	}
	expect()
	s.Do("place orderId=a")
	expect("pintuan.item.sold_out other 0", "pintuan.item.sold_out sale 0")
	expect()
	s.Do("stock delta=2")
	expect("pintuan.item.back_in_stock other 2", "pintuan.item.back_in_stock sale 2")
}

func TestADoorsQueryDoesBoundedWorkAndCountsOnlyRealActivities(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=1", "activity turnAway=true", "place orderId=a")
	view, err := s.Store.Door(t.Context(), domain.DoorQuery{
		Activities: slices.Repeat([]domain.DoorAsk{{ActivityID: "sale", Winners: new(domain.WinnersCursor)}}, domain.MaxDoorQuery),
		TurnedAway: []domain.TurnedAway{{ActivityID: "sale", Reason: domain.SoldOut, Requests: 1}, {ActivityID: "none", Reason: domain.SoldOut, Requests: 1}},
	})
	dbtest.Check(t, err)
	read := slices.DeleteFunc(view.Changed, func(activity domain.DoorActivity) bool { return !activity.AllWinners })
	dbtest.Same(t, "the activities whose winners were read", 50, len(read))
	var counted []string
	dbtest.Check(t, s.Ledger.DB.Transact(t.Context(), func(tx sqldb.Session) error { return tx.Gorm.Table("turned_away").Pluck("activity_id", &counted).Error }))
	dbtest.Same(t, "the activities with counts", []string{"sale"}, counted)
}
