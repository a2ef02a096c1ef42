package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// Missing is something that the gap's orders need, and that was lost with them. Its ids say what.
type Missing struct {
	ActivityID domain.ActivityID `json:"activityId,omitzero"`
	ProductID  domain.ProductID  `json:"productId,omitzero"`
	CouponID   domain.CouponID   `json:"couponId,omitzero"`
	// Units is the least that must be added to a stock, a quota or a coupon's total.
	Units domain.Units `json:"units,omitzero"`
	// Need says it in words.
	Need string `json:"need"`
}

// Subject names what is missing.
func (m Missing) Subject() string {
	var names []string
	for _, id := range [][2]string{{"activity", string(m.ActivityID)}, {"product", string(m.ProductID)}, {"coupon", string(m.CouponID)}} {
		if id[1] != "" {
			names = append(names, id[0]+" "+id[1])
		}
	}
	return strings.Join(names, ", ")
}

// MissingError refuses a replay that would reject orders for good.
type MissingError struct {
	Missing []Missing `json:"missing"`
}

func (*MissingError) Error() string {
	return "the orders to replay need activities, stock or coupons that were lost too; nothing was changed; " +
		"put them back, through the API or with pintuan activity and pintuan stock, and run `pintuan recover` again"
}

// inventory compares a demand with what the database has.
type inventory struct {
	db *store.Store
	// lent is what an interrupted run has lent, by the loan with no units.
	lent    map[ledger.Loan]domain.Units
	missing []Missing
	// loans make up for the order of the replay, where there was enough all along: see usage.
	loans []ledger.Loan
	// err is the first failure of a look-up.
	err error
}

func (r *run) checkNeeds(ctx context.Context) error {
	d, err := r.measureDemand(ctx)
	if err != nil {
		return err
	}
	in := &inventory{db: r.Store, lent: map[ledger.Loan]domain.Units{}}
	in.check(ctx, d)
	if in.err != nil {
		return in.err
	}
	if len(in.missing) > 0 {
		slices.SortStableFunc(in.missing, func(a, b Missing) int { return strings.Compare(a.Subject(), b.Subject()) })
		return &MissingError{in.missing}
	}
	if r.loans, r.loansEnd = in.loans, d.last; len(r.loans) > 0 {
		// An order that was never announced must not get what is only lent.
		for _, key := range d.unannounced {
			r.announced.decided[key] = later(r.announced.decided[key], moment{d.last.Add(domain.Millisecond), ordersTurn})
		}
	}
	return nil
}

func (in *inventory) check(ctx context.Context, d *demand) {
	var earlier []ledger.Loan
	earlier, in.err = ledger.Of(in.db).Loans(ctx)
	for _, loan := range earlier {
		if in.lent[ledger.Loan{ProductID: loan.ProductID, CouponID: loan.CouponID}] = loan.Units; loan.CouponID != "" {
			entryIn(d.coupons, loan.CouponID)
		} else {
			entryIn(d.stock, loan.ProductID)
		}
	}
	for id, sale := range d.activities {
		in.checkActivity(ctx, id, sale)
	}
	for key, item := range d.items {
		in.checkItem(ctx, key, item)
	}
	for id, stock := range d.stock {
		in.cover(ledger.Loan{ProductID: id}, stock, in.available(ctx, id), "in stock")
	}
	for id, coupon := range d.coupons {
		in.checkCoupon(ctx, id, coupon)
	}
}

// cover names a shortage of a product or a coupon, or plans a loan of it.
func (in *inventory) cover(of ledger.Loan, used *usage, available domain.Units, where string) {
	available -= in.lent[of]
	if short := used.needed() - available; short > 0 {
		in.add(Missing{ProductID: of.ProductID, CouponID: of.CouponID, Units: short}, "needs at least %d more %s", short, where)
	} else if of.Units = used.replayed() - available; of.Units > 0 {
		in.loans = append(in.loans, of)
	}
}

func (in *inventory) add(missing Missing, format string, args ...any) {
	missing.Need = fmt.Sprintf(format, args...)
	in.missing = append(in.missing, missing)
}

// exists takes the error of a look-up.
func (in *inventory) exists(err error) bool {
	if in.err == nil && !errors.Is(err, store.ErrNotFound) {
		in.err = err
	}
	return err == nil
}

func (in *inventory) available(ctx context.Context, id domain.ProductID) domain.Units {
	if product, err := in.db.Product(ctx, id); in.exists(err) {
		return product.Available
	}
	return 0
}

func (in *inventory) checkActivity(ctx context.Context, id domain.ActivityID, sale *saleDemand) {
	activity, err := in.db.Activity(ctx, id)
	switch exists := in.exists(err); {
	case !exists && sale.first == 0:
		in.add(Missing{ActivityID: id}, "does not exist")
	case !exists:
		in.add(Missing{ActivityID: id}, "does not exist; it took orders from %s to %s", sale.first, sale.last)
	case sale.first != 0 && (activity.Paused || sale.first < activity.StartsAt || sale.last >= activity.EndsAt):
		in.add(Missing{ActivityID: id}, "must be on sale, and not paused, from %s to %s", sale.first, sale.last)
	}
}

func (in *inventory) checkItem(ctx context.Context, key itemKey, item *itemDemand) {
	if len(item.prices)+len(item.soloPrices) == 0 && len(item.changes) > 0 {
		return // Its orders only gave units back.
	}
	missing, sold := Missing{ActivityID: key.activity, ProductID: key.product}, ""
	if len(item.prices) > 0 {
		sold = "; it was sold at " + spell(item.prices)
	}
	offer := in.offer(ctx, key)
	switch {
	case offer == nil:
		in.add(missing, "is not on offer%s", sold)
		return
	case sold != "" && !among(item.prices, offer.Price) && !among(item.prices, offer.LeaderPrice):
		in.add(missing, "is priced at %d%s", *offer.Price, sold)
	}
	if item.hasTiers && len(offer.Tiers) == 0 {
		in.add(missing, "needs the tiers that its orders were placed under")
	}
	if item.hasLeaderUnits && offer.LeaderPrice == nil {
		in.add(missing, "needs the leader's price that some of its units had")
	}
	if len(item.soloPrices) > 0 && !among(item.soloPrices, offer.SoloPrice) {
		in.add(missing, "needs its solo price; it was sold alone at %s", spell(item.soloPrices))
	}
	// What remains is the quota's only if it is less than the stock.
	if missing.Units = item.needed() - offer.Remaining; missing.Units > 0 && offer.Remaining < in.available(ctx, key.product) {
		in.add(missing, "needs at least %d more in its quota", missing.Units)
	}
}

func among(prices []domain.Money, price *domain.Money) bool {
	return price != nil && slices.Contains(prices, *price)
}

func spell(prices []domain.Money) string { return strings.Trim(fmt.Sprint(prices), "[]") }

func (in *inventory) offer(ctx context.Context, key itemKey) *domain.ItemView {
	if activity, err := in.db.Activity(ctx, key.activity); in.exists(err) {
		for _, item := range activity.Items {
			if item.ProductID == key.product {
				return &item
			}
		}
	}
	return nil
}

func (in *inventory) checkCoupon(ctx context.Context, id domain.CouponID, used *couponDemand) {
	if coupon, err := in.db.Coupon(ctx, id); in.exists(err) {
		in.cover(ledger.Loan{CouponID: id}, &used.usage, coupon.Available, "in its total")
		return
	}
	held := used.replayed()
	in.add(Missing{CouponID: id, Units: held}, "does not exist; %d orders held it at once, and it took off up to %d", held, used.discount)
}
