package audit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
)

// Promise names one of the promises that the audit checks.
type Promise string

// The promises.
const (
	PromiseOneOutcome Promise = "P1"
	PromiseLimits     Promise = "P2"
	PromiseMoney      Promise = "P4"
	PromiseDeadlines  Promise = "P5"
	PromiseAnnounced  Promise = "P6"
)

// Violation is a row that breaks a promise.
type Violation struct {
	Promise Promise `json:"promise"`
	// Kind is what the row is, such as "order", and ID which one.
	Kind string `json:"kind"`
	ID   string `json:"id"`
	// Table is set if the row is damaged or missing.
	Table   string `json:"table,omitzero"`
	Problem string `json:"problem"`
}

func (v Violation) String() string {
	return fmt.Sprintf("%s: %s %q: %s", v.Promise, v.Kind, v.ID, v.Problem)
}

// Auditor checks the rows of one snapshot against the promises. Show it every
// row once, in this order: orders, groups, payments and refunds, activities, and the rest. Then
// call Finish. Its memory grows with the products, activities and bad rows, not with the orders.
type Auditor struct {
	now    domain.Time
	grace  domain.Duration
	report func(Violation)

	// Expiry is not expected before resumesAt, nor at all of the rows in excused.
	resumesAt domain.Time
	excused   map[finding]bool

	// What the orders seen so far add up to.
	stock    map[domain.ProductID]domain.Product
	taken    map[domain.ActivityID]map[domain.ProductID]domain.Units
	redeemed map[domain.CouponID]domain.Units

	bad      map[rowKey]bool
	suspects []suspect
	// missingOrders counts the orders whose rows are missing, and missingUnits is what they held.
	missingOrders map[domain.ActivityID]domain.Units
	missingUnits  map[domain.ProductID]domain.Units
}

// NewAuditor reports each violation as it is found, or at Finish if a bad row may explain it.
// What has been overdue for less than grace is none.
func NewAuditor(now domain.Time, grace domain.Duration, report func(Violation)) *Auditor {
	return &Auditor{
		now: now, grace: grace, report: report, excused: map[finding]bool{},
		stock: map[domain.ProductID]domain.Product{}, taken: map[domain.ActivityID]map[domain.ProductID]domain.Units{}, redeemed: map[domain.CouponID]domain.Units{},
		bad: map[rowKey]bool{}, missingOrders: map[domain.ActivityID]domain.Units{}, missingUnits: map[domain.ProductID]domain.Units{},
	}
}

// ExpiryResumes tells the auditor when the latest hold on expiry ends or ended. Nothing is overdue before then.
func (a *Auditor) ExpiryResumes(at domain.Time) { a.resumesAt = at }

// AwaitsParkedPayment tells the auditor, before it sees them, of an order and its group that expiry skips.
func (a *Auditor) AwaitsParkedPayment(order domain.OrderID, group domain.GroupID) {
	a.excused[finding{a, "order", string(order)}], a.excused[finding{a, "group", string(group)}] = true, true
}

// finding reports on one row.
type finding struct {
	auditor  *Auditor
	kind, id string
}

func (f finding) violation(promise Promise, problem string) Violation {
	return Violation{Promise: promise, Kind: f.kind, ID: f.id, Problem: problem}
}

func (f finding) fail(promise Promise, problem string) {
	f.auditor.report(f.violation(promise, problem))
}

// checkDeadline checks a row that must be woken by deadline. Its dueAt is negative while it is
// set aside. needs lists the rows without which expiry cannot deal with it.
func (f finding) checkDeadline(dueAt, deadline domain.Time, needs func() []rowKey) {
	if dueAt == 0 || max(dueAt, -dueAt) > deadline {
		f.fail(PromiseDeadlines, fmt.Sprintf("is not scheduled to expire by its deadline, %v", deadline))
		return
	}
	if a := f.auditor; a.now.Sub(max(deadline, a.resumesAt)) > a.grace && !a.excused[f] {
		f.failUnlessBad(needs(), PromiseDeadlines, fmt.Sprintf("has been overdue since %v", deadline))
	}
}

// Product checks a product against the sum of its adjustments, and its orders.
func (a *Auditor) Product(product *domain.Product, adjusted domain.Units) {
	f := finding{a, "product", string(product.ProductID)}
	if min(product.Available, product.Held, product.Sold) < 0 {
		f.fail(PromiseLimits, fmt.Sprintf("has a negative count: available %d, held %d, sold %d", product.Available, product.Held, product.Sold))
	}
	if total := product.Available + product.Held + product.Sold; total != adjusted {
		f.fail(PromiseLimits, fmt.Sprintf("has %d units in all, but its adjustments add up to %d", total, adjusted))
	}
	want := a.stock[product.ProductID]
	held, sold := product.Held-want.Held, product.Sold-want.Sold
	if min(held, sold) < 0 || held+sold > a.missingUnits[product.ProductID] {
		f.fail(PromiseLimits, fmt.Sprintf("has %d held and %d sold, but its orders add up to %d and %d", product.Held, product.Sold, want.Held, want.Sold))
	}
	delete(a.stock, product.ProductID)
}

