package store_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
	"github.com/pintuan-go/pintuan/store"
)

// list is a paged look-up, with each row reduced to its id.
type list func(store.Paging) (ids []string, next string, err error)

func listOf[T any, K ~string](id func(*T) K, read func(store.Paging) (store.Page[T], error)) list {
	return func(paging store.Paging) ([]string, string, error) {
		page, err := read(paging)
		return sqldb.Map(page.Items, func(row *T) string { return string(id(row)) }), page.NextCursor, err
	}
}

func orders(s dbtest.Shop, filter store.OrderFilter) list {
	return listOf(tables.OrderID, func(p store.Paging) (store.Page[domain.Order], error) { return s.Store.Orders(s.Context(), filter, p) })
}

func refunds(s dbtest.Shop, status domain.RefundStatus) list {
	return listOf(tables.RefundID, func(p store.Paging) (store.Page[domain.Refund], error) {
		return s.Store.Refunds(s.Context(), []domain.RefundStatus{status}, p)
	})
}

func groups(s dbtest.Shop) list {
	return listOf(tables.GroupID, func(p store.Paging) (store.Page[domain.Group], error) {
		return s.Store.JoinableGroups(s.Context(), "sale", p)
	})
}

func tasks(s dbtest.Shop) list {
	return listOf(tables.TaskID, func(p store.Paging) (store.Page[domain.Task], error) { return s.Store.WaitingTasks(s.Context(), p) })
}

// walk reads every page, and calls between after each but the last.
func walk(s dbtest.Shop, read list, limit int, between func()) (all []string) {
	for paging := (store.Paging{Limit: limit}); ; between() {
		ids, next, err := read(paging)
		dbtest.Check(s.T, err)
		if len(ids) > limit || next != "" && len(ids) < limit || paging.Cursor != "" && len(ids) == 0 {
			s.Fatalf("a page of %d has %v, and the cursor %q", limit, ids, next)
		}
		if all, paging.Cursor = append(all, ids...), next; next == "" {
			return all
		}
	}
}

// addRows makes rows for every list, all in one millisecond. Their ids sort differently as text and as bytes.
func addRows(s dbtest.Shop, round int) {
	var places, controls, tasks []string
	for i, prefix := range []string{"b", "团", "A", "a'"} {
		id, activity := fmt.Sprint(prefix, round), " activityId="+[]string{"sale", "sale", "other", "sale"}[i]
		places = append(places, "place userId=ann orderId="+id+activity, "place userId=bo orderId=j"+id+" groupId="+id+activity+fmt.Sprint(" quantity=", 1+i%2))
		controls = append(controls, "pay orderId="+id+activity, "pay orderId=j"+id+activity+fmt.Sprint(" amount=", 100+i/2), "pay orderId=none"+id)
		tasks = append(tasks, fmt.Sprintf("task taskId=%s dueAt=T+%dh", id, 1+i%2))
	}
	s.Do("batch " + strings.Join(slices.Concat(places, controls, tasks), "; "))
}

func idsOf[K ~string, T any](rows map[K]*T, wanted func(*T) bool, compare func(a, b *T) int) (ids []string) {
	for id, row := range rows {
		if wanted(row) {
			ids = append(ids, string(id))
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return compare(rows[K(a)], rows[K(b)]) })
	return ids
}

func everyOrderFilter(status domain.OrderStatus) (filters []store.OrderFilter) {
	for bits := range 8 {
		filters = append(filters, store.OrderFilter{
			UserID: []domain.UserID{"", "bo"}[bits&1], AllUsers: bits&1 == 0,
			ActivityID: []domain.ActivityID{"", "sale"}[bits>>1&1], Status: []domain.OrderStatus{"", status}[bits>>2],
		})
	}
	return filters
}

type expectedList struct {
	name string
	read list
	want []string
}

func expectedLists(s dbtest.Shop) (lists []expectedList) {
	rows := s.Tables()
	for _, f := range everyOrderFilter(domain.OrderRejected) {
		lists = append(lists, expectedList{fmt.Sprint("orders ", f), orders(s, f), idsOf(rows.Orders, func(o *domain.Order) bool {
			return cmp.Or(f.UserID, o.UserID) == o.UserID && cmp.Or(f.ActivityID, o.ActivityID) == o.ActivityID && cmp.Or(f.Status, o.Status) == o.Status
		}, func(b, a *domain.Order) int {
			if f.UserID == "" && a.ActivityID != b.ActivityID {
				return cmp.Compare(a.ActivityID, b.ActivityID)
			}
			return cmp.Or(cmp.Compare(a.PlacedAt, b.PlacedAt), cmp.Compare(a.OrderID, b.OrderID))
		})})
	}
	for _, status := range []domain.RefundStatus{"", domain.RefundDue, domain.RefundReview} {
		lists = append(lists, expectedList{fmt.Sprint("refunds ", status), refunds(s, status), idsOf(rows.Refunds,
			func(r *domain.Refund) bool { return cmp.Or(status, r.Status) == r.Status },
			func(a, b *domain.Refund) int {
				return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.RefundID, b.RefundID))
			})})
	}
	return append(lists,
		expectedList{"groups", groups(s), idsOf(rows.Groups, func(g *domain.Group) bool {
			return g.ActivityID == "sale" && g.Status == domain.GroupOpen && len(g.Members) < g.Size && g.PaidSeats() > 0 && g.EndsAt > s.Sale.Now()
		}, engine.CompareListed)},
		expectedList{"tasks", tasks(s), idsOf(rows.Tasks, func(t *domain.Task) bool { return t.Status == domain.TaskWaiting },
			func(a, b *domain.Task) int {
				return cmp.Or(cmp.Compare(a.DueAt, b.DueAt), cmp.Compare(a.TaskID, b.TaskID))
			})})
}

