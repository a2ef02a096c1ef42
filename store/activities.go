package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// ReasonSample is how many of the latest orders in a status are counted by reason. No index has
// the reason, so each of them costs a row, and a sale may refuse millions.
const ReasonSample = 10_000

// ActivityStats is what has become of the requests for one activity.
type ActivityStats struct {
	At domain.Time `json:"at"`
	// Orders has every status.
	Orders map[domain.OrderStatus]int64 `json:"orders"`
	// Rejected and Closed cover at most ReasonSample orders each, the commonest reason first.
	Rejected []ReasonCount `json:"rejected"`
	Closed   []ReasonCount `json:"closed"`
	// TurnedAway counts the requests that doors have turned away, as of about a second ago. They are in none of the other counts.
	TurnedAway []ReasonCount `json:"turnedAway"`
	// Taken is the units of each product in the activity's live orders.
	Taken map[domain.ProductID]domain.Units `json:"taken"`
}

// ReasonCount is how many orders have a reason.
type ReasonCount struct {
	Reason domain.Reason `json:"reason"`
	Orders int64         `json:"orders"`
}

var activitiesByEnd = sqldb.Ordering[domain.Activity]{At: "ends_at", ID: "activity_id", PlaceOf: func(a *domain.Activity) sqldb.Place {
	return sqldb.Place{At: int64(a.Settings.EndsAt), ID: string(a.ActivityID)}
}}

// ActivityFilter narrows a list of activities. Its zero value lists them all, by id.
type ActivityFilter struct {
	// Current keeps those that have not ended, the first to end first.
	Current bool
	// ProductID keeps those that offer the product. The database searches the others' settings for it, so use it with Current on a storefront.
	ProductID domain.ProductID
}

func (f ActivityFilter) query(s sqldb.Session) (sqldb.Ordering[domain.Activity], *gorm.DB, error) {
	order, query := tables.Activities.ByKey(), s.From(tables.Activities.Name, sqldb.PrimaryKey).Where("activity_id > ?", tables.NoActivity)
	now, err := s.Now()
	if f.Current {
		order, query = activitiesByEnd, s.From(tables.Activities.Name, "activities_by_end").Where("ends_at > ?", now)
	}
	if f.ProductID != "" && err == nil {
		// JSON escapes every quote within a string, so only an item's own field has this text.
		var field []byte
		field, err = jsontext.AppendQuote([]byte(`"productId":`), f.ProductID)
		query = query.Where("INSTR(settings, ?) > 0", field)
	}
	return order.FilteredBy(string(f.ProductID)), query, err
}

// Activities lists activities, each with what remains of its items.
func (s *Store) Activities(ctx context.Context, filter ActivityFilter, paging Paging) (Page[domain.ActivityView], error) {
	return sqldb.Query(ctx, s.db.Snapshot, func(view sqldb.Session) (Page[domain.ActivityView], error) {
		order, chosen, err := filter.query(view)
		if err != nil {
			return Page[domain.ActivityView]{}, err
		}
		page, err := order.Page(view, tables.Activities, paging, chosen)
		if err != nil {
			return Page[domain.ActivityView]{}, err
		}
		views, err := tables.ViewsOf(view, page.Items)
		items := sqldb.Map(page.Items, func(a *domain.Activity) *domain.ActivityView { return views[a.ActivityID] })
		return Page[domain.ActivityView]{Items: items, Damaged: page.Damaged, NextCursor: page.NextCursor}, err
	})
}

// ActivityStats counts in one snapshot. It reads an index entry for each of the activity's orders, so do not poll it uncached.
func (s *Store) ActivityStats(ctx context.Context, id domain.ActivityID) (*ActivityStats, error) {
	if id == tables.NoActivity {
		return nil, ErrNotFound
	}
	return sqldb.Query(ctx, s.db.Snapshot, func(view sqldb.Session) (*ActivityStats, error) {
		activity, err := sqldb.First(sqldb.ReadKeys(view, tables.Activities, []domain.ActivityID{id}))
		if err != nil {
			return nil, err
		}
		stats := &ActivityStats{Taken: activity.Taken}
		return stats, sqldb.RunAll(
			func() (err error) { stats.At, err = view.Now(); return err },
			func() (err error) { stats.Orders, err = countByStatus(view, id); return err },
			func() (err error) { stats.Rejected, err = countByReason(view, id, domain.OrderRejected); return err },
			func() (err error) { stats.Closed, err = countByReason(view, id, domain.OrderClosed); return err },
			func() (err error) { stats.TurnedAway, err = countTurnedAway(view, id); return err },
		)
	})
}

func countByStatus(s sqldb.Session, activity domain.ActivityID) (map[domain.OrderStatus]int64, error) {
	counts := map[domain.OrderStatus]int64{}
	for _, status := range domain.OrderStatuses() {
		var count int64
		if err := tables.OrdersIn(s, status).Where("activity_id = ?", activity).Count(&count).Error; err != nil {
			return nil, err
		}
		counts[status] = count
	}
	return counts, nil
}

func countByReason(s sqldb.Session, activity domain.ActivityID, status domain.OrderStatus) (counts []ReasonCount, err error) {
	latest := tables.OrdersIn(s, status).Where("activity_id = ?", activity).Select("reason").Order("placed_at DESC").Limit(ReasonSample)
	err = sqldb.EachRow(s.Gorm.Raw("SELECT reason, COUNT(*) FROM (?) AS latest GROUP BY reason", latest), func(rows *sql.Rows) error {
		var count ReasonCount
		err := rows.Scan(&count.Reason, &count.Orders)
		counts = append(counts, count)
		return err
	})
	slices.SortFunc(counts, commonestFirst)
	return counts, err
}

func countTurnedAway(s sqldb.Session, activity domain.ActivityID) ([]ReasonCount, error) {
	rows, err := ledger.Inspect(s).TurnedAway(activity)
	counts := sqldb.Map(rows, func(row *domain.TurnedAway) ReasonCount { return ReasonCount{row.Reason, row.Requests} })
	slices.SortFunc(counts, commonestFirst)
	return counts, err
}

func commonestFirst(a, b ReasonCount) int {
	return cmp.Or(cmp.Compare(b.Orders, a.Orders), cmp.Compare(a.Reason, b.Reason))
}
