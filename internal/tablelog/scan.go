package tablelog

import (
	"context"
	"iter"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

const scanRecords = 1000

var _ broker.Scanner = (*Log)(nil)

// Scan implements broker.Scanner. A lane has one partition.
func (l *Log) Scan(ctx context.Context, lane broker.Lane, _ int, from, to int64) iter.Seq2[[]broker.Record, error] {
	return func(yield func([]broker.Record, error) bool) {
		for reader := (&logReader{log: l, cursor: logCursor{lane: lane}, next: from}); reader.next < to; reader.ready = nil {
			if err := l.db.ReadWithTimeout(ctx, func(reading sqldb.Session) error { return reader.fill(reading, scanRecords) }); err != nil {
				yield(nil, err)
				return
			}
			past := int(max(0, reader.next-to))
			if len(reader.ready) <= past || !yield(reader.ready[:len(reader.ready)-past], nil) {
				return
			}
		}
	}
}
