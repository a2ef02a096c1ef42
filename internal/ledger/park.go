package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// ProblemRunes keeps a problem within its column, so that parking never fails on its length.
const ProblemRunes = 1024

// upgradePoll is how often a record of a newer wire version is tried, in case a newer consumer has started.
const upgradePoll = 10 * domain.Second

// ParkedFor returns a message for a record that has failed with err, to be given to Park.
func ParkedFor(lane broker.Lane, record broker.Record, err error) *Parked {
	badRow, _ := errors.AsType[*domain.BadRowError](err)
	return &Parked{Lane: lane, Record: record, Problem: err.Error(), BadRow: badRow}
}

// Park stores records, and returns those that were not parked already. Set each one's Lane, Record and Problem,
// and perhaps WaitsFor, BadRow or Replaces; it sets the rest. One that can be decoded is tried again up to retries times.
func (l *Ledger) Park(ctx context.Context, messages []*Parked, retries int) (fresh []*Parked, err error) {
	err = l.transact(ctx, func(tx session) error {
		fresh, err = tx.park(messages, retries)
		return err
	})
	return fresh, err
}

func (s session) park(messages []*Parked, retries int) (fresh []*Parked, err error) {
	if len(messages) == 0 {
		return nil, nil
	}
	now, err := s.Now()
	if err != nil {
		return nil, err
	}
	isExpire := map[string]bool{}
	var replaced []string
	for _, message := range messages {
		command := message.begin(now, retries)
		_, isExpire[message.ID] = command.(domain.Expire)
		if message.Replaces != "" {
			replaced = append(replaced, message.Replaces)
		}
	}
	if err := s.deleteParked(replaced, "waits_for IS NOT NULL"); err != nil {
		return nil, err
	}
	if err := s.followOrders(messages); err != nil {
		return nil, err
	}
	stored, err := sqldb.ReadKeys(s.Session, parkedSummaries, slices.Collect(maps.Keys(isExpire)), parkedSummaries.Locked)
	if err != nil {
		return nil, err
	}
	known := sqldb.Index(map[string]*Parked{}, stored, parkedTable.IDOf)
	var reopened []string
	for _, message := range messages {
		if earlier := known[message.ID]; earlier != nil {
			// An expire leaves no outcome, so its message being settled does not make it a repeat.
			if !isExpire[message.ID] || !earlier.State.Settled() {
				continue
			}
			reopened = append(reopened, message.ID)
		}
		known[message.ID], fresh = message, append(fresh, message)
	}
	if err := s.deleteParked(reopened, "settled_at IS NOT NULL"); err != nil {
		return nil, err
	}
	return fresh, parkedTable.InsertMissing(s.Session, fresh)
}

func (s session) deleteParked(ids []string, condition string) error {
	for chunk := range slices.Chunk(ids, sqldb.KeysPerQuery) {
		if _, err := s.DeleteWhere(parkedTable.Name, "message_id IN ? AND "+condition, sqldb.Args(chunk)); err != nil {
			return err
		}
	}
	return nil
}

// begin completes a new message, and returns its command, which is nil if it cannot be decoded.
func (p *Parked) begin(now domain.Time, retries int) domain.Command {
	p.ParkedAt = now
	command, err := broker.DecodeCommand(p.Lane, p.Record.Value)
	if err != nil {
		p.ID = messageID(append(fmt.Appendf(nil, "%s %d ", p.Lane, p.Record.Position), p.Record.Value...))
		if found := broker.Salvage(p.Record.Value); found.Pays {
			p.PaysOrder = found.OrderID
		} else if p.Lane == broker.OrderLane {
			p.PlacesOrder = found.OrderID
		}
		p.fail(p.Problem, now, 0)
		p.pollForUpgrade(err, now)
		return nil
	}
	p.ID, p.ActivityID = messageIDOf(command), command.Activity()
	switch c := command.(type) {
	case domain.Pay:
		p.PaysOrder = c.OrderID
	case domain.Place:
		p.PlacesOrder = c.OrderID
	case domain.Expire:
		if p.BadRow != nil {
			p.ID = badRowMessageID(p.BadRow)
		}
	}
	if p.fail(p.Problem, now, retries); p.WaitsFor != "" {
		p.State, p.RetryAt = ParkedWaiting, 0
	}
	return command
}

// messageIDOf is the same for a command however often it is sent, and for all expires of an activity.
func messageIDOf(command domain.Command) string {
	if expire, is := command.(domain.Expire); is {
		return messageID(fmt.Appendf(nil, "expire %q", expire.ActivityID))
	}
	_, record, _ := broker.EncodeCommand(command) // it has come through the log
	return messageID(record.Value)
}

// badRowMessageID is the same for every expire that meets the row.
func badRowMessageID(row *domain.BadRowError) string {
	return messageID(fmt.Appendf(nil, "row %s %q", row.Table, row.ID))
}

func messageID(identity []byte) string {
	sum := sha256.Sum256(identity)
	return hex.EncodeToString(sum[:ParkedIDBytes/2])
}

// fail sets the nth retry for 2^n seconds from now, or leaves the message to an operator.
func (p *Parked) fail(problem string, now domain.Time, retries int) {
	p.State, p.RetryAt, p.Problem = ParkedFailed, 0, fmt.Sprintf("%.*s", ProblemRunes, strings.ToValidUTF8(problem, "?"))
	if p.Retries < retries {
		p.State, p.RetryAt = ParkedWaiting, now.Add(domain.Second<<(p.Retries+1))
	}
}

// pollForUpgrade leaves a record of a newer wire version failed, since it needs an operator, but has it tried all the same.
func (p *Parked) pollForUpgrade(cause error, now domain.Time) {
	if errors.Is(cause, broker.ErrNewerWire) {
		p.State, p.RetryAt = ParkedFailed, now.Add(upgradePoll)
	}
}
