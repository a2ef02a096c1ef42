package ledger_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/scenario"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
)

var errDown = errors.New("the destination is down")

func TestEventsOutlastAFailedSendUnderTheSameIDs(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1", "activity", "place orderId=a", "advance 1ms", "batch place orderId=b; place orderId=c")
		var first []domain.Event
		expectFailure(s)(s.Ledger.RelayEvents(s.Context(), func(_ context.Context, records []broker.Record) error {
			first = s.Decode(records)
			return errDown
		}))
		dbtest.Same(s.T, "the events sent again", first, s.Announced())
		dbtest.Same(s.T, "the numbers of ids", 3, len(slices.Compact(sqldb.Map(first, func(event domain.Event) string { return event.ID }))))
		dbtest.Same(s.T, "the events left", nil, s.Announced())
	})
}

func TestTimerBeingDownStopsNoEventAndLosesNoDeadline(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1", "activity", "place orderId=a")
		expectFailure(s)(s.Ledger.RelayWakeups(s.Context(), func(context.Context, domain.Time, []broker.Wakeup) error {
			s.Do("place orderId=b")
			dbtest.Same(s.T, "the orders announced", []domain.OrderID{"a", "b"}, s.AnnouncedOrders())
			return errDown
		}))
		var sent []broker.Wakeup
		for _, want := range []bool{true, false} {
			found, err := s.Ledger.RelayWakeups(s.Context(), func(_ context.Context, _ domain.Time, wakeups []broker.Wakeup) error {
				sent = append(sent, wakeups...)
				return nil
			})
			dbtest.Check(s.T, err)
			dbtest.Same(s.T, "whether there were wake-ups", want, found)
		}
		dbtest.Same(s.T, "the deadlines", []domain.Deadline{
			{ActivityID: "sale", At: scenario.Start.Add(15 * domain.Minute)}, {ActivityID: "sale", At: scenario.Start.Add(domain.Hour)},
		}, slices.Collect(broker.DeadlinesOf(sent)))
	})
}

func TestConcurrentRelaysDeliverEveryEvent(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		batches := sqldb.Map(dbtest.Numbered(20, "place orderId=o%d"), s.Parse)
		sent := make([][]broker.Record, len(batches))
		dbtest.AtOnce(s.T, len(batches), func(i int) (err error) {
			if _, err = s.Ledger.Apply(s.Context(), batches[i]); err == nil {
				sent[i], err = dbtest.Drain(s.Context(), []*store.Store{s.Store, s.OtherStore}[i%2])
			}
			return err
		})
		events, ids := append(s.Decode(slices.Concat(sent...)), s.Announced()...), map[string]bool{}
		for _, event := range events {
			ids[event.ID] = true
		}
		if len(ids) != len(batches) || s.Ledger.DB.Dialect.IsServer() && len(events) != len(ids) {
			s.Errorf("%d events with %d ids, for %d orders", len(events), len(ids), len(batches))
		}
	})
}

func TestFailedBatchStoresAndAnnouncesNothing(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1", "activity")
		before := s.Tables()
		s.Exec("ALTER TABLE outbox RENAME TO away")
		if _, err := s.Ledger.Apply(s.Context(), s.Parse("place orderId=a; pay orderId=a")); err == nil || !strings.Contains(err.Error(), "outbox") {
			s.Fatalf("with no outbox, got %v", err)
		}
		s.Exec("ALTER TABLE away RENAME TO outbox")
		dbtest.Same(s.T, "the rows", before, s.Tables())
		dbtest.Same(s.T, "the events", nil, s.Announced())
	})
}

func expectFailure(s dbtest.Shop) func(bool, error) {
	return func(_ bool, err error) {
		s.Helper()
		if !errors.Is(err, errDown) {
			s.Fatalf("got %v, want the error of send", err)
		}
	}
}
