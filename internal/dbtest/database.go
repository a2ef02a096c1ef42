// Package dbtest runs sales on a real database for tests: on SQLite, or on MySQL under the build tag e2e.
// A package whose tests use it has a mysql_test.go, which makes `make e2e` run them all on MySQL.
package dbtest

import (
	"context"
	"testing"

	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
)

// Open opens a database until the test ends.
func Open(t *testing.T, config store.Config) *store.Store {
	t.Helper()
	db, err := store.Open(t.Context(), config)
	Check(t, err)
	t.Cleanup(func() { Check(t, db.Close()) })
	return db
}

// Migrated is Open, and migrates.
func Migrated(t *testing.T, config store.Config) *store.Store {
	t.Helper()
	db := Open(t, config)
	Check(t, db.Migrate(t.Context()))
	return db
}

// Exec runs a statement that changes rows or tables.
func Exec(ctx context.Context, db *sqldb.DB, statement string, values ...any) error {
	_, err := db.Pools.Writer.ExecContext(ctx, statement, values...)
	return err
}
