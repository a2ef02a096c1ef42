package tablelog

import (
	"context"
	"slices"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/brokertest"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

func TestLogConforms(t *testing.T) {
	t.Parallel()
	brokertest.TestLog(t, func(t *testing.T) broker.Log {
		log := New(ledger.Of(dbtest.Migrated(t, dbtest.NewDatabase(t))))
		t.Cleanup(func() { dbtest.Check(t, log.Close()) })
		return log
	})
}

func TestFormerHolderOfALaneNeverMovesItsCursorBack(t *testing.T) {
	t.Parallel()
	log := New(ledger.Of(dbtest.Migrated(t, dbtest.NewDatabase(t))))
	defer log.Close()
	newReader := func() *logReader { return &logReader{log: log, cursor: logCursor{broker.OrderLane, "g"}} }
	for _, step := range []struct{ commits, want int64 }{{3, 3}, {9, 9}, {5, 9}} {
		holder, next := newReader(), newReader()
		holder.committed.Store(step.commits)
		dbtest.Check(t, holder.flush(t.Context()))
		dbtest.Check(t, log.db.ReadWithTimeout(t.Context(), next.resume))
		dbtest.Same(t, "the cursors", step.want, next.next)
	}
}

func TestTrimKeepsWhatIsYoungOrUnread(t *testing.T) {
	dbtest.WithAgingShop(t, func(s dbtest.Shop) {
		log := New(s.Ledger)
		defer log.Close()
		start := s.Sale.Now()
		for range 3 {
			for _, lane := range []broker.Lane{broker.OrderLane, broker.ControlLane, broker.EventLane} {
				dbtest.Check(s.T, log.Append(s.Context(), lane, []broker.Record{{Value: []byte("x")}}))
			}
			s.Do("advance 240h")
		}
		trim := func(order, control int64, want string, since domain.Time) {
			dbtest.Check(s.T, s.Ledger.DB.Transact(s.Context(), func(tx sqldb.Session) error {
				return logCursorsTable.Upsert(tx, []*cursorRow{{logCursor{broker.OrderLane, "g"}, order}, {logCursor{broker.ControlLane, "g"}, control}, {logCursor{broker.ControlLane, "other"}, 3}})
			}))
			dbtest.Check(s.T, log.Trim(s.Context(), "g", func(int) error { return nil }))
			dbtest.Same(s.T, "the packs", want, s.Remaining("log_packs", "lane"))
			got, err := log.CommandsKeptSince(s.Context(), s.Sale.Now())
			dbtest.Check(s.T, err)
			dbtest.Same(s.T, "the horizons", since.Add(-clockMargin), got)
		}
		trim(1, 0, "control control control event order order", start)
		trim(3, 3, "control event order", start.Add(20*domain.Day))
	})
}

func TestDamagedPackOfTheLogIsParkedAndItsLaneGoesOn(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	log := New(s.Ledger)
	defer log.Close()
	for _, lane := range []broker.Lane{broker.OrderLane, broker.EventLane, broker.ControlLane} {
		for _, values := range [][]string{{"first"}, {"lost", "lost too"}, {"last"}} {
			dbtest.Check(t, log.Append(t.Context(), lane, sqldb.Map(values, func(value string) broker.Record { return broker.Record{Value: []byte(value)} })))
		}
		s.Exec("UPDATE log_packs SET payload = ? WHERE lane = ? AND next_offset = 3", []byte("spoiled"), lane)
		dbtest.ExpectError(t, dbtest.ErrorOf(readLane(s, log, lane, "one")), `row "`+string(lane)+`/3" of table log_packs is damaged`)
		values, err := readLane(s, log, lane, "one")
		dbtest.Check(t, err)
		dbtest.Same(t, "the records read", []string{"first", "spoiled", "last"}, values)
		expectHeld(s, lane == broker.ControlLane)
		s.Do("advance 1ms")
	}
	s.ExpectViolations("log_packs/order/3 log_packs/event/3 log_packs/control/3")

	dbtest.Check(t, s.Ledger.ReleaseExpiry(t.Context()))
	dbtest.Check(t, dbtest.ErrorOf(readLane(s, log, broker.ControlLane, "another")))
	expectHeld(s, false)
}

func expectHeld(s dbtest.Shop, want bool) {
	s.Helper()
	hold, err := s.Ledger.ExpiryHold(s.Context())
	dbtest.Check(s.T, err)
	dbtest.Same(s.T, "whether expiry is held", want, hold.Held)
}

// readLane returns the values up to the one that is "last".
func readLane(s dbtest.Shop, log *Log, lane broker.Lane, group string) (values []string, err error) {
	ctx, stop := context.WithCancel(s.Context())
	defer stop()
	err = log.Consume(ctx, lane, group, func(ctx context.Context, reader broker.Reader) error {
		for !slices.Contains(values, "last") {
			records, err := reader.Fetch(ctx, 10)
			if err != nil {
				return err
			}
			values = append(values, sqldb.Map(records, func(r broker.Record) string { return string(r.Value) })...)
		}
		stop()
		return nil
	})
	return values, err
}
