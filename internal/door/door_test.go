package door

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintuan-go/pintuan/domain"
)

// shelf has one activity, and no winners.
type shelf struct {
	units domain.Units
	err   error
}

func (s *shelf) Door(_ context.Context, query domain.DoorQuery) (domain.DoorView, error) {
	if len(query.Activities) == 0 {
		return domain.DoorView{}, nil
	}
	return domain.DoorView{Available: map[domain.ProductID]domain.Units{"tea": s.units}, Changed: []domain.DoorActivity{{
		ActivityID: "sale", TurnAway: true, EndsAt: domain.LatestTime, QuotaLeft: map[domain.ProductID]domain.Units{"tea": 9}, AllWinners: true,
	}}}, s.err
}

func TestARepeatFollowsAnAttemptThatWasLetThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &shelf{units: 1}
		d := New(source, func(error) {})
		expect := func(id domain.OrderID, want domain.Reason) {
			t.Helper()
			time.Sleep(time.Millisecond)
			if got := d.Check(t.Context(), &domain.Place{OrderID: id, ActivityID: "sale", ProductID: "tea", Quantity: 1}); got != want {
				t.Errorf("%s got %q, want %q", id, got, want)
			}
		}
		expect("let-in", "")
		source.units, source.err = 0, errors.New("cut off")
		expect("unsure", "")
		expect("while-open", "")
		source.err = nil
		time.Sleep(2 * ordinaryFor)
		expect("new", domain.SoldOut)
		for _, id := range []domain.OrderID{"let-in", "unsure", "while-open"} {
			expect(id, "")
		}
		expect("new", domain.SoldOut)
	})
}
