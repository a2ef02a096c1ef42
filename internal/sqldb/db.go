// Package sqldb is the plumbing between Pintuan and a SQL database: connection pools, dialects,
// transactions, migrations, and a mapper between structs and rows. It knows none of the rules.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/pintuan-go/pintuan/domain"
)

// Source is a database that can be opened: a MySQL, or a file of package store/sqlite.
type Source interface {
	// Open makes the pools. It need not connect.
	Open() (Dialect, Pools, error)
}

// Pools keeps each kind of work from waiting for a connection behind another kind.
type Pools struct {
	// Writer runs transactions, under short timeouts.
	Writer *sql.DB
	// Reader runs the quick look-ups that payments and the consumer need.
	Reader *sql.DB
	// Lister runs lists, counts, audits and exports, however slow or many they are.
	Lister *sql.DB
	// Spare is for work that already holds a lock: a batch's second connection, and a reader of the log that holds its lane.
	Spare *sql.DB
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	Dialect Dialect
	Pools   Pools

	writer, reader, lister, spare *gorm.DB
	clock                         func() domain.Time
}

// Open connects. Its error is one line that names the server, and never the password.
// A clock that is not nil is used in place of the database's.
func Open(ctx context.Context, source Source, clock func() domain.Time) (*DB, error) {
	dialect, pools, err := source.Open()
	if err != nil {
		return nil, err
	}
	db := &DB{Dialect: dialect, Pools: pools, clock: clock}
	if err := db.connect(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", dialect, explainLogin(dialect, err)), db.Close())
	}
	return db, nil
}

func (db *DB) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	// SQLite does not wait for another process that is switching a new file to WAL.
	err := db.retryConflicts(ctx, func() error { return db.Pools.Writer.PingContext(ctx) })
	for wrapped, pool := range map[**gorm.DB]*sql.DB{&db.writer: db.Pools.Writer, &db.reader: db.Pools.Reader, &db.lister: db.Pools.Lister, &db.spare: db.Pools.Spare} {
		if err == nil {
			*wrapped, err = gorm.Open(db.Dialect.Gorm(pool), &gorm.Config{SkipDefaultTransaction: true, DisableAutomaticPing: true, Logger: logger.Discard})
		}
	}
	return err
}

// Close waits for the statements under way.
func (db *DB) Close() error {
	return errors.Join(db.Pools.Spare.Close(), db.Pools.Lister.Close(), db.Pools.Reader.Close(), db.Pools.Writer.Close())
}

// Now reads the database's clock, which all deadlines are on.
func (db *DB) Now(ctx context.Context) (domain.Time, error) { return db.session(ctx, db.writer).Now() }

// Exclusively runs work once no other process runs any for that purpose. It ends work's context if the lock may have been lost.
func (db *DB) Exclusively(ctx context.Context, purpose string, work func(context.Context) error) error {
	return db.Dialect.Exclusively(ctx, db.Pools, purpose, work)
}

// CheckWritable fails unless the database would take a write now. It changes no row.
func (db *DB) CheckWritable(ctx context.Context) error {
	return db.Dialect.CheckWritable(ctx, db.Pools)
}
