package ledger_test

import (
	"errors"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
)

// A group that a join could form has its members loaded, whatever the order turns out to cost.
func TestDamagedMemberStopsOnlyTheOrderThatFormsItsGroup(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=9", "stock productId=cup delta=9", "activity items=tea:100,cup:0", "batch place orderId=a; place orderId=b; place orderId=c",
		"batch pay orderId=a; pay orderId=b; pay orderId=c")
	s.Exec("UPDATE orders SET metadata = '{'")
	s.ExpectRace(dbtest.Tally{"applied": 2, "order.placed": 2}, "place orderId=joins groupId=b; place orderId=matches match=true")
	for _, forms := range []string{"place orderId=free groupId=c productId=cup", "pay orderId=joins"} {
		_, err := s.Ledger.Apply(t.Context(), s.Parse(forms))
		if bad, is := errors.AsType[*domain.BadRowError](err); !is || bad.Table != "orders" || bad.Fault != domain.RowDamaged {
			t.Errorf("%s gave %v", forms, err)
		}
	}
}

func TestOrderWithNoGroupHoldsUpNoOtherTimeout(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=9", "activity", "batch place orderId=bad; place orderId=good", "advance 15m")
	s.Exec("UPDATE orders SET group_id = NULL WHERE order_id = 'bad'")
	s.ExpectRace(dbtest.Tally{"applied": 1, "order.closed": 1, "group.failed": 1}, "expire")
}

func TestAPointerToACommandIsDecidedAsTheCommand(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	adjust := &domain.AdjustStock{ProductID: "tea", AdjustmentID: "first", Delta: 1}
	result, err := s.Store.Execute(t.Context(), adjust)
	answers, answersErr := s.Store.Answers(t.Context(), []domain.OnceCommand{adjust})
	if err = errors.Join(err, answersErr); err != nil || result.Verdict != domain.Applied || !answers[0].Decided {
		t.Errorf("got %+v and %+v: %v", result, answers, err)
	}
}

func TestAMembersDamagedPaymentStopsNoPaidJoin(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=9", "activity", "place orderId=a", "pay orderId=a")
	s.Exec("ALTER TABLE payments RENAME COLUMN paid_at TO kept")
	s.Exec("ALTER TABLE payments ADD COLUMN paid_at TEXT")
	s.Exec("UPDATE payments SET paid_at = 'noon'")
	s.ExpectRace(dbtest.Tally{"applied": 1, "order.placed": 1}, "place orderId=joins groupId=a")
	s.Exec("UPDATE payments SET paid_at = NULL")
}
