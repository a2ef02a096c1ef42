package simulation

import "github.com/pintuan-go/pintuan/domain"

// The checks in this file read the rows and the sale's terms, and none of the model's decisions.

// taken counts the confirmed orders that match, and their units of a product, or of all if that is empty.
func (r rows) taken(product domain.ProductID, matches func(*domain.Order) bool) (orders, units domain.Units) {
	for _, o := range r.orders {
		if o.Status != domain.OrderConfirmed || !matches(o) {
			continue
		}
		orders++
		for line := range o.AllLines() {
			if product == "" || line.ProductID == product {
				units += line.Quantity
			}
		}
	}
	return orders, units
}

// checkLimits is P2. By now, every live order is confirmed.
func (w *world) checkLimits(r rows) {
	db, terms := w.processes[0].store, w.model
	for id, stock := range terms.stock {
		product, err := db.Product(w.Context(), id)
		must(w.T, err)
		_, sold := r.taken(id, func(*domain.Order) bool { return true })
		if sold > stock || *product != (domain.Product{ProductID: id, Available: stock - sold, Sold: sold}) {
			w.Errorf("P2: %d of %d units are sold, and the row is %+v", sold, stock, *product)
		}
	}
	coupon, err := db.Coupon(w.Context(), terms.coupon.CouponID)
	must(w.T, err)
	if used, _ := r.taken("", func(o *domain.Order) bool { return o.CouponID != "" }); coupon.Available < 0 || used+coupon.Available != *terms.coupon.Total {
		w.Errorf("P2: of %d coupons, %d are used and %d left", *terms.coupon.Total, used, coupon.Available)
	}
	for _, o := range r.orders {
		if o.Status == domain.OrderConfirmed {
			w.checkShare(r, o, terms.activities[o.ActivityID])
		}
		if o.ConfirmedAt != 0 && o.Solo {
			w.seen["confirmed solo"]++
		}
		if o.ConfirmedAt != 0 && len(o.Lines) > 0 {
			w.seen["confirmed cart"]++
		}
	}
}

func (w *world) checkShare(r rows, o *domain.Order, settings domain.Settings) {
	within := func(what string, taken, limit domain.Units) {
		if limit > 0 && taken > limit {
			w.Errorf("P2: %s is one of %d against a %s of %d", o.OrderID, taken, what, limit)
		}
	}
	seats, _ := r.taken("", func(other *domain.Order) bool { return !other.Solo && other.GroupID == o.GroupID })
	within("group size", seats, domain.Units(settings.GroupSize))
	_, bought := r.taken("", func(other *domain.Order) bool { return other.ActivityID == o.ActivityID && other.UserID == o.UserID })
	within("user limit", bought, settings.PerUserLimit)
	coupons, _ := r.taken("", func(other *domain.Order) bool { return other.CouponID != "" && other.UserID == o.UserID })
	within("coupon limit", coupons, w.model.coupon.PerUserLimit)
	for _, item := range settings.Items {
		if item.Quota != nil {
			_, sold := r.taken(item.ProductID, func(other *domain.Order) bool { return other.ActivityID == o.ActivityID })
			within("quota", sold, *item.Quota)
		}
	}
}

// checkTimelyPayments is P3.
func (w *world) checkTimelyPayments(r rows) {
	for _, a := range w.shop.acks {
		pay, is := a.command.(domain.Pay)
		o, p := r.orders[pay.OrderID], r.payments[pay.PaymentID]
		if !is || o == nil || p == nil || contentOf(p.Pay) != contentOf(pay) || pay.Amount != o.Amount || a.at >= o.PayBy {
			continue
		}
		if p.Reason == domain.LatePayment && o.Reason != domain.Cancelled && o.Reason != domain.FormedOnRequest {
			w.Errorf("P3: %s was acknowledged %v before the deadline, yet %s closed as %s", pay.PaymentID, o.PayBy.Sub(a.at), o.OrderID, o.Reason)
		}
		if p.Accepted && p.ReceivedAt > o.PayBy {
			w.note("payment in time decided after the deadline")
		}
	}
}

// checkOrderIsNotQueued is P3 for a payment that is given up on: its order must not have been in the log by 3 s later.
func (w *world) checkOrderIsNotQueued(pay domain.Pay, queuedAt domain.Time) {
	for _, a := range w.shop.acks {
		if place, is := a.command.(domain.Place); is && place.OrderID == pay.OrderID && a.at < queuedAt.Add(3*domain.Second) {
			w.Errorf("P3: %s is given up on while its order is in the log", pay.PaymentID)
		}
	}
}

// checkMoney is P4.
func (w *world) checkMoney(r rows) {
	backing := map[domain.OrderID]domain.Money{}
	for _, p := range r.payments {
		left := p.Amount
		for _, refund := range p.Refunds {
			if left -= refund.Amount; refund.Reason == domain.TierPrice {
				backing[p.OrderID] += refund.Amount
			}
		}
		if o := r.orders[p.OrderID]; left < 0 || left > 0 && (o == nil || o.Status != domain.OrderConfirmed) {
			w.Errorf("P4: %d of %s backs no order and is not refunded", left, p.PaymentID)
		}
		backing[p.OrderID] += left
	}
	for _, o := range r.orders {
		if o.Status == domain.OrderConfirmed && backing[o.OrderID] != o.Amount {
			w.Errorf("P4: %s costs %d, and is backed by %d", o.OrderID, o.Amount, backing[o.OrderID])
		}
	}
}

// checkDeadlines is P5.
func (w *world) checkDeadlines(r rows) {
	for _, o := range r.orders {
		if o.Status == domain.OrderUnpaid || o.Status == domain.OrderPaid {
			w.Errorf("P5: %s is still %s", o.OrderID, o.Status)
		}
		if o.Reason == domain.PayTimeout && o.ClosedAt < o.PayBy {
			w.Errorf("P5: %s closed %v early", o.OrderID, o.PayBy.Sub(o.ClosedAt))
		}
	}
	for _, g := range r.groups {
		formedShort := g.Status == domain.GroupFormed && g.Reason == "" && len(g.Members) < g.Size
		if formedShort {
			w.seen["group.formed at_deadline"]++
		}
		if g.Status == domain.GroupOpen || (formedShort || g.Reason == domain.DeadlinePassed) && g.SettledAt < g.EndsAt {
			w.Errorf("P5: group %s, which ends at %v, is %s as of %v", g.GroupID, g.EndsAt, g.Status, g.SettledAt)
		}
	}
}
