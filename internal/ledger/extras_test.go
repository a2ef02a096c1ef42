package ledger_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/scenario"
)

// apart has three activities that share no product, so that only a coupon's lock stands between their batches.
func apart(s dbtest.Shop) {
	for _, id := range dbtest.Numbered(3, "shop%d") {
		s.Do("batch stock delta=100 productId=" + id + "; activity activityId=" + id + " items=" + id + ":100")
	}
}

func inEachActivity(format string, round int) []string {
	return dbtest.Numbered(3, fmt.Sprintf(format, round)+"%[1]d activityId=shop%[1]d")
}

func TestLastCouponGoesToOneOfSeveralActivities(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		apart(s)
		for i := range 2 * rounds {
			s.Do(fmt.Sprint("coupon total=", i+1))
			s.ExpectRace(dbtest.Tally{"applied": 1, "order.placed": 1, "refused coupon_unavailable": 2, "order.rejected": 2},
				inEachActivity("place couponId=off productId=shop%%[1]d orderId=o%d-", i)...)
		}
	})
}

func TestCouponLimitHoldsAcrossActivitiesAndItComesBackOnce(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		apart(s)
		s.Do("coupon total=50 perUserLimit=2")
		for i := range 2 * rounds {
			s.ExpectRace(dbtest.Tally{"applied": 2, "order.placed": 2, "refused coupon_unavailable": 1, "order.rejected": 1},
				inEachActivity("place couponId=off userId=ann productId=shop%%[1]d orderId=o%d-", i)...)
			s.Do("advance 15m")
			dbtest.Same(s.T, "the closings", 2, s.Race(append(inEachActivity("cancel orderId=o%d-", i), dbtest.Numbered(3, "expire activityId=shop%d")...)...)["order.closed"])
			s.Expect("show coupon off available", "available=50")
		}
	})
}

func TestTaskDeletedAsItFallsDueEitherFiresOrIsDeleted(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		for _, task := range dbtest.Numbered(2*rounds, "taskId=t%d") {
			s.Do("task dueAt=T+0s " + task)
			counts := s.Race("untask "+task, "expire activityId=", "expire activityId=")
			if counts["task.due"] != counts["refused task_fired"] {
				s.Errorf("%s: %v", task, counts)
			}
		}
	})
}

func TestConcurrentRefundsNeverPassThePayment(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=2", "activity", "batch place orderId=a; place orderId=b groupId=a; pay orderId=a; pay orderId=b")
		s.ExpectRace(dbtest.Tally{"applied": 3, "refund.due": 3, "refused more_than_paid": 3, "command.refused": 3}, dbtest.Numbered(6, "refund orderId=a amount=30 refundId=r%d")...)
	})
}

func TestRefusalIsAnnouncedOnceByConcurrentBatches(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1", "activity", "place orderId=a")
		const early = "ship orderId=a commandId=c; receive orderId=a commandId=c; refund orderId=a refundId=r amount=1"
		s.ExpectRace(dbtest.Tally{"refused wrong_status": 9, "command.refused": 3}, early, early, early)
	})
}

// padded is a JSON object of exactly size bytes.
func padded(size int) domain.JSON {
	const start = `{"备注":"\"快\" 'x' \\ ? 😀","n":123456789012345678901234567890,"x":1.10,"pad":"`
	return domain.JSON(start + strings.Repeat("x", size-len(start)-2) + `"}`)
}

