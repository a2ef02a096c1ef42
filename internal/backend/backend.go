// Package backend turns the URLs that an operator gives into a store, a log and a timer.
// Its errors name the flag and the server, and never a password.
package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

const sqliteFile = "pintuan.db"

// Backend is everything that a process is connected to.
type Backend struct {
	Store *store.Store
	Log   broker.Log
	// Timer is nil with --timer scan, and with Config.WithoutTimer.
	Timer broker.Timer

	dependencies []Dependency
	closers      []io.Closer
}

// remote is a part that keeps a schema, topics or queues outside this process.
type remote interface {
	Migrate(context.Context) error
	Check(context.Context) error
}

// Dependency is a part that can be down.
type Dependency struct {
	// Name is that of its flag: database, queue or timer.
	Name string
	remote
}

// Open connects. Call Migrate or Check before anything else.
func Open(ctx context.Context, config Config) (*Backend, error) {
	config, chosen, err := choose(config)
	if err != nil {
		return nil, err
	}
	db, err := OpenStore(ctx, config)
	if err != nil {
		return nil, err
	}
	b := &Backend{Store: db}
	adopt(b, "database", ledger.Of(db).DB)
	b.Log, err = attach(ctx, b, "queue", chosen.queue, config)
	if err == nil && !config.WithoutTimer {
		b.Timer, err = attach(ctx, b, "timer", chosen.timer, config)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// OpenStore connects to the database alone.
func OpenStore(ctx context.Context, config Config) (*store.Store, error) {
	config, err := config.checked()
	if err != nil {
		return nil, err
	}
	if !config.Embedded() {
		secure, err := trusting("database-ca", config.DatabaseCA)
		if err != nil {
			return nil, err
		}
		db, err := store.Open(ctx, store.Config{URL: config.Database, TLS: secure})
		return db, blame("database", err)
	}
	file := config.File(sqliteFile)
	if _, err := os.Stat(file); config.MustExist && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no database at %s: set --database or --data-dir, or run pintuan migrate", file)
	}
	db, err := store.Open(ctx, store.Config{File: sqlite.File(file)})
	return db, blame("data-dir", err)
}

func attach[T any](ctx context.Context, b *Backend, name string, kind scheme[T], config Config) (T, error) {
	part, err := kind.open(ctx, config, b.Store)
	if err == nil {
		adopt(b, name, part)
	}
	return part, blame(name, err)
}

func adopt[T any](b *Backend, name string, part T) {
	if server, is := any(part).(remote); is {
		b.dependencies = append(b.dependencies, Dependency{name, server})
	}
	if closer, is := any(part).(io.Closer); is {
		b.closers = append(b.closers, closer)
	}
}

// blame names the flag in err. It keeps nil.
func blame(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--%s: %w", flag, err)
}

// Dependencies lists what Migrate and Check go through.
func (b *Backend) Dependencies() []Dependency { return b.dependencies }

// Migrate brings the schema, topics and queues up to date, and binds the database and the queue to each other.
// It is safe to repeat, and to run twice at once.
func (b *Backend) Migrate(ctx context.Context) error {
	return b.prepare(ctx, remote.Migrate, b.pairing(), b.pairing().Bind)
}

// Check fails unless the schema, topics and queues are as Migrate leaves them. It binds as Migrate does, which needs no rights of its own.
func (b *Backend) Check(ctx context.Context) error {
	return b.prepare(ctx, remote.Check, b.pairing(), b.pairing().Bind)
}

// prepare checks the queue's name before it prepares the queue, so that a wrong --namespace creates no topics.
func (b *Backend) prepare(ctx context.Context, step func(remote, context.Context) error, pairing consumer.Pairing, bind func(context.Context) error) error {
	for _, dependency := range b.dependencies {
		err := step(dependency.remote, ctx)
		if err == nil && dependency.Name == "database" {
			err = pairing.CheckName(ctx)
		}
		if err != nil {
			return blameUnlessPair(dependency.Name, err)
		}
	}
	return blameUnlessPair("queue", bind(ctx))
}

// blameUnlessPair leaves a refusal of the pair to name the flags itself.
func blameUnlessPair(flag string, err error) error {
	if errors.Is(err, consumer.ErrWrongQueue) {
		return err
	}
	return blame(flag, err)
}

// Close closes the database last, since the local log is in it.
func (b *Backend) Close() error {
	var errs []error
	for _, closer := range slices.Backward(b.closers) {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}
