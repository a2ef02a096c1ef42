package tablelog

import (
	"context"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// olderLogAliveRow is the pinned time in which a release before bindings says that it serves the log in the database.
const olderLogAliveRow = "log-alive-at"

// Name implements broker.Named.
func (*Log) Name() string { return broker.LocalName }

// Use is what would be left behind if the database moved away from the log in its own tables.
type Use struct {
	// Commands counts those that the group has not finished, and Events those that the slowest of their readers has not.
	Commands, Events int64
	// Pulse counts a process of an older release, which says less about itself, as one that serves the API.
	ledger.Pulse
}

// UseOf reads the use of the log in the database, whether or not it is the log in use.
func UseOf(ctx context.Context, book *ledger.Ledger, group string) (use Use, err error) {
	if use.Pulse, err = book.Pulse(ctx); err != nil {
		return use, err
	}
	err = book.DB.LookUpSnapshot(ctx, func(view sqldb.Session) error {
		var older domain.Time
		var cursors []*cursorRow
		var heads []struct {
			Lane       broker.Lane
			NextOffset int64
		}
		err := sqldb.RunAll(
			func() (err error) { older, err = ledger.PinnedTime(view, olderLogAliveRow); return err },
			func() (err error) {
				cursors, err = logCursorsTable.Read(view.Gorm.Table(logCursorsTable.Name))
				return err
			},
			func() error { return view.Gorm.Table("log_heads").Scan(&heads).Error },
		)
		use.API = max(use.API, older)
		for _, head := range heads {
			use.count(head.Lane, head.NextOffset, cursors, group)
		}
		return err
	})
	return use, err
}

func (u *Use) count(lane broker.Lane, end int64, cursors []*cursorRow, group string) {
	if lane != broker.EventLane {
		u.Commands += end
	}
	for _, cursor := range cursors {
		switch {
		case cursor.lane != lane:
		case lane == broker.EventLane:
			u.Events = max(u.Events, end-cursor.next)
		case cursor.reader == group:
			u.Commands -= cursor.next
		}
	}
}
