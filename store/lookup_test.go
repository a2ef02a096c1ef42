package store_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
)

func TestLookUpOfAnUnknownIDIsNotFound(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		for _, id := range []string{"", "unknown"} {
			_, orderErr := s.Store.Order(s.Context(), domain.OrderID(id))
			_, groupErr := s.Store.Group(s.Context(), domain.GroupID(id))
			_, productErr := s.Store.Product(s.Context(), domain.ProductID(id))
			_, activityErr := s.Store.Activity(s.Context(), domain.ActivityID(id))
			for _, err := range []error{orderErr, groupErr, productErr, activityErr} {
				if !errors.Is(err, store.ErrNotFound) {
					s.Errorf("%q: got %v", id, err)
				}
			}
		}
	})
}

func TestAnswersTellWhatBecameOfEachCommand(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		const decided = "place orderId=a; place orderId=b; pay orderId=a; pay orderId=none; cancel orderId=b commandId=c"
		s.Do("stock delta=1", "activity", "batch "+decided)
		requests := s.Parse(decided + "; place orderId=a userId=thief; place orderId=new; pay orderId=b; cancel orderId=a")
		answers, err := s.Store.Answers(s.Context(), sqldb.Map(requests, func(r engine.Request) domain.OnceCommand { return r.Command.(domain.OnceCommand) }))
		dbtest.Check(s.T, err)
		rows := s.Tables()
		a, b := rows.Orders["a"], rows.Orders["b"]
		dbtest.Same(s.T, "the answers", []domain.Answer{
			{Decided: true, Verdict: domain.Applied, Order: a},
			{Decided: true, Verdict: domain.Refused, Reason: domain.SoldOut, Order: b},
			{Decided: true, Verdict: domain.Applied, Order: a, Payment: rows.Payments["pay-a"]},
			{Decided: true, Verdict: domain.Applied, Payment: rows.Payments["pay-none"]},
			{Decided: true, Verdict: domain.Refused, Reason: domain.WrongStatus, Order: b},
			{Decided: true, Verdict: domain.Conflict, Reason: domain.IDReused},
			{}, {}, {},
		}, answers)
	})
}

const fivePlacements = "place orderId=o0; place orderId=o1; place orderId=o2; place orderId=o3; place orderId=o4"

// onEachDamagedShop has the orders o0 to o4, of which o2 is damaged.
func onEachDamagedShop(t *testing.T, test func(dbtest.Shop)) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=9", "activity", "batch "+fivePlacements)
	s.Exec("UPDATE orders SET metadata = '{' WHERE order_id = 'o2'")
	test(s)
}

func TestDamagedRowFailsNoLookUpThatSharesItsQuery(t *testing.T) {
	onEachDamagedShop(t, func(s dbtest.Shop) {
		s.Store.GatherOrderLookUps(s.Context(), 5)
		dbtest.AtOnce(s.T, 5, func(i int) error {
			_, err := s.Store.Order(s.Context(), domain.OrderID(fmt.Sprint("o", i)))
			if i != 2 {
				return err
			}
			if row, is := errors.AsType[*domain.BadRowError](err); !is || row.ID != "o2" {
				return fmt.Errorf("the damaged order gave %v", err) //nolint:errorlint // it may be nil
			}
			return nil
		})
	})
}

func TestDamagedRowHoldsBackNoOtherAnswer(t *testing.T) {
	onEachDamagedShop(t, func(s dbtest.Shop) {
		answers, err := s.Store.Answers(s.Context(), sqldb.Map(s.Parse(fivePlacements), func(request engine.Request) domain.OnceCommand {
			command, _ := request.Command.(domain.OnceCommand)
			return command
		}))
		dbtest.Check(s.T, err)
		dbtest.Same(s.T, "the orders answered", []domain.OrderID{"o0", "o1", "", "o3", "o4"}, sqldb.Map(answers, func(answer domain.Answer) domain.OrderID {
			if !answer.Decided {
				return ""
			}
			return answer.Order.OrderID
		}))
	})
}
