package ledger_test

import (
	"context"
	"slices"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/scenario"
)

// expectRelayed wants one round to deliver these deadlines, and to leave no row.
func expectRelayed(s dbtest.Shop, want ...domain.Deadline) {
	s.Helper()
	var sent []broker.Wakeup
	for _, pending := range []bool{true, false} {
		found, err := s.Ledger.RelayWakeups(s.Context(), func(_ context.Context, _ domain.Time, wakeups []broker.Wakeup) error {
			sent = append(sent, wakeups...)
			return nil
		})
		dbtest.Check(s.T, err)
		dbtest.Same(s.T, "whether there were wake-ups", pending, found)
	}
	dbtest.Same(s.T, "the deadlines", want, slices.Collect(broker.DeadlinesOf(sent)))
}

func TestTaskAtTheLastValidTimeIsRelayed(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Expect("task taskId=last dueAt=9999-12-31T23:59:59.999Z", "applied")
		expectRelayed(s, domain.Deadline{At: domain.LatestTime})
	})
}

func TestDamagedWakeupHoldsUpNoOther(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("task taskId=damaged dueAt=T+1h")
		s.Exec("UPDATE outbox SET payload = ? WHERE destination = ?", []byte(`[{"at":"10000-01-01T00:00:00.000Z"}]`), "timer")
		s.Do("advance 1ms", "task taskId=whole dueAt=T+2h")
		expectRelayed(s, domain.Deadline{At: scenario.Start.Add(2 * domain.Hour)})
	})
}
