package sqldb

import (
	"context"
	"database/sql"
	"strconv"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
)

// Session runs statements on a pool, or in one transaction.
type Session struct {
	Dialect Dialect
	Gorm    *gorm.DB

	db    *DB
	clock func() domain.Time
	// onDamage is nil unless reads leave damaged rows out.
	onDamage func(*domain.BadRowError)
}

func (db *DB) session(ctx context.Context, pool *gorm.DB) Session {
	return Session{Dialect: db.Dialect, Gorm: pool.WithContext(ctx), db: db, clock: db.clock}
}

// Reader returns a session for look-ups, outside any transaction.
func (db *DB) Reader(ctx context.Context) Session { return db.session(ctx, db.reader) }

// Lister returns a session for lists, outside any transaction.
func (db *DB) Lister(ctx context.Context) Session { return db.session(ctx, db.lister) }

// Context is the one that the session's statements run under.
func (s Session) Context() context.Context { return s.Gorm.Statement.Context }

// Now reads the database's clock.
func (s Session) Now() (domain.Time, error) {
	if s.clock != nil {
		return s.clock(), nil
	}
	return s.Dialect.Now(s.Gorm)
}

// NowSQL is an expression for the database's clock, which saves a round trip.
func (s Session) NowSQL() string {
	if s.clock != nil {
		return strconv.FormatInt(int64(s.clock()), 10)
	}
	return s.Dialect.NowSQL()
}

// At returns the session with its clock stopped at a time.
func (s Session) At(now domain.Time) Session {
	s.clock = func() domain.Time { return now }
	return s
}

// SkippingDamage returns the session, changed so that ReadWhere and ReadKeys leave a damaged row out and pass it to report.
// With a nil report they fail on such a row, as they do by default.
func (s Session) SkippingDamage(report func(*domain.BadRowError)) Session {
	s.onDamage = report
	return s
}

// From starts a query of table through index.
func (s Session) From(table, index string) *gorm.DB {
	return s.Gorm.Table(s.Dialect.Using(table, index))
}

func (s Session) inTransaction(work func(Session) error, options *sql.TxOptions) error {
	return s.Gorm.Transaction(func(tx *gorm.DB) error {
		s.Gorm = tx
		return work(s)
	}, options)
}

// OnSecondConnection runs reads on another connection, which does not see what this transaction has written.
// They get a transaction that is not read-only, to keep a proxy from sending them to a replica.
func (s Session) OnSecondConnection(work func(Session) error) error {
	s.Gorm = s.db.spare.WithContext(s.Context())
	return s.inTransaction(work, nil)
}