func TestEveryOptionalColumnComesBack(t *testing.T) {
	long := strings.Repeat("团", 21) + "'"
	coupon, channel := domain.CouponID(long), domain.Channel(long)
	place := func(id domain.OrderID, expected *domain.Money, fee domain.Money) domain.Command {
		return domain.Place{
			OrderID: id, ActivityID: "sale", ProductID: "tea", UserID: domain.UserID(id), Quantity: 2, Match: true,
			CouponID: coupon, ShippingFee: fee, ExpectedAmount: expected, Metadata: padded(domain.MaxMetadataBytes),
		}
	}
	dbtest.WithShop(t, func(s dbtest.Shop) {
		model, set := scenario.NewSale(scenario.InMemory), map[string]bool{}
		line := func(text string) domain.Command { return s.Parse(text)[0].Command }
		for _, command := range []domain.Command{
			line("stock delta=9"),
			line("activity items=tea:100:9:0::100:1@50 payGrace=24h formAtDeadlineIfPaid=1 shipTimeout=8760h receiveTimeout=8760h reminders=ship:1s"),
			domain.PutCoupon{CouponID: coupon, AmountOff: domain.MaxPrice, Total: new(domain.MaxStock), PerUserLimit: domain.MaxStock},
			line(`coupon total=0 minSpend=1 activityIds=["sale"] startsAt=T+1s endsAt=T+2s`),
			line("cart orderId=cart lines=tea:1 solo=true shopDiscount=999"),
			line("refund orderId=cart productId=tea amount=0 restock=1"),
			line("place orderId=tiered quantity=2"), line("pay orderId=tiered"), line("form groupId=tiered"),
			place("zero", new(domain.Money(0)), 0), place("absent", nil, domain.MaxPrice), place("refused", new(domain.MaxPayment), 0),
			domain.Pay{PaymentID: "p", OrderID: "absent", ActivityID: "sale", Amount: domain.MaxPrice, Channel: channel, PaidAt: 253402300799999},
			line("expire asOf=T+1h"),
			domain.RefundOrder{RefundID: "r", OrderID: "absent", ActivityID: "sale", Amount: 1, Reason: domain.Reason(strings.Repeat(long, 4)), Restock: 1},
			domain.UpdateRefund{RefundID: "r", ActivityID: "sale", CommandID: "c", Status: domain.RefundFailed, Note: strings.Repeat(long, 16)},
			domain.Ship{OrderID: "absent", ActivityID: "sale", CommandID: "c", TrackingNumber: domain.TrackingNumber(long), Carrier: domain.Carrier(long)},
			line("receive orderId=absent"), line("cancel orderId=zero"),
			domain.PutTask{TaskID: domain.TaskID(long), DueAt: 1, Payload: padded(domain.MaxPayloadBytes)},
			line("expire activityId= asOf=T+0s"),
		} {
			dbtest.Check(s.T, command.Validate())
			for _, sale := range []*scenario.Sale{model, s.Sale} {
				sale.Advance(domain.Second)
				_, err := sale.Send(s.Context(), engine.Request{Command: command})
				dbtest.Check(s.T, err)
			}
			expectRowsOf(s, model)
			rows := s.Tables()
			noteSet(set, rows.Orders)
			noteSet(set, rows.Refunds)
			noteSet(set, rows.Coupons)
			noteSet(set, rows.Tasks)
		}
		delete(set, "Order.Group") // Only a list sets it.
		for field, wasSet := range set {
			if !wasSet {
				s.Errorf("%s was never set", field)
			}
		}
	})
}

func noteSet[K comparable, T any](set map[string]bool, rows map[K]*T) {
	for _, row := range rows {
		value := reflect.ValueOf(*row)
		for _, field := range reflect.VisibleFields(value.Type()) {
			name := value.Type().Name() + "." + field.Name
			set[name] = set[name] || !value.FieldByIndex(field.Index).IsZero()
		}
	}
}

// A payload that no event can carry would keep every task behind it from firing.
func TestTaskPayloadIsRefusedOrFires(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		for _, payload := range []domain.JSON{`{"a":1,"a":2}`, `"\ud83d"`} {
			_, err := s.Store.Execute(s.Context(), domain.PutTask{TaskID: "bad", DueAt: 1, Payload: payload})
			dbtest.ExpectError(s.T, err, "payload")
		}
		_, err := s.Store.Execute(s.Context(), domain.PutTask{TaskID: "indented", DueAt: 1, Payload: "\n  " + padded(domain.MaxPayloadBytes)})
		dbtest.Check(s.T, err)
		s.ExpectRace(dbtest.Tally{"applied": 1, "task.due": 1}, "expire activityId=")
	})
}
