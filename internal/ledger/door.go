package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

const (
	// winnersPage is the most ids of one activity and status in an answer to a door.
	winnersPage = 2000
	// An answer reads no more activities' winners once it has spent winnersBudget. Each costs its ids, and winnersFee for its queries.
	winnersBudget, winnersFee = 10_000, 200
)

// Door answers a door. While nothing changes, that takes one small statement.
//
// It reads the stock before the winners. So if a product is sold out in the answer, every order that had taken it is among them.
func (l *Ledger) Door(ctx context.Context, query domain.DoorQuery) (domain.DoorView, error) {
	view := domain.DoorView{Available: make(map[domain.ProductID]domain.Units, len(query.Products))}
	if len(query.TurnedAway) > 0 {
		if err := l.transact(ctx, func(tx session) error { return tx.countTurnedAway(query.TurnedAway) }); err != nil {
			return view, err
		}
	}
	versions, err := l.reader(ctx).doorLevels(query, &view)
	stale := slices.DeleteFunc(slices.Clone(query.Activities), func(ask domain.DoorAsk) bool {
		version, exists := versions[ask.ActivityID]
		return exists && version == ask.Version && (ask.Winners == nil || ask.WinnersVersion == version)
	})
	if err != nil || len(stale) == 0 {
		return view, err
	}
	return view, l.DB.LookUpSnapshot(ctx, l.adapt(func(snapshot session) (err error) {
		view.Changed, err = snapshot.doorActivities(stale)
		return err
	}))
}

// doorLevels reads the clock and the stock into view, and returns the activities' versions.
func (s session) doorLevels(query domain.DoorQuery, view *domain.DoorView) (map[domain.ActivityID]int64, error) {
	const clock, activity, product = 0, 1, 2
	// No id is empty, so adding that one keeps each list from being empty.
	activities := append(sqldb.Map(query.Activities, func(ask domain.DoorAsk) domain.ActivityID { return ask.ActivityID }), "")
	levels := s.Gorm.Raw("SELECT 0, '', "+s.NowSQL()+
		" UNION ALL SELECT 1, activity_id, version FROM activities WHERE activity_id IN ?"+
		" UNION ALL SELECT 2, product_id, available FROM products WHERE product_id IN ?", sqldb.Args(activities), sqldb.Args(append(slices.Clip(query.Products), "")))
	versions := make(map[domain.ActivityID]int64, len(activities))
	return versions, sqldb.EachRow(levels, func(rows *sql.Rows) error {
		var kind, number int64
		var id string
		err := rows.Scan(&kind, &id, &number)
		switch kind {
		case clock:
			view.Now = domain.Time(number)
		case activity:
			versions[domain.ActivityID(id)] = number
		case product:
			view.Available[domain.ProductID(id)] = domain.Units(number)
		}
		return err
	})
}

func (s session) doorActivities(asks []domain.DoorAsk) ([]domain.DoorActivity, error) {
	activities := map[domain.ActivityID]*domain.Activity{}
	ids := sqldb.Map(asks, func(ask domain.DoorAsk) domain.ActivityID { return ask.ActivityID })
	if err := sqldb.LoadKeys(s.SkippingDamage(func(*domain.BadRowError) {}), tables.Activities, ids, activities, tables.ActivityID); err != nil {
		return nil, err
	}
	changed, spent := make([]domain.DoorActivity, len(asks)), 0
	for i, ask := range asks {
		activity := activities[ask.ActivityID]
		if changed[i] = doorActivityOf(ask.ActivityID, activity); !changed[i].TurnAway || ask.Winners == nil || spent >= winnersBudget {
			continue
		}
		from := *ask.Winners
		if from.Generation != activity.Door.Generation {
			from = domain.WinnersCursor{Generation: activity.Door.Generation}
		}
		if err := s.readWinners(from, &changed[i]); err != nil {
			return nil, err
		}
		spent += winnersFee + len(changed[i].Winners)
	}
	return changed, nil
}

