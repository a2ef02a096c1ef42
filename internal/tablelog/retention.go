package tablelog

import (
	"context"
	"math"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

const (
	// trimChunk is the most packs that one transaction deletes.
	trimChunk    = 32
	logRetention = 14 * domain.Day
	// clockMargin allows for a database clock that has been set back.
	clockMargin = domain.Hour
)

// packHeadsTable reads packs without their payloads.
var packHeadsTable = sqldb.Table[logPack]{Name: logPacksTable.Name, Columns: logPacksTable.Columns[:len(logPacksTable.Columns)-1]}

// Trim deletes the records that are older than 14 days, but no command that group has yet to read.
func (l *Log) Trim(ctx context.Context, group string, pause sqldb.Pause) error {
	now, err := l.db.Now(ctx)
	if err != nil {
		return err
	}
	before := now.Add(-logRetention)
	for _, lane := range []broker.Lane{broker.OrderLane, broker.ControlLane} {
		reader := &logReader{log: l, cursor: logCursor{lane, group}}
		if err := l.db.ReadWithTimeout(ctx, reader.resume); err != nil {
			return err
		}
		if err := l.trimLane(ctx, lane, before, reader.next, pause); err != nil {
			return err
		}
	}
	return l.trimLane(ctx, broker.EventLane, before, math.MaxInt64, pause)
}

// trimLane stops at the first pack that must stay, so that a lane never has a gap.
func (l *Log) trimLane(ctx context.Context, lane broker.Lane, before domain.Time, read int64, pause sqldb.Pause) error {
	for {
		packs, err := l.leadingPacks(ctx, lane, trimChunk)
		var offsets []int64
		for ; len(packs) > 0 && packs[0].appendedAt < before && packs[0].next <= read; packs = packs[1:] {
			offsets = append(offsets, packs[0].next)
		}
		if err != nil || len(offsets) == 0 {
			return err
		}
		err = l.db.DeleteChunk(ctx, pause, func(tx sqldb.Session) (int, error) {
			return tx.DeleteWhere(logPacksTable.Name, "lane = ? AND next_offset IN ?", lane, offsets)
		})
		if err != nil {
			return err
		}
	}
}

// CommandsKeptSince returns a time that no command in the log is older than.
func (l *Log) CommandsKeptSince(ctx context.Context, now domain.Time) (domain.Time, error) {
	oldest := now
	for _, lane := range []broker.Lane{broker.OrderLane, broker.ControlLane} {
		packs, err := l.leadingPacks(ctx, lane, 1)
		if err != nil {
			return 0, err
		}
		if len(packs) > 0 {
			oldest = min(oldest, packs[0].appendedAt)
		}
	}
	return oldest.Add(-clockMargin), nil
}

func (l *Log) leadingPacks(ctx context.Context, lane broker.Lane, limit int) ([]*logPack, error) {
	return packHeadsTable.Read(l.db.Reader(ctx).From(logPacksTable.Name, sqldb.PrimaryKey).
		Where("lane = ?", lane).Order("next_offset").Limit(limit))
}
