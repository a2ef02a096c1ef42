package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Apply decides valid commands in one transaction, which also writes their
// events and timers to the outbox. It may finish only the leading ones: see
// engine.Batch.Decide. After an error the transaction may have committed;
// applying the same commands again is always safe. After ErrPoison it has not.
func (l *Ledger) Apply(ctx context.Context, requests []engine.Request) (changes *engine.Changes, err error) {
	err = l.transact(ctx, func(tx session) error {
		changes, err = tx.apply(requests, false)
		return err
	})
	if err != nil {
		return nil, err
	}
	return changes, nil
}

// apply decides and writes a batch. If it finishes all the requests, it sends ifFinished along with its own writes.
// With noWait it does not wait for a locked row that it changes, and names the row if a wait for a shared one times out.
func (s session) apply(requests []engine.Request, noWait bool, ifFinished ...sqldb.Statements) (changes *engine.Changes, err error) {
	if len(requests) == 0 {
		return new(engine.Changes), s.Exec(sqldb.InOrder(ifFinished...))
	}
	defer s.markPoison(&err)
	rows := &loader{session: s, skipsDamage: allExpire(requests)}
	batch := engine.NewBatch(requests)
	batch.Replaying = s.replay != nil
	noWait = noWait && s.Dialect.IsServer()
	if s.Dialect.IsServer() && !noWait {
		batch.Split(s.ledger.PartSize)
	}
	changes, err = batch.Decide(rows.loadFirstPart)
	switch {
	case noWait && err == nil:
		err = s.claimChanged(changes)
	case noWait && s.Dialect.IsLockTimeout(err):
		err = cmp.Or(s.findLockedRow(&batch.State), err)
	}
	if err != nil {
		return nil, err
	}
	changes.BadRows = append(changes.BadRows, rows.damagedDue...)
	large := len(changes.Events) >= largeBatch || len(requests) > s.ledger.PartSize
	all := s.InFewTrips(sqldb.InOrder(s.writes(batch, changes), func(emit func(sqldb.Statement) error) error {
		if len(changes.Results) < len(requests) {
			return nil
		}
		return sqldb.InOrder(ifFinished...)(emit)
	}))
	if large {
		all = all.BuiltAhead(s.Context())
	}
	return changes, s.Exec(all)
}

// markPoison must be deferred, in each goroutine that runs the rules.
func (s session) markPoison(err *error) {
	switch failure := recover().(type) {
	case nil:
		_, badRow := errors.AsType[*domain.BadRowError](*err)
		if !errors.Is(*err, sqldb.ErrPoison) && !errors.Is(*err, sqldb.ErrLocked) && (badRow || s.Dialect.RejectsData(*err)) {
			*err = fmt.Errorf("%w: %w", sqldb.ErrPoison, *err)
		}
	case error:
		*err = fmt.Errorf("%w: %w", sqldb.ErrPoison, failure)
	default:
		*err = fmt.Errorf("%w: %v", sqldb.ErrPoison, failure)
	}
}

// allExpire reports whether every request is an expire. Any other command must not mistake a damaged row for a missing one.
func allExpire(requests []engine.Request) bool {
	return !slices.ContainsFunc(requests, func(request engine.Request) bool {
		_, is := request.Command.(domain.Expire)
		return !is
	})
}
