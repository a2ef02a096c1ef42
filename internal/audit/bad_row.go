package audit

import (
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// A bad row is one violation. What its neighbours suffer because of it is none: they are
// overdue because expiry cannot load it, or their totals lack its share.

// maxSuspects bounds the auditor's memory. Past it, a violation is reported even if a bad row may explain it.
const maxSuspects = 100_000

// auditedTables gives the kind of each table's rows, and the promise that a bad one breaks.
var auditedTables = map[string]struct {
	kind    string
	promise Promise
}{
	"orders":             {"order", PromiseOneOutcome},
	"log_packs":          {"log pack", PromiseOneOutcome},
	"buy_groups":         {"group", PromiseLimits},
	"activities":         {"activity", PromiseLimits},
	"products":           {"product", PromiseLimits},
	"coupons":            {"coupon", PromiseLimits},
	"payments":           {"payment", PromiseMoney},
	"refunds":            {"refund", PromiseMoney},
	"tasks":              {"task", PromiseDeadlines},
	"outbox":             {"outbox row", PromiseAnnounced},
	"webhook_deliveries": {"webhook delivery", PromiseAnnounced},
}

// rowKey names a row by its kind and id.
type rowKey struct{ kind, id string }

func keyOf[ID ~string](kind string, id ID) rowKey { return rowKey{kind, string(id)} }

// paymentOf stands for a payment of the order, whose id is not known.
func paymentOf(order domain.OrderID) rowKey { return keyOf("payment of", order) }

// suspect is a violation unless one of the rows that it needs turns out to be bad.
type suspect struct {
	violation Violation
	needs     []rowKey
}

// BadRow reports a damaged or missing row, unless that has been done. Call it before showing a damaged row.
func (a *Auditor) BadRow(row *domain.BadRowError) {
	table := auditedTables[row.Table]
	key := rowKey{table.kind, row.ID}
	if a.bad[key] {
		return
	}
	a.bad[key] = true
	problem := "its row in table " + row.Table + " is " + string(row.Fault)
	if row.Detail != "" {
		problem += ": " + row.Detail
	}
	a.report(Violation{Promise: table.promise, Kind: table.kind, ID: row.ID, Table: row.Table, Problem: problem})
}

func (a *Auditor) damaged(table, id, detail string) {
	a.BadRow(&domain.BadRowError{Table: table, ID: id, Fault: domain.RowDamaged, Detail: detail})
}

// Missing reports a row that does not exist, though referrer refers to it.
func (a *Auditor) Missing(table, id, referrer string) {
	a.BadRow(&domain.BadRowError{Table: table, ID: id, Fault: domain.RowMissing, Detail: referrer + " refers to it"})
}

// missingOrder also notes that the activity's totals may be higher than its remaining orders explain.
func (a *Auditor) missingOrder(id domain.OrderID, activity domain.ActivityID, referrer string) {
	if !a.bad[keyOf("order", id)] {
		a.missingOrders[activity]++
	}
	a.Missing("orders", string(id), referrer)
}

// failUnlessBad is fail, unless the audit finds one of the needed rows to be bad, now or later.
func (f finding) failUnlessBad(needs []rowKey, promise Promise, problem string) {
	if a := f.auditor; len(a.suspects) < maxSuspects {
		a.suspects = append(a.suspects, suspect{f.violation(promise, problem), needs})
	} else {
		f.fail(promise, problem)
	}
}

func (a *Auditor) reportSuspects() {
	for _, suspect := range a.suspects {
		if !slices.ContainsFunc(suspect.needs, func(row rowKey) bool { return a.bad[row] }) {
			a.report(suspect.violation)
		}
	}
}

// rowsToClose lists the rows that expiry loads to close the order.
func rowsToClose(o *domain.Order) []rowKey {
	rows := []rowKey{keyOf("order", o.OrderID), keyOf("group", o.GroupID), keyOf("activity", o.ActivityID), keyOf("coupon", o.CouponID)}
	for line := range o.AllLines() {
		rows = append(rows, keyOf("product", line.ProductID))
	}
	return rows
}

// rowsToSettle lists the rows that expiry loads to form or fail the group.
func rowsToSettle(g *domain.Group, orders map[domain.OrderID]*domain.Order) []rowKey {
	rows := []rowKey{keyOf("activity", g.ActivityID)}
	for _, member := range g.Members {
		if order := orders[member.OrderID]; order != nil {
			rows = append(rows, rowsToClose(order)...)
		} else {
			rows = append(rows, keyOf("order", member.OrderID))
		}
	}
	return rows
}

// Blocked reports an activity whose commands wait for a locked row, which problem names.
func (a *Auditor) Blocked(activity domain.ActivityID, problem string) {
	a.report(Violation{Promise: PromiseDeadlines, Kind: "activity", ID: string(activity), Problem: "has commands that wait, since " + problem})
}
