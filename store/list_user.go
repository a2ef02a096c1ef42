package store

import (
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// userRange is one of a user's two ranges in orders_by_user, each of which is in time order.
// Refusals have their own, so nothing that wants accepted orders reads them.
type userRange struct {
	condition string
	statuses  []domain.OrderStatus
}

// userRanges returns the ranges that hold statuses.
func userRanges(statuses []domain.OrderStatus) (ranges []userRange) {
	accepted := slices.DeleteFunc(slices.Clone(statuses), func(status domain.OrderStatus) bool { return status == domain.OrderRejected })
	if len(accepted) < len(statuses) {
		ranges = append(ranges, userRange{"rejected = 1", []domain.OrderStatus{domain.OrderRejected}})
	}
	if len(accepted) > 0 {
		ranges = append(ranges, userRange{"rejected IS NULL", accepted})
	}
	return ranges
}

// userQueries read the user's orders newest first, and stop at the end of the page. They
// pass over those in another status or activity, since the index is sorted by neither.
func (f OrderFilter) userQueries(s sqldb.Session, statuses []domain.OrderStatus, paging Paging) (queries []*gorm.DB, err error) {
	for _, part := range userRanges(statuses) {
		query := s.From(tables.Orders.Name, "orders_by_user").Where("user_id = ? AND "+part.condition, f.UserID)
		if len(statuses) < len(domain.OrderStatuses()) {
			query = query.Where("status IN ?", sqldb.Args(part.statuses))
		}
		if f.ActivityID != "" {
			// Only what the user placed while the activity took such orders needs reading.
			span, err := placedSpan(s, f.ActivityID, part.statuses)
			if err != nil {
				return nil, err
			}
			query = f.inActivity(query).Where("placed_at >= ?", span.Earliest)
			// Given a second upper bound, SQLite would seek to that and not to the cursor.
			if paging.Cursor == "" {
				query = query.Where("placed_at <= ?", span.Latest)
			}
		}
		queries = append(queries, query)
	}
	return queries, nil
}

// timeSpan includes both of its ends. If it spans nothing, Earliest is after Latest.
type timeSpan struct{ Earliest, Latest domain.Time }

// placedSpan returns when an activity's first and last orders in statuses were placed. It reads two index entries a status.
func placedSpan(s sqldb.Session, activity domain.ActivityID, statuses []domain.OrderStatus) (timeSpan, error) {
	var selects []string
	var ends []any
	for _, status := range statuses {
		selects = append(selects, "SELECT (?) AS earliest, (?) AS latest")
		for _, end := range []string{"MIN(placed_at)", "MAX(placed_at)"} {
			ends = append(ends, tables.OrdersIn(s, status).Where("activity_id = ?", activity).Select(end))
		}
	}
	var spans []timeSpan
	err := s.Gorm.Raw(strings.Join(selects, " UNION ALL "), ends...).Scan(&spans).Error
	whole := timeSpan{Earliest: domain.LatestTime}
	for _, span := range spans {
		if span.Latest != 0 {
			whole = timeSpan{min(whole.Earliest, span.Earliest), max(whole.Latest, span.Latest)}
		}
	}
	return whole, err
}