func TestPagingVisitsEachRowOnceInOrder(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=9999", "activity groupSize=3 perOrderLimit=1 groupTtl=3m", "activity activityId=other perOrderLimit=1")
		for round := range 3 {
			addRows(s, round)
			s.Do("advance 1m")
		}
		s.Do("place orderId=full groupId=b1", "place orderId=unlisted", "untask taskId=b0", "task taskId=fired dueAt=T+0s", "expire activityId=")
		lists := expectedLists(s)
		for _, l := range lists {
			if len(l.want) < 4 {
				s.Fatalf("%s has only %v", l.name, l.want)
			}
			for _, limit := range []int{3, len(l.want)} {
				dbtest.Same(s.T, l.name, l.want, walk(s, l.read, limit, func() {}))
			}
		}
		added := 0
		for _, l := range lists {
			got := walk(s, l.read, len(l.want)*2/3, func() {
				added++
				s.Do(fmt.Sprintf("batch place orderId=a%d userId=bo quantity=%d; pay orderId=a%[1]d; task taskId=a%[1]d dueAt=T+1h", added+100, 1+added%2))
			})
			dbtest.Same(s.T, l.name+" while rows are added", l.want, slices.DeleteFunc(got, func(id string) bool { return !slices.Contains(l.want, id) }))
		}
	})
}

func TestListedRowsAndPaymentsComeWithTheirRefunds(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1", "activity", "place orderId=a userId=ann", "pay orderId=a channel=wechat", "cancel orderId=a")
		want := s.Tables().Orders["a"]
		page, err := s.Store.Orders(s.Context(), store.OrderFilter{UserID: "ann"}, store.Paging{})
		dbtest.Check(s.T, err)
		dbtest.Same(s.T, "the pages", store.Page[domain.Order]{Items: []*domain.Order{want}}, page)
		payment, err := s.Store.Payment(s.Context(), "pay-a")
		dbtest.Check(s.T, err)
		dbtest.Same(s.T, "the payments", &domain.PaymentView{Payment: want.Payments[0], Refunds: want.Refunds[:1]}, payment)
		if _, err := s.Store.Payment(s.Context(), "PAY-A"); !errors.Is(err, store.ErrNotFound) {
			s.Errorf("an unknown payment gave %v", err)
		}
	})
}

func TestBadPagingIsInvalidAndNamesTheField(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		expectInvalid := func(read list, paging store.Paging, field string) {
			_, _, err := read(paging)
			if invalid, is := errors.AsType[*domain.InvalidError](err); !is || invalid.Field != field {
				s.Errorf("%+v: got %v, want an error about %s", paging, err, field)
			}
		}
		for _, read := range []list{orders(s, store.OrderFilter{AllUsers: true}), refunds(s, ""), groups(s), tasks(s)} {
			for paging, field := range map[store.Paging]string{
				{Limit: -1}: "limit", {Limit: store.MaxPageSize + 1}: "limit", {Cursor: "?"}: "cursor", {Cursor: "e30"}: "cursor", {Cursor: "page2"}: "cursor",
			} {
				expectInvalid(read, paging, field)
			}
		}
		expectInvalid(orders(s, store.OrderFilter{AllUsers: true, Status: "lost"}), store.Paging{}, "status")
		expectInvalid(refunds(s, "lost"), store.Paging{}, "status")
	})
}

func TestAFilterThatHasLostItsUserListsNothing(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1", "activity", "place orderId=a userId=ann")
		for _, filter := range []store.OrderFilter{{}, {ActivityID: "sale"}, {Status: domain.OrderUnpaid}, {UserID: "bo", AllUsers: true}} {
			ids, _, err := orders(s, filter)(store.Paging{})
			if invalid, is := errors.AsType[*domain.InvalidError](err); !is || invalid.Field != "userId" || len(ids) > 0 {
				s.Errorf("%+v: got %v and %v, want only an error about userId", filter, ids, err)
			}
		}
		dbtest.Same(s.T, "every user's orders", []string{"a"}, walk(s, orders(s, store.OrderFilter{AllUsers: true}), 5, func() {}))
	})
}
