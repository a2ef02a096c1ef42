package ledger

import (
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// pin stores a value under a name, unless one is stored already. It returns the stored one, and locks its row.
func (s session) pin(name string, value int64) (pinned int64, err error) {
	keep := s.Dialect.OnConflict([]string{"name"})
	if err := s.Gorm.Exec("INSERT INTO "+sqldb.PinnedTable+" (name, pinned) VALUES (?, ?)"+keep, name, value).Error; err != nil {
		return 0, err
	}
	err = s.Gorm.Table(sqldb.PinnedTable).Where("name = ?", name).Select("pinned").Scan(&pinned).Error
	return pinned, err
}

// repin replaces a value that pin has locked.
func (s session) repin(name string, value int64) error {
	return s.Gorm.Table(sqldb.PinnedTable).Where("name = ?", name).UpdateColumn("pinned", value).Error
}

// pinnedTime is a pinned value that is a time. The migrations create each as 0.
type pinnedTime struct {
	name string
	at   domain.Time
}

var pinnedTimesTable = sqldb.Table[pinnedTime]{Name: sqldb.PinnedTable, Columns: []sqldb.Column[pinnedTime]{
	sqldb.Text("name", func(p *pinnedTime) *string { return &p.name }),
	sqldb.Int("pinned", func(p *pinnedTime) *domain.Time { return &p.at }).Mutable(),
}}

func (s session) pinnedTimes(names ...string) (map[string]domain.Time, error) {
	rows, err := sqldb.ReadKeys(s.Session, pinnedTimesTable, names)
	times := map[string]domain.Time{}
	for _, row := range rows {
		times[row.name] = row.at
	}
	return times, err
}

// setTimes locks its rows in key order.
func (s session) setTimes(times []*pinnedTime) error {
	return s.Exec(s.InFewTrips(func(emit func(sqldb.Statement) error) error {
		for _, row := range pinnedTimesTable.InKeyOrder(times) {
			if err := emit(sqldb.Statement{SQL: "UPDATE " + sqldb.PinnedTable + " SET pinned = ? WHERE name = ?", Values: []any{int64(row.at), row.name}}); err != nil {
				return err
			}
		}
		return nil
	}))
}

// PinnedTime reads one pinned value as a time. It is zero if there is none.
func PinnedTime(s sqldb.Session, name string) (domain.Time, error) {
	times, err := session{Session: s}.pinnedTimes(name)
	return times[name], err
}
