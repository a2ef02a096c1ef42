package dbtest

import (
	"strings"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/scenario"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Tables reads every row of the sale.
func (s Shop) Tables() *scenario.Tables {
	tables, err := s.Sale.Tables(s.Context())
	Check(s.T, err)
	return tables
}

// Remaining is a column's values in order, with spaces between them.
func (s Shop) Remaining(table, column string) string {
	var values []string
	Check(s.T, s.Ledger.DB.Reader(s.Context()).Gorm.Table(table).Order(column).Pluck(column, &values).Error)
	return strings.Join(values, " ")
}

// Decode reads events.
func (s Shop) Decode(records []broker.Record) []domain.Event {
	return sqldb.Map(records, func(record broker.Record) domain.Event {
		event, err := broker.DecodeEvent(record)
		Check(s.T, err)
		return event
	})
}

// Announced empties the outbox of its events, and returns them.
func (s Shop) Announced() []domain.Event {
	records, err := Drain(s.Context(), s.Store)
	Check(s.T, err)
	return s.Decode(records)
}

// AnnouncedOrders is the order of each event of Announced.
func (s Shop) AnnouncedOrders() []domain.OrderID {
	return sqldb.Map(s.Announced(), func(event domain.Event) domain.OrderID { return event.Order.OrderID })
}

// ExpectViolations wants the audit to find what Named accepts.
func (s Shop) ExpectViolations(want string) {
	s.Helper()
	if found, err := Violations(s.Context(), s.Store, audit.DefaultGrace); err != nil || !Named(found, want) {
		s.Errorf("the audit found %v, %v; want %q", found, err, want)
	}
}

// Named reports whether the violations are about exactly the rows in want: "table/id" each, with spaces between them.
func Named(found []audit.Violation, want string) bool {
	return strings.Join(sqldb.Map(found, func(v audit.Violation) string { return v.Table + "/" + v.ID }), " ") == want
}
