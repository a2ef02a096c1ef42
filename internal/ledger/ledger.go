// Package ledger is the batch transaction, and all that is written with it: the rows that the
// engine changes, the outbox, the log's positions, parked messages, and the state of expiry.
package ledger

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Ledger is safe for concurrent use. A process has one for each open database, since it remembers the positions that it has seen.
type Ledger struct {
	DB *sqldb.DB
	// PartSize is how many placements are decided before their orders are sent to the server. Only tests change it.
	PartSize int

	seen seenPositions
	// waitedForLockAt is when a batch last had to wait for an activity's lock.
	waitedForLockAt atomic.Pointer[time.Time]
}

// Handle is embedded in store.Store. Its method is not exported, so the ledger is no part of the public API.
type Handle struct{ held *Ledger }

func (h Handle) ledger() *Ledger { return h.held }

// New makes the ledger of a database.
func New(db *sqldb.DB) Handle {
	return Handle{&Ledger{DB: db, PartSize: 500, seen: seenPositions{furthest: newPositions()}}}
}

// Of returns the ledger of a *store.Store.
func Of(store interface{ ledger() *Ledger }) *Ledger { return store.ledger() }

// session is a sqldb.Session with this package's queries.
type session struct {
	sqldb.Session
	ledger *Ledger
	// replay is nil except in a batch that is being recovered.
	replay *Replay
}

func (l *Ledger) reader(ctx context.Context) session {
	return session{Session: l.DB.Reader(ctx), ledger: l}
}
func (l *Ledger) lister(ctx context.Context) session {
	return session{Session: l.DB.Lister(ctx), ledger: l}
}

func (l *Ledger) adapt(work func(session) error) func(sqldb.Session) error {
	return func(s sqldb.Session) error { return work(session{Session: s, ledger: l}) }
}

func (l *Ledger) transact(ctx context.Context, work func(session) error) error {
	return l.DB.Transact(ctx, l.adapt(work))
}

func (l *Ledger) snapshot(ctx context.Context, work func(session) error) error {
	return l.DB.Snapshot(ctx, l.adapt(work))
}

func (l *Ledger) readWithTimeout(ctx context.Context, work func(session) error) error {
	return l.DB.ReadWithTimeout(ctx, l.adapt(work))
}

func (s session) onSecondConnection(work func(session) error) error {
	return s.OnSecondConnection(func(other sqldb.Session) error {
		s.Session = other
		return work(s)
	})
}
