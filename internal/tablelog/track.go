package tablelog

import (
	"context"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

var _ broker.Tracker = (*Log)(nil)

// Ends implements broker.Tracker.
func (l *Log) Ends(ctx context.Context, lane broker.Lane) (broker.Offsets, error) {
	var end int64
	err := l.db.ReadWithTimeout(ctx, func(reading sqldb.Session) error { return headOf(reading, lane).Select("next_offset").Scan(&end).Error })
	return broker.Offsets{0: end}, err
}

// Marks implements broker.Tracker. It reports no committed offsets, since a restore rolls this log back with the other tables.
func (l *Log) Marks(ctx context.Context, lane broker.Lane, group string) (broker.Marks, error) {
	reader := &logReader{log: l, cursor: logCursor{lane, group}}
	err := l.db.ReadWithTimeout(ctx, reader.resume)
	return broker.Marks{Resume: broker.Offsets{0: reader.next}}, err
}
