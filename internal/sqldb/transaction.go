package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/pintuan-go/pintuan/internal/retry"
)

// Timeout bounds a write, and any read that a loop depends on, so
// that a half-open connection cannot hold up a partition for long.
const Timeout = 8 * time.Second

// ErrPoison marks a failure that is caused by a command or by the rows that it
// touches, and not by an outage or another transaction. Other commands may well succeed.
var ErrPoison = errors.New("the command fails on its own")

// Transact runs work in a transaction, and runs all of it again a few times if it conflicts
// with another. After any other error it may or may not have committed.
func (db *DB) Transact(ctx context.Context, work func(Session) error) error {
	return db.retryConflicts(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, Timeout)
		defer cancel()
		return db.session(ctx, db.writer).inTransaction(work, nil)
	})
}

// mostDuplicates is how often a duplicate key counts as a conflict. The next try sees
// the row that another transaction has inserted, so a real conflict does not come again.
const mostDuplicates = 5

func (db *DB) retryConflicts(ctx context.Context, try func() error) error {
	duplicates := 0
	return retry.Policy{FirstPause: 2 * time.Millisecond, LongestPause: Timeout, GiveUpAfter: Timeout}.Do(ctx, func() error {
		err := try()
		if db.Dialect.IsDuplicateKey(err) {
			if duplicates++; duplicates == mostDuplicates {
				return retry.Stop(fmt.Errorf("%w: %w", ErrPoison, err))
			}
		}
		if err != nil && !db.Dialect.IsConflict(err) {
			return retry.Stop(err)
		}
		return err
	})
}

// Snapshot runs work against one consistent view of the data, and locks nothing. It is
// for lists, counts, audits and exports, and may wait behind others of their kind.
func (db *DB) Snapshot(ctx context.Context, work func(Session) error) error {
	return db.Lister(ctx).inTransaction(work, &sql.TxOptions{ReadOnly: true})
}

// LookUpSnapshot is Snapshot for a few reads by key. It never waits behind a list.
func (db *DB) LookUpSnapshot(ctx context.Context, work func(Session) error) error {
	return db.Reader(ctx).inTransaction(work, &sql.TxOptions{ReadOnly: true})
}

// ReadWithTimeout runs reads that a loop depends on, and that need not agree with each other.
func (db *DB) ReadWithTimeout(ctx context.Context, work func(Session) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	return work(db.Reader(ctx))
}

// Query has run, such as DB.Snapshot, call work that returns a value.
func Query[S, T any](ctx context.Context, run func(context.Context, func(S) error) error, work func(S) (T, error)) (result T, err error) {
	err = run(ctx, func(session S) error {
		result, err = work(session)
		return err
	})
	return result, err
}
