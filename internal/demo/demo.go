// Package demo runs a whole sale on the embedded back end, and tells what happened or shows it in the console.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker/heap"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/tablelog"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

// Run fails if the audit does. It tells the same story however slow the machine is.
func Run(ctx context.Context, out io.Writer, logger *slog.Logger) error {
	clock := newPausedClock()
	return withStoreOn(ctx, clock, func(db *store.Store) error {
		log := tablelog.New(ledger.Of(db))
		defer log.Close()
		parts := &backend.Backend{Store: db, Log: log, Timer: heap.New()}
		err := withConsumer(ctx, parts, consumer.Config{Logger: logger}, func(ctx context.Context, client *producer.Producer) error {
			return (&sale{out: out, parts: parts, producer: client, began: time.Now()}).run(ctx, clock)
		})
		if err != nil {
			return fmt.Errorf("the sale did not finish: %w", err)
		}
		if err := tell(ctx, out, db); err != nil {
			return err
		}
		// The sale is over, so nothing may be overdue at all.
		return audit.Print(ctx, out, ledger.Of(db).DB, 0)
	})
}

// withStoreOn opens a temporary database whose deadlines are on clock.
func withStoreOn(ctx context.Context, clock *pausedClock, work func(*store.Store) error) error {
	return withTempDir(func(dir string) (err error) {
		db, err := store.Open(ctx, store.Config{File: sqlite.File(filepath.Join(dir, "pintuan.db")), Clock: clock.now})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, db.Close()) }()
		if err := db.Migrate(ctx); err != nil {
			return err
		}
		return work(db)
	})
}

// withBackend opens the embedded default in a temporary directory.
func withBackend(ctx context.Context, logger *slog.Logger, work func(*backend.Backend) error) error {
	return withTempDir(func(dir string) (err error) {
		parts, err := backend.Open(ctx, backend.Config{DataDir: dir, Logger: logger})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, parts.Close()) }()
		if err := parts.Migrate(ctx); err != nil {
			return err
		}
		return work(parts)
	})
}

func withTempDir(work func(dir string) error) error {
	dir, err := os.MkdirTemp("", "pintuan-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return work(dir)
}

// withConsumer runs a consumer for as long as sell lasts.
func withConsumer(ctx context.Context, parts *backend.Backend, config consumer.Config, sell func(context.Context, *producer.Producer) error) error {
	config.Store, config.Log, config.Timer = parts.Store, parts.Log, parts.Timer
	// No provider resends here, and a stall of a slow machine must not keep the orders open.
	config.Outages = consumer.NewOutageWatch(consumer.OutageConfig{Store: parts.Store, Log: parts.Log, Grace: consumer.NoOutageGrace})
	loops, err := consumer.New(config)
	if err != nil {
		return err
	}
	client, err := producer.New(producer.Config{Log: parts.Log, Outcomes: parts.Store})
	if err != nil {
		return err
	}
	running, ctx := errgroup.WithContext(ctx)
	consuming, stop := context.WithCancel(ctx)
	running.Go(func() error { return loops.Run(consuming) })
	running.Go(func() error {
		defer stop()
		return sell(ctx, client)
	})
	return running.Wait()
}
