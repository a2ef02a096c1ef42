// Package tablelog is a broker.Log in the tables of the database, for a deployment with no queue server.
package tablelog

import (
	"context"
	"fmt"
	"sync"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/pack"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Log has one partition a lane.
// Appends that arrive together share a row and a commit.
type Log struct {
	db     *sqldb.DB
	ledger *ledger.Ledger
	lanes  map[broker.Lane]*logLane

	mu sync.Mutex
	// turns lets one member of each group in this process read at a time.
	turns map[logCursor]chan struct{}
}

type logLane struct {
	gatherer *broker.Gatherer

	mu sync.Mutex
	// grown is closed at the next append by this process.
	grown chan struct{}
}

// logPack is one row of a lane. Its records have the offsets just below next.
type logPack struct {
	lane       broker.Lane
	next       int64
	appendedAt domain.Time
	payload    []byte
}

var logPacksTable = sqldb.Table[logPack]{Name: ledger.LogPacksTable, Columns: []sqldb.Column[logPack]{
	sqldb.Text("lane", func(p *logPack) *broker.Lane { return &p.lane }),
	sqldb.Int("next_offset", func(p *logPack) *int64 { return &p.next }),
	sqldb.Int("appended_at", func(p *logPack) *domain.Time { return &p.appendedAt }),
	sqldb.Bytes("payload", func(p *logPack) *[]byte { return &p.payload }),
}}

// New returns the log in a migrated database. Close it before the database.
func New(book *ledger.Ledger) *Log {
	log := &Log{db: book.DB, ledger: book, lanes: map[broker.Lane]*logLane{}, turns: map[logCursor]chan struct{}{}}
	for _, name := range []broker.Lane{broker.OrderLane, broker.ControlLane, broker.EventLane} {
		lane := &logLane{grown: make(chan struct{})}
		lane.gatherer = broker.NewGatherer(pack.MaxBytes, func(ctx context.Context, records []broker.Record) error {
			defer lane.wakeReaders()
			return log.appendPack(ctx, name, records)
		})
		log.lanes[name] = lane
	}
	return log
}

// Append implements broker.Appender.
func (l *Log) Append(ctx context.Context, lane broker.Lane, records []broker.Record) error {
	if err := broker.CheckSizes(records); err != nil {
		return err
	}
	known, err := l.lane(lane)
	if err != nil {
		return broker.NotQueued(err)
	}
	return known.gatherer.Append(ctx, records)
}

// Close fails the appends that have not returned.
func (l *Log) Close() error {
	for _, lane := range l.lanes {
		lane.gatherer.Close()
	}
	return nil
}

func (l *Log) lane(name broker.Lane) (*logLane, error) {
	if lane := l.lanes[name]; lane != nil {
		return lane, nil
	}
	return nil, fmt.Errorf("there is no lane %q", name)
}

// appendPack holds the lane's head until it commits. Offsets therefore become
// visible in order and without gaps, which an auto-increment column would not give.
func (l *Log) appendPack(ctx context.Context, lane broker.Lane, records []broker.Record) error {
	var packed pack.Packer
	for _, record := range records {
		packed.Add(record.Key, record.Value)
	}
	row := &logPack{lane: lane, payload: packed.Take()}
	return l.db.Transact(ctx, func(tx sqldb.Session) (err error) {
		if err := headOf(tx, lane).UpdateColumn("next_offset", gorm.Expr("next_offset + ?", len(records))).Error; err != nil {
			return err
		}
		if err := headOf(tx, lane).Select("next_offset").Scan(&row.next).Error; err != nil {
			return err
		}
		if row.appendedAt, err = tx.Now(); err != nil {
			return err
		}
		return logPacksTable.Insert(tx, []*logPack{row})
	})
}

func headOf(s sqldb.Session, lane broker.Lane) *gorm.DB {
	return s.Gorm.Table("log_heads").Where("lane = ?", lane)
}

func (l *logLane) wakeReaders() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.grown)
	l.grown = make(chan struct{})
}

func (l *logLane) nextAppend() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.grown
}
