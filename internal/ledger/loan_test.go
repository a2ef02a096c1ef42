package ledger_test

import (
	"errors"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

func TestLoansAreReplacedAndTakenBackOnlyIfNothingHoldsThem(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	db := dbtest.Open(t, dbtest.NewDatabase(t))
	execute := func(command domain.Command) error { _, err := db.Execute(ctx, command); return err }
	expect := func(step error, stock, coupons domain.Units, loans int) {
		t.Helper()
		product, productErr := db.Product(ctx, "tea")
		coupon, couponErr := db.Coupon(ctx, "off")
		listed, loansErr := ledger.Of(db).Loans(ctx)
		if err := errors.Join(step, productErr, couponErr, loansErr); err != nil {
			t.Fatal(err)
		}
		if product.Available != stock || coupon.Available != coupons || len(listed) != loans {
			t.Fatalf("%d units and %d coupons are available, with the loans %v; want %d, %d and %d loans", product.Available, coupon.Available, listed, stock, coupons, loans)
		}
	}
	expect(errors.Join(db.Migrate(ctx), execute(domain.AdjustStock{ProductID: "tea", AdjustmentID: "a", Delta: 1}),
		execute(domain.PutCoupon{CouponID: "off", AmountOff: 1, Total: new(domain.Units(1))})), 1, 1, 0)
	expect(ledger.Of(db).SetLoans(ctx, []ledger.Loan{{ProductID: "tea", Units: 5}, {CouponID: "off", Units: 2}}), 6, 3, 2)
	expect(ledger.Of(db).SetLoans(ctx, []ledger.Loan{{ProductID: "tea", Units: 3}}), 4, 1, 1)
	expect(execute(domain.AdjustStock{ProductID: "tea", AdjustmentID: "b", Delta: -2}), 2, 1, 1)
	if err := ledger.Of(db).SetLoans(ctx, nil); !errors.Is(err, ledger.ErrLoanTaken) {
		t.Fatalf("taking back 3 of 2 units returned %v", err)
	}
	expect(execute(domain.AdjustStock{ProductID: "tea", AdjustmentID: "c", Delta: 1}), 3, 1, 1)
	expect(ledger.Of(db).SetLoans(ctx, nil), 0, 1, 0)
}
