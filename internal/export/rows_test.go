package export

import (
	"cmp"
	"slices"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

func TestExportsGiveEachRowOfThePeriodOnceAndInOrder(t *testing.T) {
	dbtest.WithAgingShop(t, func(s dbtest.Shop) {
		const rows = sqldb.MergePage + 30
		s.Do("stock delta=600", "activity", "activity activityId=other", "place orderId=early", "pay orderId=early amount=1", "advance 1s")
		period := sqldb.Period{From: s.Sale.Now()}
		s.ApplyEach(rows, "place orderId=m%d")
		s.ApplyEach(rows, "pay amount=7 orderId=m%d")
		s.Do("advance 1s", "cancel orderId=m5", "place orderId=z activityId=other", "place orderId=a quantity=999", "pay orderId=nobody", "advance 1s")
		period.To = s.Sale.Now()
		s.Do("place orderId=late", "pay orderId=late amount=1")

		var orders, payments, refunds []sqldb.Place
		s.ExpectIndexed(func() {
			dbtest.Check(s.T, EachOrder(s.Context(), s.Ledger.DB, period, domain.OrderStatuses(), func(o *domain.Order) error {
				if orders = append(orders, tables.OrdersByActivity.PlaceOf(o)); len(orders) == 1 {
					_, err := s.OtherLedger.Apply(s.Context(), s.Parse("cancel orderId=m99"))
					return err
				}
				if o.OrderID == "m99" {
					dbtest.Same(s.T, "the snapshot's statuses", domain.OrderUnpaid, o.Status)
					dbtest.Same(s.T, "the numbers of payments", 1, len(o.Payments))
				}
				return nil
			}))
			dbtest.Check(s.T, EachPayment(s.Context(), s.Ledger.DB, period, func(p *domain.PaymentView) error {
				payments = append(payments, tables.OldestPayments.PlaceOf(&p.Payment))
				dbtest.Same(s.T, "the refunded amounts", p.Amount, p.Refunds[0].Amount)
				return nil
			}))
			dbtest.Check(s.T, EachRefund(s.Context(), s.Ledger.DB, period, func(r *domain.Refund) error {
				refunds = append(refunds, tables.OldestRefunds.PlaceOf(r))
				return nil
			}))
		})
		dbtest.Same(s.T, "the counts", []int{rows + 2, rows + 1, rows + 1}, []int{len(orders), len(payments), len(refunds)})
		for _, list := range [][]sqldb.Place{orders, payments, refunds} {
			if !slices.IsSortedFunc(list, func(a, b sqldb.Place) int { return cmp.Or(a.Compare(b), -1) }) {
				s.Error("rows repeat or are out of order")
			}
		}
	})
}
