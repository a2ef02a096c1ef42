package ledger

import (
	"context"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// Names of the pinned times that say when the deployment last worked, and what its latest outage was.
const (
	processAliveRow = "process-alive-at"
	apiAliveRow     = "api-alive-at"
	outageStartRow  = "outage-start"
	outageEndRow    = "outage-end"
	// outageFloorRow is the deadline before which no order waits any longer, so that outage after outage cannot keep one open for ever.
	outageFloorRow = "outage-floor"
)

// outageGap is the longest pause between the failures of one outage.
const outageGap = 5 * domain.Second

// Pulse is when the deployment was last seen to work. A time is zero if it never was.
type Pulse struct {
	Now domain.Time
	// Process is when any process last reached both the log and the database, and API when one that serves the API did.
	Process, API domain.Time
}

// Pulse reads what Beat has written.
func (l *Ledger) Pulse(ctx context.Context) (pulse Pulse, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		if pulse.Now, err = reading.Now(); err != nil {
			return err
		}
		times, err := reading.pinnedTimes(processAliveRow, apiAliveRow)
		pulse.Process, pulse.API = times[processAliveRow], times[apiAliveRow]
		return err
	})
	return pulse, err
}

// DeadlineNear reports whether an order falls due within a second of a time.
func (l *Ledger) DeadlineNear(ctx context.Context, at domain.Time) (near bool, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		near, err = sqldb.AnyRow(reading.dueBy(tables.Orders.Name, at.Add(domain.Second)).Where("due_at > ?", at.Add(-domain.Second)))
		return err
	})
	return near, err
}

// Beat records that this process works, and whether it serves the API.
func (l *Ledger) Beat(ctx context.Context, servesAPI bool) error {
	return l.transact(ctx, func(tx session) error {
		now, err := tx.Now()
		if err != nil {
			return err
		}
		rows := []*pinnedTime{{processAliveRow, now}}
		if servesAPI {
			rows = append(rows, &pinnedTime{apiAliveRow, now})
		}
		return tx.setTimes(rows)
	})
}

// NoteOutage records that notices may have failed from start to end. The orders that were payable then stay open
// until the providers have sent them again, but at most for longest after end.
// An order that was due more than longest before the outage began does not wait. It reports whether there are any such orders. Noting an outage twice changes nothing.
func (l *Ledger) NoteOutage(ctx context.Context, start, end domain.Time, longest domain.Duration) (affected bool, err error) {
	err = l.transact(ctx, func(tx session) error {
		if affected, err = tx.anyOrderAtRisk(end); err != nil || !affected {
			return err
		}
		if _, err := sqldb.ReadKeys(tx.Session, pinnedTimesTable, []string{resumesAtRow}, pinnedTimesTable.Locked); err != nil {
			return err
		}
		was, err := tx.pinnedTimes(resumesAtRow, outageStartRow, outageEndRow, outageFloorRow)
		if err != nil {
			return err
		}
		from, to := start, max(end, was[outageEndRow])
		if was[outageStartRow] != 0 && start <= was[resumesAtRow] {
			// A notice that was sent again may have met this outage, and its next try is further off. So the two count as one.
			from = min(start, was[outageStartRow])
		}
		floor := was[outageFloorRow]
		if start.Sub(was[outageEndRow]) > min(outageGap, longest/4) {
			// Only a new outage gives up on old orders. While one continues, the orders that it protects stay protected.
			floor = max(floor, start.Add(-longest))
		}
		resumesAt := max(was[resumesAtRow], to.Add(min(resendWait(to.Sub(from)), longest)))
		return tx.setTimes([]*pinnedTime{
			{outageStartRow, from}, {outageEndRow, to}, {resumesAtRow, resumesAt}, {outageFloorRow, floor},
		})
	})
	return affected && err == nil, err
}

// AnyOrderAtRisk reports whether an outage up to end could keep any order open.
func (l *Ledger) AnyOrderAtRisk(ctx context.Context, end domain.Time) (atRisk bool, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		atRisk, err = reading.anyOrderAtRisk(end)
		return err
	})
	return atRisk, err
}

// anyOrderAtRisk is false if no order is unpaid, and none has fallen due by end.
func (s session) anyOrderAtRisk(end domain.Time) (bool, error) {
	for _, orders := range []*gorm.DB{tables.OrdersIn(s.Session, domain.OrderUnpaid), s.dueBy(tables.Orders.Name, end)} {
		if found, err := sqldb.AnyRow(orders); err != nil || found {
			return found, err
		}
	}
	return false, nil
}
