package consumer_test

import (
	"database/sql"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

// database is an empty database, and a way to tamper with it.
type database struct {
	config      store.Config
	driver, dsn string
	// refuse takes a table, a column and a value that it may no longer be given. accept takes the table.
	refuse, accept string
}

// databases has MySQL instead under the build tag e2e.
var databases = map[string]func(*testing.T) database{"sqlite": sqliteDatabase}

func sqliteDatabase(t *testing.T) database {
	file := filepath.Join(t.TempDir(), "db")
	return database{
		config: store.Config{File: sqlite.File(file)}, driver: "sqlite", dsn: file + "?_pragma=busy_timeout(10000)",
		refuse: "CREATE TRIGGER poison_%[1]s BEFORE INSERT ON %[1]s WHEN NEW.%s = '%s' BEGIN SELECT RAISE(ABORT, 'poison'); END",
		accept: "DROP TRIGGER poison_%s",
	}
}

// onEachDatabase runs test in a synctest bubble, whose clock is also the database's.
func onEachDatabase(t *testing.T, payTimeout domain.Duration, test func(*shop)) {
	for name, create := range databases {
		t.Run(name, func(t *testing.T) {
			database := create(t)
			synctest.Test(t, func(t *testing.T) { test((&shop{T: t, database: database, ticking: true}).open(payTimeout)) })
		})
	}
}

func (s *shop) connect() *sql.DB {
	db, err := sql.Open(s.database.driver, s.database.dsn)
	s.check(err)
	s.Cleanup(func() { s.check(db.Close()) })
	return db
}

func (s *shop) alter(format string, args ...any) {
	s.Helper()
	_, err := s.connect().ExecContext(s.Context(), fmt.Sprintf(format, args...))
	s.check(err)
}

func (s *shop) poison(table, column, value string) (cure func()) {
	s.alter(s.database.refuse, table, column, value)
	return func() { s.alter(s.database.accept, table) }
}

// idle returns a consumer that is not running.
func (s *shop) idle() *consumer.Consumer {
	c, err := consumer.New(consumer.Config{Store: s.store, Log: s.log, Logger: slog.New(slog.NewTextHandler(s.log, nil))})
	s.check(err)
	return c
}

func (s *shop) applyAll(commands ...domain.Command) {
	s.Helper()
	s.check(s.idle().ApplyAll(s.Context(), commands...))
}

func (s *shop) expectStatus(want domain.OrderStatus, ids ...domain.OrderID) {
	s.Helper()
	for _, id := range ids {
		if order := s.order(id); order.Status != want {
			s.Fatalf("at %v order %s is %s %s, not %s\n%s", s.now(), id, order.Status, order.Reason, want, s.log.messages())
		}
	}
}
