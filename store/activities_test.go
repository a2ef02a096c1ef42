package store_test

import (
	"errors"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/store"
)

func TestActivitiesAreListedByID(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("activity activityId=团", "activity activityId=b", "activity activityId=A", "activity")
		activities := listOf(func(a *domain.ActivityView) domain.ActivityID { return a.ActivityID },
			func(p store.Paging) (store.Page[domain.ActivityView], error) {
				return s.Store.Activities(s.Context(), store.ActivityFilter{}, p)
			})
		dbtest.Same(s.T, "the activities", []string{"A", "b", "sale", "团"}, walk(s, activities, 3, func() {}))
	})
}

func TestCurrentActivitiesLeaveOutThoseThatHaveEnded(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("activity activityId=over endsAt=T+1m", "activity activityId=late endsAt=T+3h", "activity activityId=b endsAt=T+2h",
			"activity activityId=a endsAt=T+2h", "activity activityId=extended endsAt=T+1m", "activity activityId=extended endsAt=T+1h", "advance 1m")
		activities := listOf(func(a *domain.ActivityView) domain.ActivityID { return a.ActivityID },
			func(p store.Paging) (store.Page[domain.ActivityView], error) {
				return s.Store.Activities(s.Context(), store.ActivityFilter{Current: true}, p)
			})
		dbtest.Same(s.T, "the activities", []string{"extended", "a", "b", "late"}, walk(s, activities, 2, func() {}))
	})
}

func TestActivityStatsCountOnlyThatActivity(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=3", "activity perOrderLimit=1", "activity activityId=other",
			"place orderId=gone", "cancel orderId=gone", "place orderId=a", "pay orderId=a", "place orderId=b", "place orderId=x activityId=other",
			"place orderId=c", "place orderId=d", "place orderId=big quantity=2", "place orderId=y activityId=other")
		stats, err := s.Store.ActivityStats(s.Context(), "sale")
		dbtest.Check(s.T, err)
		dbtest.Same(s.T, "the statuses", map[domain.OrderStatus]int64{
			"rejected": 3, "unpaid": 1, "paid": 1, "confirmed": 0, "shipped": 0, "completed": 0, "closed": 1,
		}, stats.Orders)
		dbtest.Same(s.T, "the refusals", []store.ReasonCount{{domain.SoldOut, 2}, {domain.OverOrderLimit, 1}}, stats.Rejected)
		dbtest.Same(s.T, "the closes", []store.ReasonCount{{domain.Cancelled, 1}}, stats.Closed)
		dbtest.Same(s.T, "the units taken", domain.Units(2), stats.Taken[s.Tables().Orders["a"].ProductID])
		for _, unknown := range []domain.ActivityID{"", "SALE"} {
			if _, err := s.Store.ActivityStats(s.Context(), unknown); !errors.Is(err, store.ErrNotFound) {
				s.Errorf("the activity %q gave %v", unknown, err)
			}
		}
	})
}
