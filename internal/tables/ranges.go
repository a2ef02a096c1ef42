package tables

import (
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// OrdersIn is the orders in a status, by activity and then by time.
func OrdersIn(s sqldb.Session, status domain.OrderStatus) *gorm.DB {
	return s.From(Orders.Name, "orders_by_status").Where("status = ?", status)
}

// EachActivity visits the activity ids that orders in statuses have, with a query for each status
// that occurs. It steps through the orders' index, since a refusal may name no real activity.
func EachActivity(s sqldb.Session, statuses []domain.OrderStatus, visit func(domain.ActivityID, []*gorm.DB) error) error {
	next := map[domain.OrderStatus]domain.ActivityID{}
	for current := NoActivity; ; {
		for _, status := range statuses {
			var found []domain.ActivityID
			if err := OrdersIn(s, status).Where("activity_id > ?", current).Order("activity_id").Limit(1).Pluck("activity_id", &found).Error; err != nil {
				return err
			}
			if delete(next, status); len(found) > 0 {
				next[status] = found[0]
			}
		}
		if len(next) == 0 {
			return nil
		}
		current = slices.Min(slices.Collect(maps.Values(next)))
		statuses = slices.DeleteFunc(slices.Collect(maps.Keys(next)), func(status domain.OrderStatus) bool { return next[status] != current })
		queries := sqldb.Map(statuses, func(status domain.OrderStatus) *gorm.DB { return OrdersIn(s, status).Where("activity_id = ?", current) })
		if err := visit(current, queries); err != nil {
			return err
		}
	}
}

// RefundsIn is the refunds in a status, oldest first.
func RefundsIn(s sqldb.Session, status domain.RefundStatus) *gorm.DB {
	return s.From(Refunds.Name, "refunds_by_status").Where("status = ?", status)
}

// ListedGroups is the groups that buyers can be matched with. It puts no bound on
// seats_to_pay, because SQLite would seek to that and not to a cursor.
func ListedGroups(s sqldb.Session, activity domain.ActivityID, now domain.Time) *gorm.DB {
	return s.From(Groups.Name, "buy_groups_by_listing").Where("activity_id = ? AND seats_to_pay IS NOT NULL AND ends_at > ?", activity, now)
}
