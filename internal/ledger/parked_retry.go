package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// RetryParked tries the message that is due first, and returns it as it
// is afterwards, or nil if none is due. After retries failures it is ParkedFailed.
func (l *Ledger) RetryParked(ctx context.Context, retries int) (*Parked, error) {
	var due []string
	err := l.readWithTimeout(ctx, func(reading session) error {
		now, err := reading.Now()
		if err != nil {
			return err
		}
		return reading.From(parkedTable.Name, "parked_messages_by_retry").Where("retry_at <= ?", now).Order("retry_at").Limit(1).Pluck("message_id", &due).Error
	})
	if err != nil || len(due) == 0 {
		return nil, err
	}
	// Another consumer may have tried it meanwhile.
	return l.try(ctx, due[0], retries, func(p *Parked, now domain.Time) bool { return p.RetryAt != 0 && p.RetryAt <= now })
}

// ReplayParked tries a message once more, now, and returns it as it is
// afterwards: applied, or failed with its new problem. A settled one stays as it is.
func (l *Ledger) ReplayParked(ctx context.Context, id string) (*Parked, error) {
	return l.try(ctx, id, 0, unsettled)
}

// DiscardParked gives up on a message: see engine.Request.Discard. A settled one stays as
// it is. If recording the outcome fails too, with ErrPoison, the message stays parked.
func (l *Ledger) DiscardParked(ctx context.Context, id string) (*Parked, error) {
	return l.changeParked(ctx, id, unsettled, func(tx session, p *Parked, now domain.Time) error {
		command, err := broker.DecodeCommand(p.Lane, p.Record.Value)
		if once, hasID := command.(domain.OnceCommand); hasID && err == nil {
			if _, err := tx.apply([]engine.Request{{Command: once, Discard: true}}, false); err != nil {
				return err
			}
		}
		return tx.settle(p, ParkedDiscarded, command, now)
	})
}

func unsettled(p *Parked, _ domain.Time) bool { return !p.State.Settled() }

// try applies the command and marks the message in one transaction. A failure of its own is recorded in a second.
func (l *Ledger) try(ctx context.Context, id string, retries int, wanted func(*Parked, domain.Time) bool) (*Parked, error) {
	message, err := l.changeParked(ctx, id, wanted, func(tx session, p *Parked, now domain.Time) error {
		return tx.markLocked(tx.applyParked(p, now))
	})
	if !errors.Is(err, sqldb.ErrPoison) && !errors.Is(err, sqldb.ErrLocked) {
		return message, err
	}
	return l.changeParked(ctx, id, wanted, func(_ session, p *Parked, now domain.Time) error {
		if p.WaitsFor == WaitForLock && errors.Is(err, sqldb.ErrLocked) {
			return nil
		}
		p.Retries, p.WaitsFor = p.Retries+1, ""
		p.fail(err.Error(), now, retries)
		p.pollForUpgrade(err, now)
		return nil
	})
}

func (s session) applyParked(p *Parked, now domain.Time) error {
	if !p.holdsCommand() {
		return s.republish(p, now)
	}
	command, err := broker.DecodeCommand(p.Lane, p.Record.Value)
	if err != nil {
		return fmt.Errorf("%w: %w", sqldb.ErrPoison, err)
	}
	if expire, is := command.(domain.Expire); is {
		// Its bad row may have been mended.
		if _, err := s.restore(expire.ActivityID, domain.LatestTime); err != nil {
			return err
		}
	}
	changes, err := s.apply([]engine.Request{{Command: command, QueuedAt: p.Record.Time, MayWait: true}}, true)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(changes.BadRows, func(bad engine.BadRow) bool { return badRowMessageID(bad.BadRowError) == p.ID }); at >= 0 {
		return fmt.Errorf("%w: %w", sqldb.ErrPoison, changes.BadRows[at].BadRowError)
	}
	if len(changes.Results) == 0 {
		// An expiry that did not finish in one batch is retried at once.
		p.State, p.RetryAt = ParkedWaiting, now
		return nil
	}
	switch still := unapplied(command, changes.Results[0]); {
	case still == nil:
		return s.settle(p, ParkedApplied, command, now)
	case still.WaitsFor == "":
		return fmt.Errorf("%w: %s", sqldb.ErrPoison, still.Problem)
	default:
		p.State, p.RetryAt, p.WaitsFor, p.Problem = ParkedWaiting, 0, still.WaitsFor, still.Problem
		return nil
	}
}

// changeParked locks a message and, if it is wanted, has change alter it in the same transaction.
func (l *Ledger) changeParked(ctx context.Context, id string, wanted func(*Parked, domain.Time) bool, change func(session, *Parked, domain.Time) error) (message *Parked, err error) {
	err = l.transact(ctx, func(tx session) error {
		if message, err = sqldb.First(sqldb.ReadKeys(tx.Session, parkedTable, []string{id}, parkedTable.Locked)); err != nil {
			return err
		}
		now, err := tx.Now()
		if err != nil || !wanted(message, now) {
			return err
		}
		if err := change(tx, message, now); err != nil {
			return err
		}
		return parkedTable.Upsert(tx.Session, []*Parked{message})
	})
	if err != nil {
		return nil, err
	}
	return message, nil
}

// settle also sets a timer for what expiry has passed over meanwhile. command is nil if the record cannot be decoded.
func (s session) settle(p *Parked, state ParkedState, command domain.Command, now domain.Time) error {
	var activities []domain.ActivityID
	if expire, is := command.(domain.Expire); is {
		activities = append(activities, expire.ActivityID)
	}
	if p.PaysOrder != "" {
		if err := s.From(tables.Orders.Name, sqldb.PrimaryKey).Where("order_id = ?", p.PaysOrder).Pluck("activity_id", &activities).Error; err != nil {
			return err
		}
	}
	p.State, p.RetryAt, p.SettledAt, p.PaysOrder, p.PlacesOrder, p.WaitsFor = state, 0, now, "", "", ""
	return s.wakeExpiry(activities, now)
}
