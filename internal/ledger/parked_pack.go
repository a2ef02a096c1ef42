package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/pack"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Besides commands, parked_messages holds damaged packs of the outbox and of the log, and events that the queue refuses.

// LogPacksTable is the table of package tablelog, whose damaged rows are parked here.
const LogPacksTable = "log_packs"

// rowKeyMark comes before the table and before the id in the key of a parked row. No activity's id has a control character.
const rowKeyMark = "\x00"

// parkedKeys is the table without the records' values.
var parkedKeys = sqldb.Table[Parked]{Name: parkedTable.Name, Columns: slices.DeleteFunc(slices.Clone(parkedTable.Columns), func(c sqldb.Column[Parked]) bool { return c.Name == "record_value" })}

// ParkedRow is the message for a damaged pack, whose bytes are the record's value.
func ParkedRow(lane broker.Lane, damage *domain.BadRowError, record broker.Record) *Parked {
	record.Key = []byte(rowKeyMark + damage.Table + rowKeyMark + damage.ID)
	return &Parked{Lane: lane, Record: record, Problem: damage.Error()}
}

// storedRow names the row that a message of ParkedRow holds.
func (p *Parked) storedRow() (table, id string, isRow bool) {
	for _, table := range []string{outboxTable.Name, LogPacksTable} {
		if id, isRow = strings.CutPrefix(string(p.Record.Key), rowKeyMark+table+rowKeyMark); isRow {
			return table, id, true
		}
	}
	return "", "", false
}

// holdsCommand is false for a damaged pack and for an event.
func (p *Parked) holdsCommand() bool {
	_, _, isRow := p.storedRow()
	return !isRow && p.Lane != broker.EventLane
}

// parkEvents leaves what the relay cannot publish to an operator. If a replayed event fails again, its parked message is reused.
func (s session) parkEvents(messages []*Parked) error {
	if len(messages) == 0 {
		return nil
	}
	now, err := s.Now()
	if err != nil {
		return err
	}
	for _, message := range messages {
		// Two rows may be spoiled with the same bytes, so the id depends on the key too.
		message.ID = messageID(slices.Concat(message.Record.Key, message.Record.Value))
		message.ParkedAt, message.Record.Time = now, cmp.Or(message.Record.Time, now)
		message.fail(message.Problem, now, 0)
	}
	return parkedTable.Upsert(s.Session, messages)
}

// ParkLogPack parks a damaged pack of the log, and reports whether that had not been done. One of the control
// lane may have held payments for any order, so expiry is then held until an operator releases it.
func (l *Ledger) ParkLogPack(ctx context.Context, message *Parked) (isNew bool, err error) {
	holds := message.Lane == broker.ControlLane
	if holds {
		message.Problem += "; expiry is held, since it may have had payments: send those again, then run pintuan expiry release"
	}
	err = l.transact(ctx, func(tx session) error {
		fresh, err := tx.park([]*Parked{message}, 0)
		if isNew = len(fresh) > 0; err != nil || !isNew || !holds {
			return err
		}
		if since, err := tx.pin(heldSinceRow, 0); err != nil || since != 0 {
			return err
		}
		return tx.repin(heldSinceRow, int64(message.ParkedAt))
	})
	return isNew, err
}

// republish replays a message that holds no command. Its events go back into the outbox, and the
// message counts as applied. If they cannot, it stays failed.
func (s session) republish(p *Parked, now domain.Time) error {
	packed, err := p.packOfEvents()
	if err != nil {
		p.Retries++
		p.fail(err.Error(), now, 0)
		return nil
	}
	p.State, p.RetryAt, p.SettledAt = ParkedApplied, 0, now
	// This id sorts before those of the batches, so the events are the next to go.
	return outboxTable.InsertMissing(s.Session, []*outboxRow{{toEvents, "0-" + p.ID, now, packed}})
}

func (p *Parked) packOfEvents() ([]byte, error) {
	switch table, id, _ := p.storedRow(); table {
	case LogPacksTable:
		return nil, errors.New(p.Problem)
	case outboxTable.Name:
		if _, damage := (&outboxRow{id: id, payload: p.Record.Value}).events(); damage != nil {
			return nil, damage
		}
		return p.Record.Value, nil
	default:
		var packed pack.Packer
		packed.Add(p.Record.Key, p.Record.Value)
		return packed.Take(), nil
	}
}
