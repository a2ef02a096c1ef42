package door

import (
	"time"

	"github.com/pintuan-go/pintuan/domain"
)

const (
	// earlyBy is how long before the start a request is clearly too early. The queue's clock decides that, and may be ahead of the database's.
	earlyBy = domain.Second
	// doubleEvery is how fast more requests are let in, while those that were let in have taken nothing.
	doubleEvery = 25 * time.Millisecond
	// unknownVersion is that of no activity.
	unknownVersion = -2
)

// sale is what a door knows of an activity.
type sale struct {
	domain.DoorActivity
	askedAt time.Time

	winners winners
	cursor  domain.WinnersCursor
	// winnersVersion is the Version at which winners was last complete. They are read only for a while after closedAt.
	winnersVersion int64
	closedAt       time.Time

	turnstiles map[domain.ProductID]*turnstile
}

func newSale(id domain.ActivityID) *sale {
	return &sale{DoorActivity: domain.DoorActivity{ActivityID: id, Version: unknownVersion}, winnersVersion: unknownVersion}
}

func (s *sale) ask(now time.Time) domain.DoorAsk {
	ask := domain.DoorAsk{ActivityID: s.ActivityID, Version: s.Version, WinnersVersion: s.winnersVersion}
	if now.Sub(s.closedAt) < time.Second {
		ask.Winners = new(s.cursor)
	}
	return ask
}

func (s *sale) learn(changed *domain.DoorActivity, filterBytes *int) {
	for _, id := range changed.Winners {
		s.winners.add(id, filterBytes)
	}
	if changed.Next != nil {
		s.cursor = *changed.Next
	}
	if changed.AllWinners {
		s.winnersVersion = changed.Version
	}
	if changed.Version != s.Version {
		clear(s.turnstiles)
	}
	s.DoorActivity, s.Winners = *changed, nil
}

// judge returns why the request cannot win. Otherwise hold is true if the next look should judge it again.
func (s *sale) judge(v *visitor, view *domain.DoorView, now time.Time) (reason domain.Reason, hold bool) {
	if !s.TurnAway || s.winners.mayHave(v.order) {
		return "", false
	}
	reason, sure := s.refusal(v, view)
	switch {
	case !sure:
		return "", false
	case reason == "":
		return "", !s.letIn(v, view, now)
	}
	if s.closedAt = now; s.winnersVersion != s.Version {
		return "", true
	}
	return reason, false
}

// refusal follows the order of the rules. sure is false if only the rules can answer.
func (s *sale) refusal(v *visitor, view *domain.DoorView) (reason domain.Reason, sure bool) {
	soldOut := false
	for _, line := range v.lines {
		_, offered := s.QuotaLeft[line.ProductID]
		_, exists := view.Available[line.ProductID]
		if !offered || !exists {
			sure, soldOut = false, false
			break
		}
		sure, soldOut = true, soldOut || s.remaining(line.ProductID, view) <= 0
	}
	switch {
	case view.Now < s.StartsAt:
		return domain.ActivityNotStarted, view.Now.Add(earlyBy) < s.StartsAt
	case view.Now >= s.EndsAt:
		// A request that was queued in time can still win, unless the queue is drained or there is nothing left for it.
		return domain.ActivityEnded, s.Drained || s.Paused || soldOut
	case s.Paused:
		return domain.ActivityPaused, true
	case soldOut:
		return domain.SoldOut, true
	}
	return "", sure
}

func (s *sale) remaining(product domain.ProductID, view *domain.DoorView) domain.Units {
	return min(s.QuotaLeft[product], view.Available[product])
}

// turnstile lets in about as many units of an item as remain. The rest of the crowd is held until those are decided, and then
// turned away. If they take nothing, as when they are over a limit, twice as many are let in after each doubleEvery.
type turnstile struct {
	remaining, admitted domain.Units
	// fullAt is when admitted first reached remaining, and usedAt when a request last came.
	fullAt, usedAt time.Time
}

func (s *sale) letIn(v *visitor, view *domain.DoorView, now time.Time) bool {
	for _, line := range v.lines {
		if !s.turnstileOf(line.ProductID, view, now).hasRoom(now) {
			return false
		}
	}
	for _, line := range v.lines {
		s.turnstiles[line.ProductID].admitted += line.Quantity
	}
	return true
}

func (s *sale) turnstileOf(product domain.ProductID, view *domain.DoorView, now time.Time) *turnstile {
	t, remaining := s.turnstiles[product], s.remaining(product, view)
	if t == nil || t.remaining != remaining || now.Sub(t.usedAt) > time.Second {
		if t = (&turnstile{remaining: remaining}); s.turnstiles == nil {
			s.turnstiles = map[domain.ProductID]*turnstile{}
		}
		s.turnstiles[product] = t
	}
	t.usedAt = now
	return t
}

func (t *turnstile) hasRoom(now time.Time) bool {
	if t.admitted < t.remaining {
		return true
	}
	if t.fullAt.IsZero() {
		t.fullAt = now
	}
	return t.admitted>>(now.Sub(t.fullAt)/doubleEvery) < t.remaining
}
