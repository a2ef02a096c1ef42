package tablelog

import (
	"context"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Backlog implements broker.Gauge.
func (l *Log) Backlog(ctx context.Context, lane broker.Lane, group string) (broker.Backlog, error) {
	return sqldb.Query(ctx, l.db.LookUpSnapshot, func(view sqldb.Session) (broker.Backlog, error) {
		var head, next int64
		var oldest, now domain.Time
		err := sqldb.RunAll(
			func() error { return headOf(view, lane).Select("next_offset").Scan(&head).Error },
			func() error {
				return view.Gorm.Table(logCursorsTable.Name).Where("lane = ? AND reader = ?", lane, group).Select("next_offset").Scan(&next).Error
			},
			func() error {
				return view.From(logPacksTable.Name, sqldb.PrimaryKey).Where("lane = ? AND next_offset > ?", lane, next).
					Order("next_offset").Limit(1).Select("appended_at").Scan(&oldest).Error
			},
			func() (err error) {
				now, err = view.Now()
				return err
			},
		)
		if err != nil || oldest == 0 {
			return broker.Backlog{Appended: head}, err
		}
		return broker.Backlog{Records: head - next, Age: max(0, now.Sub(oldest)), Appended: head}, nil
	})
}
