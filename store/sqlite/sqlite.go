// Package sqlite lets package store keep its data in a file. It is apart, so that a program that uses only MySQL does not link SQLite.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	gormsqlite "github.com/libtnb/sqlite"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

type dialect struct{ path string }

// File is the path of a SQLite database, for store.Config.File. It is created if need be.
type File string

// Open is called by store.Open.
func (f File) Open() (sqldb.Dialect, sqldb.Pools, error) {
	path := string(f)
	absolute, err := createPrivately(path)
	if err != nil {
		return nil, sqldb.Pools{}, fmt.Errorf("cannot open the SQLite database: %w", err)
	}
	// SQLite has one writer. Taking its lock at BEGIN stands in for every row lock.
	writer, err := openPool(absolute, 1, "immediate", "journal_mode(WAL)", "synchronous(FULL)", "cache_size(-49152)", "wal_autocheckpoint(16384)")
	if err != nil {
		return nil, sqldb.Pools{}, err
	}
	lister, err := openPool(absolute, 8, "deferred", "query_only(1)")
	if err != nil {
		return nil, sqldb.Pools{}, err
	}
	reader, err := openPool(absolute, 8, "deferred", "query_only(1)")
	return dialect{path}, sqldb.Pools{Writer: writer, Reader: reader, Lister: lister, Spare: reader}, err
}

// createPrivately makes the file readable by its owner alone. SQLite gives its other files the same mode.
func createPrivately(path string) (absolute string, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// Opening and closing a file that exists would drop this process's POSIX locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return filepath.Abs(path)
}

func openPool(path string, size int, locking string, pragmas ...string) (*sql.DB, error) {
	options := url.Values{"_txlock": {locking}, "_pragma": append([]string{"busy_timeout(10000)"}, pragmas...)}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	pool, err := sql.Open(gormsqlite.DriverName, name.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool, nil
}

func (d dialect) String() string { return fmt.Sprintf("SQLite database %q", d.path) }

func (dialect) Gorm(pool *sql.DB) gorm.Dialector {
	return gormsqlite.New(gormsqlite.Config{Conn: pool})
}

func (dialect) Migrations(p sqldb.Pools) (*goose.Provider, error) {
	return sqldb.NewProvider(goose.DialectSQLite3, p.Writer, "sqlite")
}

// Exclusively excludes no one: SQLite is for one serving process, and a second only repeats its work.
func (dialect) Exclusively(ctx context.Context, _ sqldb.Pools, _ string, work func(context.Context) error) error {
	return work(ctx)
}

// Now is this machine's clock, as SQLite's own is.
func (dialect) Now(*gorm.DB) (domain.Time, error) { return domain.TimeOf(time.Now()), nil }

func (dialect) NowSQL() string { return strconv.FormatInt(time.Now().UnixMilli(), 10) }

func (dialect) Using(table, index string) string {
	if index == sqldb.PrimaryKey {
		return table
	}
	return table + " INDEXED BY " + index
}

func (dialect) Beyond(columns []string, operator string, values []any) clause.Expr {
	return gorm.Expr("("+strings.Join(columns, ", ")+") "+operator+" ?", values)
}

func (dialect) DeleteByKey(table string) string { return "DELETE FROM " + table }

func (dialect) OnConflict(columns []string) string {
	return " ON CONFLICT DO UPDATE SET " + sqldb.JoinEach(columns, "%[1]s = excluded.%[1]s")
}

func (dialect) OnConflictAdd(column string) string {
	return fmt.Sprintf(" ON CONFLICT DO UPDATE SET %[1]s = %[1]s + excluded.%[1]s", column)
}

// StatementRows is small, because SQLite compiles every row of a statement, and has no round trip to save.
func (dialect) StatementRows() int { return 50 }

func (dialect) IsServer() bool { return false }

func (dialect) RejectsData(err error) bool {
	failure, is := errors.AsType[*sqlite.Error](err)
	return is && slices.Contains([]int{sqlitelib.SQLITE_CONSTRAINT, sqlitelib.SQLITE_TOOBIG, sqlitelib.SQLITE_MISMATCH}, failure.Code()&0xff)
}

func (dialect) IsConflict(err error) bool {
	failure, is := errors.AsType[*sqlite.Error](err)
	return is && failure.Code()&0xff == sqlitelib.SQLITE_BUSY
}

// IsDuplicateKey is false: there is no concurrent writer, so RejectsData covers a duplicate key.
func (dialect) IsDuplicateKey(error) bool { return false }

// IsLockTimeout is false: SQLite has no lock on a row.
func (dialect) IsLockTimeout(error) bool { return false }

// probeBytes is more than a failed write leaves free: that grows the WAL until the disk is full.
const probeBytes = 64 << 10

// CheckWritable writes beside the database. A small write in it could reuse space in the WAL, and pass while every batch fails.
func (d dialect) CheckWritable(context.Context, sqldb.Pools) error {
	probe := d.path + "-probe"
	defer os.Remove(probe)
	if err := os.WriteFile(probe, make([]byte, probeBytes), 0o600); err != nil {
		return fmt.Errorf("%w: %w", sqldb.ErrDiskFull, err)
	}
	return nil
}
