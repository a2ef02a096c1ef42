package main

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/e2e/rig"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/stacktest"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

// shop is a database with a sale set up in it, for one measurement.
type shop struct {
	sale        *sale
	url, schema string
	store       *store.Store
	// db is a plain connection, for the baselines and for watching progress.
	db *sql.DB
	// ownClock makes the store follow now, which is clockBehind the real time.
	ownClock    bool
	clockBehind domain.Duration
	// servers are the Pintuan processes that should be running.
	servers  []*rig.Server
	cleanUps []func(context.Context) error
}

// inShop runs measure in a new shop on MySQL.
func inShop(ctx context.Context, sale *sale, measure func(*shop) (figures, error)) (figures, error) {
	s := &shop{sale: sale}
	return s.visit(ctx, s.open, measure)
}

// visit opens the shop, sets its sale up, measures, and removes the shop.
func (s *shop) visit(ctx context.Context, open func(context.Context) error, measure func(*shop) (figures, error)) (_ figures, err error) {
	defer func() { err = errors.Join(err, s.close(ctx)) }()
	if err := open(ctx); err != nil {
		return nil, err
	}
	if err := s.apply(ctx, s.sale.setUp(s.now())); err != nil {
		return nil, err
	}
	return measure(s)
}

func (s *shop) close(ctx context.Context) error {
	err := s.stopServers()
	for _, cleanUp := range slices.Backward(s.cleanUps) {
		err = errors.Join(err, cleanUp(context.WithoutCancel(ctx)))
	}
	return err
}

func (s *shop) stopServers() error {
	var stopping errgroup.Group
	for _, server := range s.servers {
		stopping.Go(server.Stop)
	}
	s.servers = nil
	return stopping.Wait()
}

func (s *shop) now() domain.Time { return domain.TimeOf(time.Now()).Add(-s.clockBehind) }

// apply decides commands past the log. A batch may finish only its leading ones.
func (s *shop) apply(ctx context.Context, commands []domain.Command) error {
	for len(commands) > 0 {
		requests := make([]engine.Request, min(len(commands), 2000))
		for i := range requests {
			requests[i].Command = commands[i]
		}
		changes, err := ledger.Of(s.store).Apply(ctx, requests)
		if err != nil {
			return err
		}
		commands = commands[len(changes.Results):]
	}
	return nil
}

func (s *shop) later(cleanUp func(context.Context) error) { s.cleanUps = append(s.cleanUps, cleanUp) }

func (s *shop) closeLater(closer interface{ Close() error }) {
	s.later(func(context.Context) error { return closer.Close() })
}

func (s *shop) open(ctx context.Context) (err error) {
	if s.url, err = stacktest.CreateDatabase(ctx); err != nil {
		return err
	}
	s.later(func(ctx context.Context) error { return stacktest.DropDatabase(ctx, s.url) })
	if err := s.connect(ctx); err != nil {
		return err
	}
	return s.store.Migrate(ctx)
}

// connect opens the database at url.
func (s *shop) connect(ctx context.Context) (err error) {
	config := store.Config{URL: s.url}
	if s.ownClock {
		config.Clock = s.now
	}
	if s.store, err = store.Open(ctx, config); err != nil {
		return err
	}
	s.closeLater(s.store)
	s.db, err = s.openPool(map[string]string{})
	return err
}

// openPool gives connections with these session variables, which last as long as the shop.
func (s *shop) openPool(variables map[string]string) (*sql.DB, error) {
	config, err := stacktest.DriverConfig(s.url)
	if err != nil {
		return nil, err
	}
	variables["transaction_isolation"] = "'READ-COMMITTED'"
	s.schema, config.InterpolateParams, config.Params = config.DBName, true, variables
	db, err := sql.Open("mysql", config.FormatDSN())
	if err != nil {
		return nil, err
	}
	s.closeLater(db)
	db.SetMaxOpenConns(slices.Max(workerCounts))
	db.SetMaxIdleConns(slices.Max(workerCounts))
	return db, nil
}

// openFile keeps the data under bin, since the temporary directory may be in memory. url is then the data dir.
func (s *shop) openFile(ctx context.Context) (err error) {
	if s.url, err = filepath.Abs(filepath.Join("bin", "bench", stacktest.UniqueName())); err != nil {
		return err
	}
	s.later(func(context.Context) error { return os.RemoveAll(s.url) })
	file := filepath.Join(s.url, "pintuan.db")
	if s.store, err = store.Open(ctx, store.Config{File: sqlite.File(file)}); err != nil {
		return err
	}
	s.closeLater(s.store)
	if s.db, err = sql.Open("sqlite", file+"?_pragma=busy_timeout(10000)"); err != nil {
		return err
	}
	s.closeLater(s.db)
	return s.store.Migrate(ctx)
}
