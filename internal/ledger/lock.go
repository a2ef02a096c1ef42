package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

func (s session) lockActivities(ids []domain.ActivityID, state *engine.State) error {
	if len(ids) == 0 {
		return nil
	}
	// Asking first without waiting shows whether another batch is at work on these activities.
	activities, err := sqldb.ReadKeys(s.Session, tables.Activities, ids, tables.Activities.Locked, sqldb.WithoutWaiting)
	if s.Dialect.IsConflict(err) {
		s.ledger.waitedForLockAt.Store(new(time.Now()))
		activities, err = sqldb.ReadKeys(s.Session, tables.Activities, ids, tables.Activities.Locked)
	}
	if err == nil && len(activities) < len(ids) && ids[0] != tables.NoActivity {
		// Creating an activity takes this lock too, so what is missing after it stays missing.
		activities, err = sqldb.ReadKeys(s.Session, tables.Activities, append(ids, tables.NoActivity), tables.Activities.Locked)
	}
	if err != nil {
		return err
	}
	sqldb.Index(state.Activities, activities, tables.ActivityID)
	state.Activities[tables.NoActivity] = nil
	state.Now, err = s.Now()
	return err
}

// contentionMemory is how long a wait for a lock counts as recent. It is longer than the gaps between a new sale's payments.
const contentionMemory = 10 * time.Second

// Contended reports whether a long batch is likely to keep others waiting: a batch has lately
// had to wait for an activity's lock, or the database has only one writer.
func (l *Ledger) Contended() bool {
	at := l.waitedForLockAt.Load()
	return !l.DB.Dialect.IsServer() || at != nil && time.Since(*at) < contentionMemory
}

// claimChanged locks the rows that a batch is about to update. The activity's lock keeps Pintuan's own
// transactions away from them, so one that is locked would be for long, and is not worth waiting for.
func (s session) claimChanged(changes *engine.Changes) error {
	return sqldb.RunAll(
		func() error {
			return sqldb.FirstLocked(s.Session, tables.Orders, sqldb.Map(changes.Orders.Updated, tables.OrderID))
		},
		func() error {
			return sqldb.FirstLocked(s.Session, tables.Groups, sqldb.Map(changes.Groups.Updated, tables.GroupID))
		},
		func() error {
			return sqldb.FirstLocked(s.Session, tables.Refunds, sqldb.Map(changes.Refunds.Updated, tables.RefundID))
		},
		func() error {
			return sqldb.FirstLocked(s.Session, tables.Tasks, sqldb.Map(changes.Tasks.Updated, tables.TaskID))
		},
	)
}

// findLockedRow finds the row that a batch has timed out on, among those that batches take turns on.
func (s session) findLockedRow(state *engine.State) error {
	return sqldb.RunAll(
		func() error {
			return sqldb.FirstLocked(s.Session, tables.Activities, slices.Collect(maps.Keys(state.Activities)))
		},
		func() error {
			return sqldb.FirstLocked(s.Session, tables.Products, slices.Collect(maps.Keys(state.Products)))
		},
		func() error {
			return sqldb.FirstLocked(s.Session, tables.Coupons, slices.Collect(maps.Keys(state.Coupons)))
		},
	)
}
