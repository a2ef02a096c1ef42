package ledger

import (
	"context"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// UnpublishedFor is how long the oldest event in the outbox has waited, or 0 if there is none.
func (l *Ledger) UnpublishedFor(ctx context.Context) (domain.Duration, error) {
	var status Status
	err := l.readWithTimeout(ctx, func(reading session) (err error) {
		if status.Time, err = reading.Now(); err != nil {
			return err
		}
		return status.age(reading.outboxTo(toEvents), "written_at", &status.Outbox.EventsAgeMs)()
	})
	return domain.Duration(status.Outbox.EventsAgeMs), err
}

// StatusCountLimit is where the counts of a Status stop, so that a crowd of rows does not make it slow.
const StatusCountLimit = 10_000

// Status is what waits in the database. Ages are milliseconds on its clock, and 0 when nothing waits.
type Status struct {
	Time    domain.Time  `json:"time"`
	Outbox  OutboxAges   `json:"outbox"`
	Parked  ParkedCounts `json:"parked"`
	Refunds RefundsOwed  `json:"refunds"`
	Expiry  ExpiryHold   `json:"expiry"`
}

// OutboxAges has the age of the oldest undelivered row for each destination.
type OutboxAges struct {
	EventsAgeMs int64 `json:"eventsAgeMs"`
	TimerAgeMs  int64 `json:"timerAgeMs"`
}

// ParkedCounts counts the parked messages in each state, up to StatusCountLimit.
type ParkedCounts struct {
	Waiting   int64 `json:"waiting"`
	Failed    int64 `json:"failed"`
	Applied   int64 `json:"applied"`
	Discarded int64 `json:"discarded"`
}

// RefundsOwed counts the refunds that wait for the shop, up to StatusCountLimit.
type RefundsOwed struct {
	Due    int64 `json:"due"`
	Review int64 `json:"review"`
	// OldestDueAgeMs is counted from when the refund was made.
	OldestDueAgeMs int64 `json:"oldestDueAgeMs"`
}

// Status reads a bounded stretch of a few indexes, and locks nothing.
func (l *Ledger) Status(ctx context.Context) (status Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, sqldb.Timeout)
	defer cancel()
	err = l.snapshot(ctx, func(reading session) (err error) {
		if status.Time, err = reading.Now(); err != nil {
			return err
		}
		if status.Expiry, err = reading.expiryHold(); err != nil {
			return err
		}
		status.Expiry.Held = status.Time < status.Expiry.notBefore()
		return sqldb.RunAll(
			status.age(reading.outboxTo(toEvents), "written_at", &status.Outbox.EventsAgeMs),
			status.age(reading.outboxTo(toTimer), "written_at", &status.Outbox.TimerAgeMs),
			status.age(tables.RefundsIn(reading.Session, domain.RefundDue).Order("created_at"), "created_at", &status.Refunds.OldestDueAgeMs),
			reading.countSome(tables.RefundsIn(reading.Session, domain.RefundDue), &status.Refunds.Due),
			reading.countSome(tables.RefundsIn(reading.Session, domain.RefundReview), &status.Refunds.Review),
			reading.countSome(reading.parkedIn(ParkedWaiting), &status.Parked.Waiting),
			reading.countSome(reading.parkedIn(ParkedFailed), &status.Parked.Failed),
			reading.countSome(reading.parkedIn(ParkedApplied), &status.Parked.Applied),
			reading.countSome(reading.parkedIn(ParkedDiscarded), &status.Parked.Discarded),
		)
	})
	return status, err
}

// age is a step that measures from the time in column of the first of rows.
func (s *Status) age(rows *gorm.DB, column string, ms *int64) func() error {
	return func() error {
		var since domain.Time
		err := rows.Select(column).Limit(1).Scan(&since).Error
		if since != 0 {
			*ms = int64(max(0, s.Time.Sub(since)))
		}
		return err
	}
}

func (s session) countSome(rows *gorm.DB, count *int64) func() error {
	return func() error {
		return s.Gorm.Raw("SELECT COUNT(*) FROM (?) AS counted", rows.Select("1").Limit(StatusCountLimit)).Scan(count).Error
	}
}
