package tablelog

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/pack"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

const (
	// logPoll is how soon a reader sees what another process appends.
	logPoll = 25 * time.Millisecond
	// cursorFlush is how much work a crash repeats. Each flush is a commit.
	cursorFlush = 250 * time.Millisecond
)

type logCursor struct {
	lane   broker.Lane
	reader string
}

type cursorRow struct {
	logCursor
	next int64
}

var logCursorsTable = sqldb.Table[cursorRow]{Name: "log_cursors", Columns: []sqldb.Column[cursorRow]{
	sqldb.Text("lane", func(c *cursorRow) *broker.Lane { return &c.lane }),
	sqldb.Text("reader", func(c *cursorRow) *string { return &c.reader }),
	sqldb.Int("next_offset", func(c *cursorRow) *int64 { return &c.next }).Mutable(),
}}

// Consume implements broker.Log. One member of a group holds the whole lane, and the
// others stand by. On MySQL that is so across processes.
func (l *Log) Consume(ctx context.Context, lane broker.Lane, group string, work func(context.Context, broker.Reader) error) error {
	known, err := l.lane(lane)
	if err != nil {
		return fmt.Errorf("%w: %w", broker.ErrFatal, err)
	}
	cursor := logCursor{lane, group}
	turn := l.turnOf(cursor)
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return nil
	}
	var unstored error
	err = l.db.Exclusively(ctx, fmt.Sprint(lane, " ", group), func(ctx context.Context) error {
		reader := &logReader{log: l, lane: known, cursor: cursor}
		defer func() { unstored = reader.flush(context.WithoutCancel(ctx)) }()
		if err := l.db.ReadWithTimeout(ctx, reader.resume); err != nil {
			return err
		}
		return reader.serve(ctx, work)
	})
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = nil
	}
	return errors.Join(err, unstored)
}

func (l *Log) turnOf(cursor logCursor) chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.turns[cursor] == nil {
		l.turns[cursor] = make(chan struct{}, 1)
	}
	return l.turns[cursor]
}

type logReader struct {
	log    *Log
	lane   *logLane
	cursor logCursor

	// ready holds the records below next that Fetch has not returned yet.
	ready []broker.Record
	next  int64

	committed atomic.Int64
	flushed   int64
}

func (r *logReader) resume(reading sqldb.Session) error {
	rows, err := logCursorsTable.Read(reading.Gorm.Table(logCursorsTable.Name).
		Where("lane = ? AND reader = ?", r.cursor.lane, r.cursor.reader))
	if len(rows) > 0 {
		r.next, r.flushed = rows[0].next, rows[0].next
		r.committed.Store(r.next)
	}
	return err
}

func (r *logReader) serve(ctx context.Context, work func(context.Context, broker.Reader) error) error {
	done := make(chan error, 1)
	go func() { done <- work(ctx, r) }()
	flushes := time.NewTicker(cursorFlush)
	defer flushes.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-flushes.C:
			_ = r.flush(ctx) // the next tick tries again, and the last flush reports
		}
	}
}

func (r *logReader) flush(ctx context.Context) error {
	committed := r.committed.Load()
	if committed == r.flushed {
		return nil
	}
	err := r.log.db.Transact(ctx, func(tx sqldb.Session) error {
		if err := logCursorsTable.InsertMissing(tx, []*cursorRow{{r.cursor, committed}}); err != nil {
			return err
		}
		// A former holder that wakes up must not move the cursor back, and so show a backlog that is not there.
		return tx.Gorm.Table(logCursorsTable.Name).Where("lane = ? AND reader = ? AND next_offset < ?", r.cursor.lane, r.cursor.reader, committed).
			UpdateColumn("next_offset", committed).Error
	})
	if err == nil {
		r.flushed = committed
	}
	return err
}

func (r *logReader) Commit(_ context.Context, records []broker.Record) error {
	if len(records) > 0 {
		r.committed.Store(records[len(records)-1].Position.Offset + 1)
	}
	return nil
}

func (r *logReader) Fetch(ctx context.Context, limit int) ([]broker.Record, error) {
	for len(r.ready) == 0 {
		grown := r.lane.nextAppend()
		if err := r.log.db.ReadWithTimeout(ctx, func(reading sqldb.Session) error { return r.fill(reading, limit) }); err != nil {
			return nil, err
		}
		if len(r.ready) > 0 {
			break
		}
		select {
		case <-grown:
		case <-time.After(logPoll):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	count := min(limit, len(r.ready))
	records := r.ready[:count:count]
	r.ready = r.ready[count:]
	return records, nil
}

// fill fills ready from the leading packs, until it has enough records or a few megabytes.
func (r *logReader) fill(reading sqldb.Session, enough int) error {
	query := reading.From(logPacksTable.Name, sqldb.PrimaryKey).
		Where("lane = ? AND next_offset > ?", r.cursor.lane, r.next).Order("next_offset").Session(&gorm.Session{})
	// Every pack holds at least one record, so limiting the offsets also limits the packs that are read.
	first := query.Select("next_offset").Limit(1)
	packs, err := logPacksTable.Read(query.Where("next_offset < (?) + ?", first, enough))
	if err != nil {
		return err
	}
	for room := 4 * pack.MaxBytes; room > 0 && len(packs) > 0; packs = packs[1:] {
		records, bytes, err := pack.Unpack(packs[0].payload)
		if err != nil {
			return r.passDamaged(reading.Gorm.Statement.Context, packs[0], err)
		}
		if err := r.accept(packs[0], records); err != nil {
			return err
		}
		room -= bytes
	}
	return nil
}

// passDamaged parks a pack that cannot be read, and hands out one unreadable record in its place, at its last offset.
// The reader that parks it fails first, so that its caller logs the damage before it calls Consume again.
func (r *logReader) passDamaged(ctx context.Context, row *logPack, cause error) error {
	damage := &domain.BadRowError{Table: logPacksTable.Name, ID: fmt.Sprintf("%s/%d", row.lane, row.next), Fault: domain.RowDamaged, Detail: cause.Error()}
	message := ledger.ParkedRow(row.lane, damage, broker.Record{Value: row.payload, Time: row.appendedAt, Position: broker.Position{Offset: row.next - 1}})
	if isNew, err := r.log.ledger.ParkLogPack(ctx, message); err != nil {
		return err
	} else if isNew {
		return fmt.Errorf("parked message %s, and will read on: %s", message.ID, message.Problem)
	}
	r.ready, r.next = append(r.ready, message.Record), row.next
	return nil
}

func (r *logReader) accept(row *logPack, records []broker.Record) error {
	first := row.next - int64(len(records))
	if first > r.next && r.next > 0 {
		return fmt.Errorf("%w: offsets %d to %d of lane %s are gone, and %q has not read them", broker.ErrFatal, r.next, first-1, r.cursor.lane, r.cursor.reader)
	}
	for i, record := range records {
		if offset := first + int64(i); offset >= r.next {
			record.Time, record.Position.Offset = row.appendedAt, offset
			r.ready = append(r.ready, record)
		}
	}
	r.next = row.next
	return nil
}
