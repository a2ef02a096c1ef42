package ledger

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// Expiry sets a row aside by negating its due_at: see package engine.

// restoreChunk is the most rows that one transaction restores.
const restoreChunk = 5000

func (s session) negateDue(table, key string, ids []string, condition string) error {
	return s.Gorm.Exec("UPDATE "+s.Dialect.Using(table, sqldb.PrimaryKey)+" SET due_at = -due_at WHERE "+key+" IN ? AND "+condition, sqldb.Args(ids)).Error
}

// setAsideIn is the rows of a table that are set aside, and were due before a time.
func (s session) setAsideIn(table string, before domain.Time) *gorm.DB {
	return s.scheduled(table).Where("due_at < 0 AND due_at > ?", -before)
}

// RestoreSetAside makes due again what expiry has set aside. During the wait after an outage, that is only what has waited
// long enough. It reports whether there was any. An activity that fails, as on a locked row, holds up no other.
func (l *Ledger) RestoreSetAside(ctx context.Context) (found bool, err error) {
	var activities []domain.ActivityID
	before := domain.LatestTime
	err = l.readWithTimeout(ctx, func(reading session) error {
		hold, err := reading.presentHold()
		if err != nil || hold.HeldSince != 0 {
			return err
		}
		if hold.Held {
			before = hold.floor
		}
		activities, err = activitiesWith(func(table string) *gorm.DB { return reading.setAsideIn(table, before) })
		return err
	})
	for _, activity := range activities {
		for more := true; more; {
			failure := l.transact(ctx, func(tx session) (err error) {
				more, err = tx.restore(activity, before)
				return tx.markLocked(err)
			})
			more, err = more && failure == nil, cmp.Or(err, failure)
		}
	}
	return len(activities) > 0, err
}

// restore takes the earliest chunk of an activity's rows that are set aside, and reports whether there may be more.
func (s session) restore(activity domain.ActivityID, before domain.Time) (more bool, err error) {
	// A batch that had loaded one of the rows would write it back as it was.
	keyOnly := tables.Activities.KeyOnly()
	if _, err := sqldb.ReadKeys(s.Session, keyOnly, []domain.ActivityID{activity}, tables.Activities.Locked); err != nil {
		return false, err
	}
	for _, t := range expiringTables() {
		var ids []string
		// A row that is locked stays aside for now, since waiting for it would hold up the activity.
		err := s.setAsideIn(t.name, before).Where("activity_id = ?", activity).Order("due_at DESC").Limit(restoreChunk).Scopes(sqldb.SkippingLocked).Pluck(t.key, &ids).Error
		if err == nil && len(ids) > 0 {
			err = s.negateDue(t.name, t.key, ids, "due_at < 0")
		}
		if err != nil {
			return false, err
		}
		more = more || len(ids) == restoreChunk
	}
	return more, nil
}
