package ledger_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/scenario"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

func TestConcurrentOwnersOfOneLogDecideEachCommandOnce(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=12", "activity")
		counts := dbtest.Tally{}
		for _, batch := range dbtest.Numbered(8, "place orderId=a%[1]d; place orderId=b%[1]d groupId=a%[1]d; pay orderId=a%[1]d; pay orderId=b%[1]d") {
			for name, count := range s.Race(batch, batch, batch) {
				counts[name] += count
			}
		}
		dbtest.Same(s.T, "the counts", dbtest.Tally{
			"applied": 3 * 28, "refused sold_out": 3 * 2, "refused group_not_found": 3 * 2, "order.placed": 12, "order.rejected": 4,
			"order.paid": 12, "order.confirmed": 12, "group.formed": 6, "refund.due": 4,
		}, counts)
	})
}

func TestIDRacedInTwoActivitiesHasOneOutcome(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=100", "stock productId=cup delta=100", "activity", "activity activityId=other items=cup:100")
		for i := range 4 * rounds {
			order, elsewhere := fmt.Sprint("orderId=o", i), []string{" activityId=other", " activityId=missing"}[i%2]
			counts := s.Race("place "+order, "place productId=cup "+order+elsewhere)
			dbtest.Same(s.T, "decisions and conflicts", []int{1, 1}, []int{counts["order.placed"] + counts["order.rejected"], counts["conflict id_reused"]})
			counts = s.Race("pay "+order, "pay "+order+elsewhere)
			dbtest.Same(s.T, "results and payments", []int{2, 1}, []int{counts["applied"], counts["order.paid"] + counts["refund.due"]})
		}
	})
}

func TestCreatingAnActivityOrProductAtOnceLosesNothing(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		for _, id := range dbtest.Numbered(rounds, "new%d") {
			stock, activity := "stock delta=1 productId="+id, "activity activityId="+id+" items="+id+":1"
			s.Race(stock, activity, stock, activity, "place orderId="+id+" activityId="+id+" productId="+id)
			product, err := s.Store.Product(s.Context(), domain.ProductID(id))
			dbtest.Check(s.T, err)
			dbtest.Same(s.T, "the units", 2, product.Available+product.Held)
		}
	})
}

// Every field of every kind of row is set at some point here, and each id is used as every kind of id.
func TestRowsAndIDsComeBackByteForByte(t *testing.T) {
	ids := []string{
		"abc", "ABC", "abc ", " abc", "e", "é", "e\u0301", "ß", "ss", "😀", "😁", "7", "007", "7.0", "1e1", "拼团",
		`it's`, `"quoted"`, `back\slash\`, `\'; --`, "?", "@name", "%_", "NULL", strings.Repeat("团", 21) + "!",
	}
	dbtest.WithShop(t, func(s dbtest.Shop) {
		model := scenario.NewSale(scenario.InMemory)
		for step := range len(lifeOf("")) {
			requests := sqldb.Map(ids, func(id string) engine.Request { return engine.Request{Command: lifeOf(id)[step]} })
			model.Advance(domain.Second)
			s.Sale.Advance(domain.Second)
			want, err := model.Send(s.Context(), requests...)
			dbtest.Check(s.T, err)
			got, err := s.Sale.Send(s.Context(), requests...)
			dbtest.Check(s.T, err)
			dbtest.Same(s.T, "the results", want.Results, got.Results)
			expectRowsOf(s, model)
		}
		for _, id := range ids {
			expectLookUps(s, id)
		}
	})
}

func lifeOf(id string) []domain.Command {
	activity, product, order := domain.ActivityID(id), domain.ProductID(id), domain.OrderID(id)
	joiner := domain.OrderID(fmt.Sprintf("j%.10x%d", id, len(id)))
	return []domain.Command{
		domain.AdjustStock{ProductID: product, AdjustmentID: domain.AdjustmentID(id), Delta: domain.MaxStock},
		domain.PutActivity{ActivityID: activity, Settings: domain.Settings{
			StartsAt: 1, EndsAt: scenario.Start.Add(domain.Day), GroupSize: 2, GroupTTL: domain.MaxTimeout, PayTimeout: 61001,
			PerOrderLimit: domain.MaxQuantity, PerUserLimit: domain.MaxQuantity,
			Items: []domain.Item{{ProductID: product, Price: new(domain.MaxPrice), Quota: new(domain.MaxStock)}},
		}},
		domain.Place{OrderID: order, ActivityID: activity, ProductID: product, UserID: domain.UserID(id), Quantity: domain.MaxQuantity},
		domain.Place{OrderID: "k" + joiner, ActivityID: activity, ProductID: product, UserID: domain.UserID(id), Quantity: 1},
		domain.Place{OrderID: joiner, ActivityID: activity, ProductID: product, UserID: "bo", Quantity: 1, GroupID: domain.GroupID(id)},
		domain.Pay{PaymentID: domain.PaymentID(id), OrderID: order, ActivityID: activity, Amount: domain.MaxPayment / 2},
		domain.Pay{PaymentID: domain.PaymentID(joiner), OrderID: joiner, ActivityID: activity, Amount: domain.MaxPrice},
		domain.Cancel{OrderID: joiner, ActivityID: activity, CommandID: domain.CommandID(id), IfStatus: domain.OrderUnpaid},
		domain.Cancel{OrderID: order, ActivityID: activity, CommandID: domain.CommandID(id)},
	}
}

func expectRowsOf(s dbtest.Shop, model *scenario.Sale) {
	want, err := model.Tables(s.Context())
	dbtest.Check(s.T, err)
	dbtest.Same(s.T, "the rows", want, s.Tables())
}

func expectLookUps(s dbtest.Shop, id string) {
	order, orderErr := s.Store.Order(s.Context(), domain.OrderID(id))
	group, groupErr := s.Store.Group(s.Context(), domain.GroupID(id))
	product, productErr := s.Store.Product(s.Context(), domain.ProductID(id))
	activity, activityErr := s.Store.Activity(s.Context(), domain.ActivityID(id))
	dbtest.Check(s.T, errors.Join(orderErr, groupErr, productErr, activityErr))
	dbtest.Same(s.T, "the ids", slices.Repeat([]string{id}, 5), []string{
		string(order.UserID), string(order.Refunds[0].PaymentID), string(group.LeaderID), string(product.ProductID), string(activity.ActivityID),
	})
	dbtest.Same(s.T, "the units remaining", domain.MaxStock-1, activity.Items[0].Remaining)
}

func TestSweepFindsWhatIsDueAndNothingEarlier(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=9", "activity", "activity activityId=other", "place orderId=a", "place orderId=b activityId=other", "pay orderId=b activityId=other")
		payBy, endsAt := scenario.Start.Add(15*domain.Minute), scenario.Start.Add(domain.Hour)
		for asOf, want := range map[domain.Time][]domain.ActivityID{payBy - 1: nil, payBy: {"sale"}, endsAt: {"other", "sale"}} {
			got, err := s.Ledger.Overdue(s.Context(), asOf)
			dbtest.Check(s.T, err)
			dbtest.Same(s.T, "the overdue activities", want, got)
		}
		got := map[domain.Deadline]bool{}
		dbtest.Check(s.T, s.Ledger.Deadlines(s.Context(), 0, endsAt, func(deadline domain.Deadline) { got[deadline] = true }))
		dbtest.Same(s.T, "the deadlines", map[domain.Deadline]bool{
			{ActivityID: "sale", At: payBy}: true, {ActivityID: "sale", At: endsAt}: true, {ActivityID: "other", At: endsAt}: true,
		}, got)
	})
}
