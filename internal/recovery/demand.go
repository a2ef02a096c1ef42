package recovery

import (
	"cmp"
	"context"
	"slices"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// demand is what the orders of the gap take of things that do not travel through the log.
type demand struct {
	activities map[domain.ActivityID]*saleDemand
	items      map[itemKey]*itemDemand
	stock      map[domain.ProductID]*usage
	coupons    map[domain.CouponID]*couponDemand
	// last is the time of the latest taking or return.
	last domain.Time
	// unannounced has the keys of the orders that no event mentions. What they take is not known.
	unannounced []fingerprint
}

type itemKey struct {
	activity domain.ActivityID
	product  domain.ProductID
}

// saleDemand is when the first and the last of an activity's accepted orders were queued. Both are zero if none was announced.
type saleDemand struct{ first, last domain.Time }

type itemDemand struct {
	usage
	// prices and soloPrices are the unit prices of the accepted orders in groups, and of the solo ones.
	prices, soloPrices       []domain.Money
	hasTiers, hasLeaderUnits bool
}

type couponDemand struct {
	usage
	discount domain.Money
}

// entryIn returns the value of a key, which it adds if need be.
func entryIn[K comparable, V any](values map[K]*V, key K) *V {
	if values[key] == nil {
		values[key] = new(V)
	}
	return values[key]
}

// measureDemand also estimates the moments of the orders that were never announced, so that nothing overtakes those either.
func (r *run) measureDemand(ctx context.Context) (*demand, error) {
	d := &demand{
		activities: map[domain.ActivityID]*saleDemand{}, items: map[itemKey]*itemDemand{},
		stock: map[domain.ProductID]*usage{}, coupons: map[domain.CouponID]*couponDemand{},
	}
	counted := map[fingerprint]struct{}{}
	for _, p := range r.gap.partitions {
		if p.lane != broker.OrderLane {
			continue
		}
		for entries, err := range r.undecided(ctx, p) {
			if err != nil {
				return nil, err
			}
			for _, next := range entries {
				place, is := next.command.(domain.Place)
				key := r.announced.about(domain.KindPlace, string(place.OrderID))
				if _, repeat := counted[key]; is && !repeat {
					counted[key], r.announced.decided[key] = struct{}{}, next.when
					d.addPlace(place, key, next, r.announced.orders[place.OrderID])
				}
			}
		}
	}
	return d, r.countEarlierOrders(ctx, d)
}

func (d *demand) addPlace(place domain.Place, key fingerprint, from *entry, note orderNote) {
	sale, order := entryIn(d.activities, place.ActivityID), new(engine.OrderOf(place))
	for line := range order.AllLines() {
		entryIn(d.items, itemKey{place.ActivityID, line.ProductID})
	}
	if place.CouponID != "" {
		entryIn(d.coupons, place.CouponID)
	}
	if note.version == 0 {
		d.unannounced = append(d.unannounced, key)
		return
	}
	queuedAt := min(from.record.Time, from.when.at)
	sale.first, sale.last = min(cmp.Or(sale.first, queuedAt), queuedAt), max(sale.last, queuedAt)
	for i, line := range slices.Collect(order.AllLines()) {
		d.items[itemKey{place.ActivityID, line.ProductID}].note(note.lineAt(i), place.Solo)
		d.countUnits(order, line.ProductID, from.when.at, line.Quantity)
	}
	if coupon := d.coupons[place.CouponID]; coupon != nil {
		coupon.discount = max(coupon.discount, note.state.Value().discount)
	}
	d.countCoupon(order, from.when.at, 1)
	d.countReturns(order, note)
}

func (i *itemDemand) note(line lineNote, solo bool) {
	i.hasTiers, i.hasLeaderUnits = i.hasTiers || line.hasTiers, i.hasLeaderUnits || line.hasLeaderUnits
	prices := &i.prices
	if solo {
		prices = &i.soloPrices
	}
	if at, known := slices.BinarySearch(*prices, line.price); !known {
		*prices = slices.Insert(*prices, at, line.price)
	}
}

// countEarlierOrders counts what the orders that the database has gave back during the gap.
func (r *run) countEarlierOrders(ctx context.Context, d *demand) error {
	var returning []domain.OrderID
	for id, note := range r.announced.orders {
		if note.closedAt != 0 || len(note.restocks()) > 0 {
			returning = append(returning, id)
		}
	}
	for ids := range slices.Chunk(returning, lookUpChunk) {
		orders, err := ledger.Of(r.Store).OrdersByID(ctx, ids)
		if err != nil {
			return err
		}
		for id, order := range orders {
			if order.Status.Live() {
				d.countReturns(order, r.announced.orders[id])
			}
		}
	}
	return nil
}

// countReturns takes the order as it is before the replay.
func (d *demand) countReturns(order *domain.Order, note orderNote) {
	restocked := map[domain.ProductID]domain.Units{}
	for _, next := range note.restocks() {
		if !slices.ContainsFunc(order.Refunds, func(stored domain.Refund) bool { return stored.RefundID == next.refund }) {
			product := cmp.Or(next.product, order.ProductID)
			restocked[product] += next.units
			d.countUnits(order, product, next.at, -next.units)
		}
	}
	if note.closedAt == 0 {
		return
	}
	for line := range order.AllLines() {
		d.countUnits(order, line.ProductID, note.closedAt, restocked[line.ProductID]-line.Kept())
	}
	d.countCoupon(order, note.closedAt, -1)
}

func (d *demand) countUnits(order *domain.Order, product domain.ProductID, at domain.Time, units domain.Units) {
	d.last = max(d.last, at)
	entryIn(d.stock, product).add(order.ActivityID, at, units)
	entryIn(d.items, itemKey{order.ActivityID, product}).add(order.ActivityID, at, units)
}

func (d *demand) countCoupon(order *domain.Order, at domain.Time, count domain.Units) {
	if order.CouponID != "" {
		entryIn(d.coupons, order.CouponID).add(order.ActivityID, at, count)
	}
}
