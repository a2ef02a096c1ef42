package ledger

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// One round of a relay takes at most relayRows rows, and stops at relayBytes of stored payload.
const (
	relayRows  = 500
	relayBytes = 256 << 10
)

// RelayEvents hands the oldest undelivered events to send, and forgets them once
// it returns nil. It reports whether there were any. send must honour its
// context, and may be given the same events again. A damaged row is parked, and so
// is an event that send refuses with broker.ErrTooLarge.
func (l *Ledger) RelayEvents(ctx context.Context, send func(context.Context, []broker.Record) error) (bool, error) {
	return l.RelayEventsWithReport(ctx, send, func(*Parked) {})
}

// RelayEventsWithReport is RelayEvents, and calls report with each message that it has parked.
func (l *Ledger) RelayEventsWithReport(ctx context.Context, send func(context.Context, []broker.Record) error, report func(*Parked)) (bool, error) {
	var parked []*Parked
	found, err := l.relay(ctx, toEvents, func(tx session, rows []*outboxRow) ([]*Parked, error) {
		parked = nil
		var records []broker.Record
		for _, row := range rows {
			events, damage := row.events()
			if records = append(records, events...); damage != nil {
				parked = append(parked, ParkedRow(broker.EventLane, damage, broker.Record{Value: row.payload, Time: row.writtenAt}))
			}
		}
		tooLarge, err := sendFitting(tx.Gorm.Statement.Context, records, send)
		parked = append(parked, tooLarge...)
		return parked, err
	})
	if err != nil {
		return found, err
	}
	for _, message := range parked {
		report(message)
	}
	return found, nil
}

// sendFitting sends the events in order, and finds those that are too large by halving.
func sendFitting(ctx context.Context, events []broker.Record, send func(context.Context, []broker.Record) error) (tooLarge []*Parked, err error) {
	if len(events) == 0 {
		return nil, nil
	}
	if err = send(ctx, events); !errors.Is(err, broker.ErrTooLarge) {
		return nil, err
	}
	if len(events) == 1 {
		return []*Parked{{Lane: broker.EventLane, Record: events[0], Problem: "the queue refuses this event: " + err.Error()}}, nil
	}
	for half := range slices.Chunk(events, (len(events)+1)/2) {
		refused, err := sendFitting(ctx, half, send)
		if err != nil {
			return nil, err
		}
		tooLarge = append(tooLarge, refused...)
	}
	return tooLarge, nil
}

// RelayWakeups is RelayEvents for timers. Its now is read after they were committed.
// It drops a row that it cannot decode, which would hold up all others: the sweep finds those deadlines.
func (l *Ledger) RelayWakeups(ctx context.Context, send func(ctx context.Context, now domain.Time, wakeups []broker.Wakeup) error) (bool, error) {
	return l.relay(ctx, toTimer, func(tx session, rows []*outboxRow) ([]*Parked, error) {
		var all []broker.Wakeup
		for _, row := range rows {
			var wakeups []broker.Wakeup
			if json.Unmarshal(row.payload, &wakeups) == nil {
				all = append(all, wakeups...)
			}
		}
		now, err := tx.Now()
		if err != nil {
			return nil, err
		}
		return nil, send(tx.Gorm.Statement.Context, now, all)
	})
}

// relay selects what is undelivered every time, since a cursor would skip a late
// commit. Concurrent relays pass over the rows that it has locked. On SQLite that lock
// would stop every writer, so none is taken: there, another process only causes repeats.
// What send returns is parked in the transaction that deletes the rows.
func (l *Ledger) relay(ctx context.Context, to destination, send func(session, []*outboxRow) ([]*Parked, error)) (found bool, err error) {
	round := func(reading session, write func(func(session) error) error) error {
		rows, err := reading.claim(to)
		if found = len(rows) > 0; err != nil || !found {
			return err
		}
		unsent, err := send(reading, rows)
		if err != nil {
			return err
		}
		return write(func(tx session) error {
			if err := tx.parkEvents(unsent); err != nil {
				return err
			}
			return tx.deleteOutbox(to, sqldb.Map(rows, func(row *outboxRow) string { return row.id }))
		})
	}
	if l.DB.Dialect.IsServer() {
		err = l.transact(ctx, func(tx session) error {
			return round(tx, func(work func(session) error) error { return work(tx) })
		})
	} else {
		ctx, cancel := context.WithTimeout(ctx, sqldb.Timeout)
		defer cancel()
		err = round(l.reader(ctx), func(work func(session) error) error { return l.transact(ctx, work) })
	}
	return found, err
}

func (s session) outboxTo(to destination) *gorm.DB {
	return s.From(outboxTable.Name, sqldb.PrimaryKey).Where("destination = ?", to).Order("outbox_id")
}

func (s session) claim(to destination) ([]*outboxRow, error) {
	var sizes []struct {
		OutboxID string
		Bytes    int
	}
	unclaimed := clause.Locking{Strength: clause.LockingStrengthUpdate, Options: clause.LockingOptionsSkipLocked}
	err := s.outboxTo(to).Select("outbox_id, LENGTH(payload) AS bytes").Limit(relayRows).Clauses(unclaimed).Scan(&sizes).Error
	if err != nil || len(sizes) == 0 {
		return nil, err
	}
	var ids []string
	for room := relayBytes; room > 0 && len(ids) < len(sizes); {
		next := sizes[len(ids)]
		ids, room = append(ids, next.OutboxID), room-next.Bytes
	}
	return outboxTable.Read(s.outboxTo(to).Where("outbox_id IN ?", ids))
}

func (s session) deleteOutbox(to destination, ids []string) error {
	return s.Gorm.Exec(s.Dialect.DeleteByKey(outboxTable.Name)+" WHERE destination = ? AND outbox_id IN ?", to, ids).Error
}
