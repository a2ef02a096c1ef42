package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// ErrLostCommits means that the database lacks decisions that it once had, as after a restore from a backup.
var ErrLostCommits = errors.New("the database has lost commits, so nothing is decided or expired until pintuan recover has run")

// Positions is how far the database has read each lane of commands. Every record below them is decided or parked.
type Positions map[broker.Lane]broker.Offsets

func newPositions() Positions { return Positions{broker.OrderLane: {}, broker.ControlLane: {}} }

type position struct {
	lane      broker.Lane
	partition int
	next      int64
}

var positionsTable = sqldb.Table[position]{Name: "accounted_positions", Columns: []sqldb.Column[position]{
	sqldb.Text("lane", func(p *position) *broker.Lane { return &p.lane }),
	sqldb.Int("log_partition", func(p *position) *int { return &p.partition }),
	sqldb.Int("next_offset", func(p *position) *int64 { return &p.next }).Mutable(),
}}

// seenPositions is the furthest that this process has seen committed. Positions never go back by themselves.
type seenPositions struct {
	mu       sync.Mutex
	furthest Positions
	// checkedAt is when a batch last found the stored positions sound. It is nil after any batch has failed.
	checkedAt atomic.Pointer[time.Time]
}

// recheckAfter saves most small batches a round trip. No restore or failover is that quick.
const recheckAfter = 50 * time.Millisecond

// recentPositions is positions, but trusts what this process has seen if a batch has just checked it.
func (s session) recentPositions() (Positions, error) {
	seen, began := &s.ledger.seen, time.Now()
	if at := seen.checkedAt.Load(); at != nil && began.Sub(*at) < recheckAfter {
		return seen.copy(), nil
	}
	stored, err := s.positions()
	if err == nil {
		seen.checkedAt.Store(&began)
	}
	return stored, err
}

func (s *seenPositions) raise(lane broker.Lane, offsets broker.Offsets) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.furthest[lane].Raise(offsets)
}

func (s *seenPositions) copy() Positions {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Positions{broker.OrderLane: maps.Clone(s.furthest[broker.OrderLane]), broker.ControlLane: maps.Clone(s.furthest[broker.ControlLane])}
}

// Positions reads the stored positions. It returns them together with ErrLostCommits if they are behind what this process has seen.
func (l *Ledger) Positions(ctx context.Context) (stored Positions, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		stored, err = reading.positions()
		return err
	})
	return stored, err
}

func (s session) positions() (Positions, error) {
	// What is seen during the query may be newer than the query's answer.
	seen := s.ledger.seen.copy()
	rows, err := positionsTable.Read(s.Gorm.Table(positionsTable.Name).Where("lane IN (?, ?)", broker.OrderLane, broker.ControlLane))
	if err != nil {
		return nil, err
	}
	stored := newPositions()
	for _, row := range rows {
		stored[row.lane][row.partition] = row.next
	}
	for lane, offsets := range stored {
		if err := CheckPositions(lane, offsets, seen[lane]); err != nil {
			return stored, err
		}
		s.ledger.seen.raise(lane, offsets)
	}
	return stored, nil
}

// CheckPositions fails with ErrLostCommits if a lane's stored positions are behind those that are known to have been committed.
func CheckPositions(lane broker.Lane, stored, committed broker.Offsets) error {
	for _, partition := range slices.Sorted(maps.Keys(committed)) {
		if stored[partition] < committed[partition] {
			return fmt.Errorf("%w: it has read partition %d of the %s lane up to offset %d, but had reached %d",
				ErrLostCommits, partition, lane, stored[partition], committed[partition])
		}
	}
	return nil
}

// SetPositions replaces a lane's positions, also with earlier ones. It is for adopting a log, and for moving past records that are lost.
func (l *Ledger) SetPositions(ctx context.Context, lane broker.Lane, offsets broker.Offsets) error {
	err := l.transact(ctx, func(tx session) error { return tx.setPositions(lane, offsets) })
	if err == nil {
		l.seen.mu.Lock()
		defer l.seen.mu.Unlock()
		clear(l.seen.furthest[lane])
	}
	return err
}

func (s session) setPositions(lane broker.Lane, offsets broker.Offsets) error {
	if _, err := s.DeleteWhere(positionsTable.Name, "lane = ?", lane); err != nil {
		return err
	}
	var rows []*position
	for partition, next := range offsets {
		rows = append(rows, &position{lane, partition, next})
	}
	return positionsTable.Upsert(s.Session, rows)
}

// advance never moves a position back, since a former owner of the partition may commit late.
// Nor does it move one that has gone back since it was read, which would hide the loss.
func (s session) advance(lane broker.Lane, stored, reached broker.Offsets) sqldb.Statements {
	var steps []sqldb.Statements
	for _, partition := range slices.Sorted(maps.Keys(reached)) {
		next := reached[partition]
		if _, exists := stored[partition]; !exists {
			steps = append(steps, positionsTable.Inserts(s.Dialect, []*position{{lane, partition, next}}, s.Dialect.OnConflict([]string{"lane"})))
		}
		if stored[partition] < next {
			steps = append(steps, func(emit func(sqldb.Statement) error) error {
				return emit(sqldb.Statement{
					SQL:    "UPDATE " + positionsTable.Name + " SET next_offset = ? WHERE lane = ? AND log_partition = ? AND next_offset >= ? AND next_offset < ?",
					Values: []any{next, string(lane), int64(partition), stored[partition], next},
				})
			})
		}
	}
	return sqldb.InOrder(steps...)
}
