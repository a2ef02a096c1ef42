// Package pintuantest lets a shop test its own code against Pintuan's real store,
// producer and rules, with no servers and a clock that the test moves.
//
// A command is decided before the producer's call returns. Subscribers get events
// only within Settle and Advance, so a test may read what its handlers wrote without a lock.
package pintuantest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

// TB is the part of testing.TB that a Pipeline uses.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Pipeline is a whole Pintuan on a temporary SQLite file. Its fields are safe
// for concurrent use; call its methods from the test's own goroutine.
type Pipeline struct {
	// Producer can wait for outcomes.
	Producer *producer.Producer
	Store    *store.Store
	// Log stands in for Kafka, for a producer or a subscriber that the code under test makes itself.
	Log *Log

	t   TB
	now atomic.Int64
	// subscribed are the groups that Subscribe started.
	subscribed []string
}

// New starts a pipeline at 2027-11-11T00:00:00Z. When the test ends, it is audited and removed.
func New(t TB) *Pipeline {
	t.Helper()
	p, ctx := &Pipeline{t: t}, context.Background()
	p.now.Store(time.Date(2027, 11, 11, 0, 0, 0, 0, time.UTC).UnixMilli())
	dir, err := os.MkdirTemp("", "pintuantest-")
	p.check(err)
	t.Cleanup(func() { p.report(os.RemoveAll(dir)) })
	p.Store, err = store.Open(ctx, store.Config{File: sqlite.File(filepath.Join(dir, "pintuan.db")), Clock: p.Now})
	p.check(err)
	t.Cleanup(func() { p.report(p.Store.Close()) })
	p.check(p.Store.Migrate(ctx))
	p.Log = newLog(p.Store, p.Now)
	p.Producer, err = producer.New(producer.Config{Log: p.Log, Outcomes: p.Store})
	p.check(err)
	t.Cleanup(p.audit)
	return p
}

// Run is New for an example, which has no testing.T. A failure is a panic.
func Run(example func(*Pipeline)) {
	var t panicking
	defer func() {
		for _, cleanup := range slices.Backward(t.cleanups) {
			cleanup()
		}
	}()
	example(New(&t))
}

// Now is the pipeline's time. Only Advance moves it.
func (p *Pipeline) Now() domain.Time { return domain.Time(p.now.Load()) }

func (p *Pipeline) audit() {
	ctx := context.Background()
	p.report(p.Producer.Close(ctx))
	p.report(p.Log.decider.setPaused(ctx, false))
	p.report(p.Log.decider.expire(ctx))
	_, err := audit.Run(ctx, ledger.Of(p.Store).DB, 0, func(violation audit.Violation) { p.t.Errorf("pintuantest: audit: %v", violation) })
	p.report(err)
}

func (p *Pipeline) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("pintuantest: %v", err)
	}
}

// report is check for a cleanup or another goroutine, which must go on.
func (p *Pipeline) report(err error) {
	if err != nil {
		p.t.Errorf("pintuantest: %v", err)
	}
}

type panicking struct{ cleanups []func() }

func (*panicking) Helper()                           {}
func (t *panicking) Cleanup(cleanup func())          { t.cleanups = append(t.cleanups, cleanup) }
func (*panicking) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (*panicking) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