// Activity checks an activity's quotas against its orders.
func (a *Auditor) Activity(activity *domain.Activity) {
	f := finding{a, "activity", string(activity.ActivityID)}
	ordered := a.taken[activity.ActivityID]
	delete(a.taken, activity.ActivityID)
	if err := (domain.PutActivity{ActivityID: activity.ActivityID, Settings: activity.Settings}).Validate(); err != nil {
		a.damaged("activities", f.id, "column settings: "+err.Error())
	}
	if len(activity.Taken) == 0 && slices.ContainsFunc(slices.Collect(maps.Values(ordered)), func(units domain.Units) bool { return units > 0 }) {
		a.damaged("activities", f.id, "column taken: it is empty, though there are live orders")
	}
	if a.bad[rowKey{f.kind, f.id}] {
		return
	}
	products := slices.AppendSeq(slices.Collect(maps.Keys(ordered)), maps.Keys(activity.Taken))
	slices.Sort(products)
	for _, product := range slices.Compact(products) {
		if extra := activity.Taken[product] - ordered[product]; extra > 0 && a.missingOrders[activity.ActivityID] > 0 {
			a.missingUnits[product] += extra
		} else if extra != 0 {
			f.fail(PromiseLimits, fmt.Sprintf("counts %d units of %q as taken, but its orders add up to %d", activity.Taken[product], product, ordered[product]))
		}
		if item := activity.Item(product); item != nil && item.Quota != nil && ordered[product] > *item.Quota {
			f.fail(PromiseLimits, fmt.Sprintf("has orders for %d units of %q, over its quota of %d", ordered[product], product, *item.Quota))
		}
	}
}

// Buyer checks the units in one buyer's live orders against the activity's LoosestUserLimit.
func (a *Auditor) Buyer(buyer engine.Buyer, bought, limit domain.Units) {
	if limit > 0 && bought > limit {
		f := finding{a, "user", string(buyer.UserID)}
		f.fail(PromiseLimits, fmt.Sprintf("has %d units in activity %q, over its limit of %d", bought, buyer.ActivityID, limit))
	}
}

// Coupon checks a coupon against the orders that hold it.
func (a *Auditor) Coupon(coupon *domain.Coupon) {
	held := a.redeemed[coupon.CouponID]
	var missingOrders domain.Units
	for _, count := range a.missingOrders {
		missingOrders += count
	}
	if unexplained := *coupon.Total - coupon.Available - held; coupon.Available < 0 || unexplained < 0 || unexplained > missingOrders {
		f := finding{a, "coupon", string(coupon.CouponID)}
		f.fail(PromiseLimits, fmt.Sprintf("has %d available of %d, but %d live orders hold it", coupon.Available, *coupon.Total, held))
	}
	delete(a.redeemed, coupon.CouponID)
}

// Holder checks how many of one user's live orders hold a coupon against its LoosestUserLimit.
func (a *Auditor) Holder(holder engine.Holder, redeemed, limit domain.Units) {
	if limit > 0 && redeemed > limit {
		f := finding{a, "user", string(holder.UserID)}
		f.fail(PromiseLimits, fmt.Sprintf("holds coupon %q %d times, over its limit of %d", holder.CouponID, redeemed, limit))
	}
}

// Task checks that a task fires, and not early.
func (a *Auditor) Task(task *domain.Task) {
	f := finding{a, "task", string(task.TaskID)}
	switch {
	case task.Status == domain.TaskWaiting:
		f.checkDeadline(task.WakeAt, max(task.DueAt, task.PutAt), func() []rowKey { return []rowKey{keyOf("task", task.TaskID), keyOf("activity", "")} })
	case task.Status == domain.TaskFired && task.EndedAt < task.DueAt:
		f.fail(PromiseDeadlines, fmt.Sprintf("fired at %v, before it was due, %v", task.EndedAt, task.DueAt))
	case task.Status != domain.TaskFired && task.Status != domain.TaskDeleted:
		f.fail(PromiseOneOutcome, fmt.Sprintf("has the unknown status %q", task.Status))
	}
}

// Undelivered checks a stored pack of events that has not been published yet.
func (a *Auditor) Undelivered(id string, writtenAt domain.Time) {
	if a.now.Sub(writtenAt) > a.grace && !a.bad[keyOf("outbox row", id)] {
		finding{a, "outbox row", id}.fail(PromiseAnnounced, fmt.Sprintf("holds events that have waited since %v", writtenAt))
	}
}

// Unpublished reports a parked message that holds an event.
func (a *Auditor) Unpublished(message, problem string) {
	finding{a, "message", message}.fail(PromiseAnnounced, "holds an event that has not been published: "+problem)
}

// Finish reports the products, coupons and activities that have orders and were never shown, and what no bad row explains.
func (a *Auditor) Finish() {
	for _, id := range slices.Sorted(maps.Keys(a.stock)) {
		a.Missing("products", string(id), "a live order")
	}
	for _, id := range slices.Sorted(maps.Keys(a.redeemed)) {
		a.Missing("coupons", string(id), "a live order")
	}
	for _, id := range slices.Sorted(maps.Keys(a.taken)) {
		a.Missing("activities", string(id), "an order")
	}
	a.reportSuspects()
}
