package ledger

import (
	"context"
	"math"

	"github.com/pintuan-go/pintuan/domain"
)

// Names of the pinned values behind a hold.
const (
	heldSinceRow = "expiry-held-since"
	resumesAtRow = "expiry-resumes-at"
)

// ExpiryHold says whether expiry is held. While an operator holds it, nothing times out, and no reminder or task fires.
// After an outage, only the orders that were placed by its end stay open, with their groups.
type ExpiryHold struct {
	Held bool `json:"held"`
	// HeldSince is when an operator held expiry. That lasts until it is released.
	HeldSince domain.Time `json:"heldSince,omitzero"`
	// ResumesAt is when the wait after the latest outage ends or ended, or when expiry was last released.
	ResumesAt domain.Time `json:"resumesAt,omitzero"`
	// OutageEndedAt is the end of that outage.
	OutageEndedAt domain.Time `json:"outageEndedAt,omitzero"`

	// floor is the deadline before which an order has waited long enough.
	floor domain.Time
}

// notBefore is when everything that is due may close again.
func (h ExpiryHold) notBefore() domain.Time {
	if h.HeldSince != 0 {
		return math.MaxInt64
	}
	return h.ResumesAt
}

// expiryHold leaves Held unset.
func (s session) expiryHold() (ExpiryHold, error) {
	times, err := s.pinnedTimes(heldSinceRow, resumesAtRow, outageEndRow, outageFloorRow)
	return ExpiryHold{HeldSince: times[heldSinceRow], ResumesAt: times[resumesAtRow], OutageEndedAt: times[outageEndRow], floor: times[outageFloorRow]}, err
}

func (s session) presentHold() (ExpiryHold, error) {
	now, err := s.Now()
	if err != nil {
		return ExpiryHold{}, err
	}
	hold, err := s.expiryHold()
	hold.Held = now < hold.notBefore()
	return hold, err
}

// ExpiryHold reads the present hold.
func (l *Ledger) ExpiryHold(ctx context.Context) (hold ExpiryHold, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		hold, err = reading.presentHold()
		return err
	})
	return hold, err
}

// HoldExpiry holds all expiry until ReleaseExpiry. A batch that is under way may still close what it has loaded.
func (l *Ledger) HoldExpiry(ctx context.Context) error {
	return l.transact(ctx, func(tx session) error {
		now, err := tx.Now()
		if err != nil {
			return err
		}
		since, err := tx.pin(heldSinceRow, 0)
		if err != nil || since != 0 {
			return err
		}
		return tx.repin(heldSinceRow, int64(now))
	})
}

// ReleaseExpiry ends an operator's hold, and the wait after an outage. Consumers close what is overdue within a second or two.
// It also forgets that an API has run, so that one which has been stopped for good is no outage.
func (l *Ledger) ReleaseExpiry(ctx context.Context) error {
	return l.transact(ctx, func(tx session) error {
		now, err := tx.Now()
		if err != nil {
			return err
		}
		return tx.setTimes([]*pinnedTime{
			{heldSinceRow, 0}, {resumesAtRow, now}, {outageStartRow, 0}, {outageEndRow, 0}, {apiAliveRow, 0}, {processAliveRow, 0},
		})
	})
}