func doorActivityOf(id domain.ActivityID, activity *domain.Activity) domain.DoorActivity {
	switch {
	case activity == nil:
		return domain.DoorActivity{ActivityID: id, Version: -1}
	case !activity.Settings.TurnAway:
		return domain.DoorActivity{ActivityID: id, Version: activity.Version}
	}
	settings := &activity.Settings
	seen := domain.DoorActivity{
		ActivityID: id, Version: activity.Version, TurnAway: true, Paused: settings.Paused, Drained: activity.Door.Drained,
		StartsAt: settings.StartsAt, EndsAt: settings.EndsAt, QuotaLeft: make(map[domain.ProductID]domain.Units, len(settings.Items)),
	}
	for i := range settings.Items {
		seen.QuotaLeft[settings.Items[i].ProductID] = activity.QuotaLeft(&settings.Items[i])
	}
	return seen
}

// readWinners reads a page of each status from the index. An order keeps its time and id
// whatever its status, so the next page starts where the first of the full ones ends.
func (s session) readWinners(from domain.WinnersCursor, into *domain.DoorActivity) error {
	var firstFull *sqldb.Place
	latest := from.At
	for _, status := range slices.DeleteFunc(domain.OrderStatuses(), func(status domain.OrderStatus) bool { return status == domain.OrderRejected }) {
		var last sqldb.Place
		before := len(into.Winners)
		query := tables.OrdersIn(s.Session, status).Select("placed_at, order_id").Where("activity_id = ?", into.ActivityID).
			Where(s.Dialect.Beyond([]string{"placed_at", "order_id"}, ">", []any{from.At, string(from.After)})).Order("placed_at, order_id").Limit(winnersPage)
		err := sqldb.EachRow(query, func(rows *sql.Rows) error {
			err := rows.Scan(&last.At, &last.ID)
			into.Winners = append(into.Winners, domain.OrderID(last.ID))
			return err
		})
		if err != nil {
			return err
		}
		if latest = max(latest, last.At); len(into.Winners)-before == winnersPage && (firstFull == nil || last.Compare(*firstFull) < 0) {
			firstFull = &last
		}
	}
	if firstFull != nil {
		into.Next = &domain.WinnersCursor{Generation: from.Generation, At: firstFull.At, After: domain.OrderID(firstFull.ID)}
		return nil
	}
	// More orders may come in the latest millisecond, with any id.
	into.Next, into.AllWinners = &domain.WinnersCursor{Generation: from.Generation, At: latest}, true
	// A request that is parked may yet be replayed, and win.
	var parked []domain.OrderID
	err := s.From(parkedTable.Name, "parked_messages_by_placing").Where("places_order IS NOT NULL AND waits_for IS NULL").Limit(winnersPage).Pluck("places_order", &parked).Error
	into.Winners = append(into.Winners, parked...)
	return err
}

var turnedAwayTable = sqldb.Table[domain.TurnedAway]{Name: "turned_away", Columns: []sqldb.Column[domain.TurnedAway]{
	sqldb.Text("activity_id", func(t *domain.TurnedAway) *domain.ActivityID { return &t.ActivityID }),
	sqldb.Text("reason", func(t *domain.TurnedAway) *domain.Reason { return &t.Reason }),
	sqldb.Int("requests", func(t *domain.TurnedAway) *int64 { return &t.Requests }),
}}

func (s session) countTurnedAway(counts []domain.TurnedAway) error {
	found, err := sqldb.ReadKeys(s.Session, tables.Activities.KeyOnly(), sqldb.Map(counts, func(c domain.TurnedAway) domain.ActivityID { return c.ActivityID }))
	if err != nil {
		return err
	}
	activities := sqldb.Index(map[domain.ActivityID]*domain.Activity{}, found, tables.ActivityID)
	var rows []*domain.TurnedAway
	for i := range counts {
		if activities[counts[i].ActivityID] != nil {
			rows = append(rows, &counts[i])
		}
	}
	// One order for all processes keeps them from deadlocking.
	slices.SortFunc(rows, func(a, b *domain.TurnedAway) int {
		return cmp.Or(cmp.Compare(a.ActivityID, b.ActivityID), cmp.Compare(a.Reason, b.Reason))
	})
	return s.Exec(turnedAwayTable.Inserts(s.Dialect, rows, s.Dialect.OnConflictAdd("requests")))
}

// TurnedAway reads an activity's counts of requests that were turned away.
func (i Inspection) TurnedAway(id domain.ActivityID) ([]*domain.TurnedAway, error) {
	return turnedAwayTable.Read(i.view.From(turnedAwayTable.Name, sqldb.PrimaryKey).Where("activity_id = ?", id))
}
