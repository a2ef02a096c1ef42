//go:build e2e

package tablelog

import (
	"context"
	"errors"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/brokertest"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// manyProcesses gives each member a Log of its own, which shares only the database with the others.
type manyProcesses struct {
	*Log
	config store.Config
}

func (m manyProcesses) Consume(ctx context.Context, lane broker.Lane, group string, work func(context.Context, broker.Reader) error) error {
	db, err := store.Open(context.WithoutCancel(ctx), m.config)
	if err != nil {
		return err
	}
	return errors.Join(New(ledger.Of(db)).Consume(ctx, lane, group, work), db.Close())
}

func acrossProcesses(t *testing.T) manyProcesses {
	config := dbtest.NewDatabase(t)
	log := New(ledger.Of(dbtest.Migrated(t, config)))
	t.Cleanup(func() { dbtest.Check(t, log.Close()) })
	return manyProcesses{log, config}
}

func TestLogConformsAcrossProcesses(t *testing.T) {
	brokertest.TestLog(t, func(t *testing.T) broker.Log { return acrossProcesses(t) })
}

func TestLaneMovesToAStandbyOnlyWhenItsHolderLosesItsConnection(t *testing.T) {
	log := acrossProcesses(t)
	ctx, stop := context.WithCancel(t.Context())
	working, ended := make(chan string, 2), make(chan error, 2)
	join := func(name string) {
		ended <- log.Consume(ctx, broker.OrderLane, "g", func(ctx context.Context, _ broker.Reader) error {
			working <- name
			<-ctx.Done()
			return nil
		})
	}
	go join("holder")
	dbtest.Same(t, "the first to work", "holder", <-working)
	go join("standby")
	reading := log.db.Reader(t.Context()).Gorm
	lock := log.db.Dialect.(interface{ LockName(string) string }).LockName("order g")
	for waiting := 0; waiting == 0; {
		dbtest.Same(t, "the members at work besides the holder", 0, len(working))
		dbtest.Check(t, reading.Raw("SELECT COUNT(*) FROM performance_schema.metadata_locks WHERE object_name = ? AND lock_status = 'PENDING'", lock).Scan(&waiting).Error)
	}
	dbtest.Check(t, reading.Exec("KILL IS_USED_LOCK(?)", lock).Error)
	dbtest.Same(t, "the next to work", "standby", <-working)
	if err := <-ended; err == nil {
		t.Error("the holder did not report that it lost the lane")
	}
	stop()
	dbtest.Check(t, <-ended)
}
