// Package export is `pintuan export`: CSV for reconciliation, which a spreadsheet opens without changing or running any of it.
package export

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Kind is what an export lists.
type Kind string

// The kinds.
const (
	Payments Kind = "payments"
	Refunds  Kind = "refunds"
	Orders   Kind = "orders"
	// Lines has a row for each product of each order.
	Lines Kind = "lines"
)

// Request says what to export.
type Request struct {
	Kind   Kind
	Period sqldb.Period
	// Zone is that of the times in the file. It is required.
	Zone *time.Location
	// Rejected adds the rejected orders.
	Rejected bool
}

// Write streams the rows of one snapshot, and returns their number.
func (r Request) Write(ctx context.Context, db *sqldb.DB, out io.Writer) (int, error) {
	statuses := slices.DeleteFunc(domain.OrderStatuses(), func(status domain.OrderStatus) bool { return status == domain.OrderRejected && !r.Rejected })
	switch r.Kind {
	case Payments:
		return writeSheet(out, r.Zone, paymentColumns, func(visit func(*domain.PaymentView) error) error { return EachPayment(ctx, db, r.Period, visit) })
	case Refunds:
		return writeSheet(out, r.Zone, refundColumns, func(visit func(*domain.Refund) error) error { return EachRefund(ctx, db, r.Period, visit) })
	case Orders:
		return writeSheet(out, r.Zone, orderColumns, func(visit func(*domain.Order) error) error { return EachOrder(ctx, db, r.Period, statuses, visit) })
	case Lines:
		return writeSheet(out, r.Zone, lineColumns, func(visit func(*orderLine) error) error { return eachLine(ctx, db, r.Period, statuses, visit) })
	}
	return 0, fmt.Errorf("there is no export of %q", r.Kind)
}

// excelRows is the most that a sheet holds below its header.
const excelRows = 1<<20 - 1

// Summary states the exact period, the zone and the count.
func (r Request) Summary(rows int) string {
	spell := func(at domain.Time) string { return at.Std().In(r.Zone).Format(time.RFC3339Nano) }
	summary := fmt.Sprintf("Exported %s from %s up to but not including %s, in time zone %s. Rows: %d.", r.Kind, spell(r.Period.From), spell(r.Period.To), r.Zone, rows)
	if rows > excelRows {
		summary += fmt.Sprintf(" Excel shows only the first %d: export shorter periods for it.", excelRows)
	}
	return summary
}
