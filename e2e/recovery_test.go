//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/recovery"
	"github.com/pintuan-go/pintuan/store"
)

// newStockedFleet has one consumer.
func newStockedFleet(t *testing.T, units domain.Units) *fleet {
	t.Parallel()
	f := newFleet(t)
	f.startConsumers(1)
	f.stock(units)
	return f
}

// newSale adds a sale in which nothing times out.
func newSale(t *testing.T, units domain.Units) *fleet {
	f := newStockedFleet(t, units)
	f.open("sale", domain.Hour, domain.Hour)
	return f
}

// sellPairs has each second buyer join the group of the one before, and all pay.
func (f *fleet) sellPairs(count int) (ids []domain.OrderID) {
	for number := range count {
		ids = append(ids, domain.OrderID(fmt.Sprint("o", number)))
		f.pay(f.request("sale", ids[number], func(request *domain.Place) { request.Match = number%2 == 1 }))
	}
	return ids
}

func (f *fleet) wantNoDifference(report recovery.Report, replayed int) {
	f.t.Helper()
	if !report.Recovered || report.Replayed != replayed || report.Parked+len(report.Lost)+len(report.Differences) > 0 {
		f.t.Errorf("the report is %+v, want %d commands replayed and nothing else", report, replayed)
	}
}

// wantRecovered runs pintuan recover, and expects the API to show the orders as it did before the restore.
func (f *fleet) wantRecovered(replayed int, before map[domain.OrderID]string) {
	f.t.Helper()
	f.wantNoDifference(f.recover(), replayed)
	f.wantShown(before)
}

func TestRestoredDatabaseDecidesNothingUntilRecoverBringsItsOrdersBack(t *testing.T) {
	f := newSale(t, 10)
	early := f.place("sale", "early")
	f.awaitEmptyOutbox()
	backup := f.dump()
	before := f.rollBackTo(backup, append(f.sellPairs(9), f.pay(early).OrderID)...)
	events := f.ends(broker.EventLane).sum()

	restarted := f.own(must(pintuan.ServeUnready(t.Context(), f.options))(t))
	f.awaitHalted(restarted)
	if status, text := f.page(restarted, "/readyz/queue"); status != http.StatusOK {
		t.Errorf("/readyz/queue answers %d %s", status, text)
	}
	must(f.client.Place(t.Context(), requestFor("sale", "meanwhile")))(t)
	eventually(t, "the log tells of the lost commits", func() bool { return strings.Contains(restarted.Output(), "msg=halted") })
	wantRefusal(t, "doctor", f.options, "continuity", "lost commits", "pintuan recover")
	wantWords(t, "pintuan status", must(pintuan.Run(t.Context(), "status", f.options))(t), "Halted", "lost commits")
	for path, words := range map[string]string{"/v1/status": `"cause":"lost_commits"`, "/metrics": `pintuan_halted{cause="lost_commits"} 1`} {
		_, text := f.page(restarted, path)
		wantWords(t, path, text, words)
	}
	f.awaitMembers(1)
	wantRefusal(t, "recover", f.options, "stop every consumer")
	check(t, restarted.Stop())
	f.wantHeld(1)

	f.wantRecovered(19, before)
	f.startConsumers(1)
	if order := f.await("meanwhile", domain.OrderRejected); order.Reason != domain.SoldOut {
		t.Errorf("the order that was queued meanwhile is %+v, want sold out", order)
	}
	f.awaitEmptyOutbox()
	if added := f.ends(broker.EventLane).sum() - events; added != 1 {
		t.Errorf("%d events were added, want the one rejection", added)
	}
	if report := f.recover(); report.Recovered {
		t.Errorf("a second recovery did something: %+v", report)
	}
	check(t, f.client.Ready(t.Context()))
	f.audit()
}

func TestRestoreUnderARunningConsumerHaltsIt(t *testing.T) {
	f := newSale(t, 4)
	backup := f.dump()
	before := f.shown(f.sellPairs(4)...)
	f.awaitEmptyOutbox()
	f.restore(backup)
	must(f.client.Place(t.Context(), requestFor("sale", "meanwhile")))(t)
	f.awaitHalted(f.consumers[0])
	eventually(t, "a batch has been refused", func() bool { return strings.Contains(f.consumers[0].Output(), "failed, and will keep trying") })
	f.stopConsumers()
	if orders := f.number("SELECT COUNT(*) FROM orders"); orders != 0 {
		t.Fatalf("%d orders were decided after the restore", orders)
	}
	f.wantRecovered(8, before)
	f.startConsumers(1)
	f.await("meanwhile", domain.OrderRejected)
	f.audit()
}

func TestRecoverRepeatsTimeoutsHoldsAndRefundsAsTheyWereAnnounced(t *testing.T) {
	f := newSale(t, 3)
	f.open("brief", 300*domain.Millisecond, domain.Hour)
	must(f.client.Pay(t.Context(), domain.Pay{PaymentID: "ahead", OrderID: "overtaken", ActivityID: "brief", Amount: price}))(t)
	eventually(t, "the payment waits for its order", func() bool { return f.number("SELECT COUNT(*) FROM parked_messages") == 1 })
	backup := f.dump()
	late := f.place("brief", "late")
	f.await("late", domain.OrderClosed)
	refund := f.pay(late).Refunds[0]
	must(f.waiting.RefundDone(t.Context(), refund.RefundID))(t)

	must(pintuan.Run(t.Context(), "expiry", f.storage.With("hold")))(t)
	held, _ := f.place("brief", "held"), f.place("brief", "unpaid")
	cancelled := f.pay(f.place("sale", "cancelled"))
	f.request("sale", "too-soon", func(*domain.Place) {})
	must(f.waiting.Cancel(t.Context(), domain.OrderCommand{OrderID: cancelled.OrderID, ActivityID: "sale", CommandID: "c"}))(t)
	f.request("sale", "overtaken", func(*domain.Place) {})
	f.await("overtaken", domain.OrderPaid)
	eventually(t, "the held order is overdue", func() bool { return domain.TimeOf(time.Now()) > held.PayBy.Add(2*broker.Slot) })
	f.pay(held)
	must(pintuan.Run(t.Context(), "expiry", f.storage.With("release")))(t)
	f.await("unpaid", domain.OrderClosed)
	f.place("sale", "last-unit")
	before := f.rollBackTo(backup, "late", "held", "unpaid", "cancelled", "too-soon", "overtaken", "last-unit")
	wantWords(t, "the story", before["held"]+before["too-soon"]+before["late"], `"status":"paid"`, "sold_out", "late_payment")

	f.wantRecovered(12, before)
	if events := f.number("SELECT COUNT(*) FROM outbox WHERE destination = 'events'"); events != 0 {
		t.Errorf("%d packs of events would be announced again", events)
	}
	f.startConsumers(1)
	eventually(t, "the payment waits no more", func() bool { return f.number("SELECT COUNT(*) FROM parked_messages") == 0 })
	f.audit()
}

func TestRecoverPlacesAnOrderThatPassedAFloodBeforeItsPayment(t *testing.T) {
	const flood = 25_000
	f := newSale(t, flood+1)
	f.open("small", domain.Hour, domain.Hour)
	f.settle()
	backup := f.dump()
	wire := func(request domain.Place) string {
		_, record, err := broker.EncodeCommand(request)
		check(t, err)
		return string(record.Value)
	}
	for first := 0; first < flood; first += 1000 {
		values := make([]string, 1000)
		for i := range values {
			values[i] = wire(requestFor("sale", domain.OrderID(fmt.Sprint("o", first+i))))
		}
		f.writeRaw(0, "sale", values...)
	}
	f.writeRaw(0, "small", wire(requestFor("small", "neighbour")))
	must(f.client.Pay(t.Context(), domain.Pay{PaymentID: "p", OrderID: "neighbour", ActivityID: "small", Amount: price}))(t)
	f.startConsumers(1, "--max-batch=500")
	f.await("neighbour", domain.OrderPaid)
	f.awaitCaughtUp()
	f.wantRecovered(flood+2, f.rollBackTo(backup, "neighbour"))
}

func TestADoorStandsOpenWhileTheDatabaseHasLostItsWinners(t *testing.T) {
	f := newStockedFleet(t, 1)
	f.open("sale", domain.Hour, domain.Hour, func(s *domain.Settings) { s.TurnAway, s.Paused = true, true })
	backup := f.dump()
	f.open("sale", domain.Hour, domain.Hour, func(s *domain.Settings) { s.TurnAway = true })
	f.place("sale", "winner")
	f.rollBackTo(backup)
	must(f.client.Place(t.Context(), requestFor("sale", "winner")))(t)
}

func TestRecoverRepeatsCartsTiersAndSoloOrders(t *testing.T) {
	f := newStockedFleet(t, 9)
	must(f.client.AdjustStock(t.Context(), domain.AdjustStock{ProductID: "cup", AdjustmentID: "first", Delta: 2}))(t)
	f.open("sale", domain.Hour, domain.Hour, func(s *domain.Settings) {
		s.Items[0].SoloPrice, s.Items[0].Tiers = new(domain.Money(price+1)), []domain.Tier{{Members: 1, Price: new(domain.Money(price - 1))}}
		s.Items = append(s.Items, domain.Item{ProductID: "cup", Price: new(domain.Money(5))})
	})
	cart := func(request *domain.Place) {
		request.ProductID, request.Quantity, request.Lines = "", 0, []domain.Line{{ProductID: product, Quantity: 1}, {ProductID: "cup", Quantity: 2}}
	}
	post := func(path, body string) {
		status, answer, err := f.client.Do(t.Context(), http.MethodPost, "/v1/"+path+"?wait=20s", []byte(body))
		if err != nil || status != http.StatusOK {
			t.Fatalf("%s gave %d %s, %v", path, status, answer, err)
		}
	}
	backup := f.dump()
	f.pay(f.request("sale", "solo", func(request *domain.Place) { request.Solo = true }))
	post("orders/solo/ship", `{"trackingNumber":1}`)
	post("orders/solo/tracking", `{"trackingNumber":2}`)
	post("orders/solo/tracking", `{"trackingNumber":3}`)
	f.pay(f.request("sale", "cart", cart))
	post("groups/cart/form", "")
	post("orders/cart/refunds", `{"refundId":1,"productId":"cup","amount":10,"restock":2,"reason":"broken"}`)
	f.request("sale", "restocked", cart)
	before := f.rollBackTo(backup, "solo", "cart", "restocked")
	wantWords(t, "the story", before["solo"]+before["cart"]+before["restocked"], `"trackingNumber":"3"`, "tier_price", `"status":"unpaid"`)
	f.wantRecovered(10, before)
}

func TestRecoverNamesWhatWasLostWithTheOrdersAndListsWhatDiffers(t *testing.T) {
	f := newStockedFleet(t, 1)
	backup := f.dump()
	setUp := func() {
		f.open("sale", domain.Hour, domain.Hour)
		must(f.client.PutCoupon(t.Context(), domain.PutCoupon{CouponID: "off", AmountOff: 90, Total: new(domain.Units(5))}))(t)
	}
	restock := func() {
		must(f.client.AdjustStock(t.Context(), domain.AdjustStock{ProductID: product, AdjustmentID: "more", Delta: 2}))(t)
	}
	setUp()
	f.pay(f.place("sale", "first"))
	f.request("sale", "sold-out", func(*domain.Place) {})
	restock()
	f.pay(f.request("sale", "with-coupon", func(request *domain.Place) { request.CouponID = "off" }))
	f.pay(f.place("sale", "last"))
	before := f.rollBackTo(backup, "first", "sold-out", "last")

	wantRefusal(t, "recover", f.options, "nothing was changed", "activity sale ", "coupon off", "it was sold at 990", "needs at least 2 more in stock")
	if orders := f.number("SELECT COUNT(*) FROM orders"); orders != 0 {
		t.Fatalf("the refused recovery stored %d orders", orders)
	}
	setUp()
	restock()
	must(f.client.PutCoupon(t.Context(), domain.PutCoupon{CouponID: "off", AmountOff: 50, Total: new(domain.Units(5))}))(t)
	differences := f.recover().Differences
	f.wantShown(before)
	want := []recovery.Difference{{
		OrderID:   "with-coupon",
		Announced: recovery.Outcome{Status: "paid", Amount: 900, GroupID: "with-coupon"},
		Now:       recovery.Outcome{Status: "unpaid", Amount: 940, GroupID: "with-coupon"},
	}, {
		OrderID: "with-coupon", RefundID: f.order("with-coupon").Refunds[0].RefundID,
		Now: recovery.Outcome{Status: "due", Reason: domain.WrongAmount, Amount: 900},
	}}
	if !slices.Equal(differences, want) {
		t.Errorf("the differences are %+v, want %+v", differences, want)
	}
	f.audit()
}

func TestInterruptedRecoveryKeepsTheHaltAndCanBeRepeated(t *testing.T) {
	f := newSale(t, 6)
	backup := f.dump()
	before := f.rollBackTo(backup, f.sellPairs(6)...)
	db := must(store.Open(t.Context(), store.Config{URL: f.database}))(t)
	defer db.Close()

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	replayed, unread := 0, errors.New("no one reads the report")
	config := recovery.Config{Store: db, Log: f.kafka, Deliver: func(*recovery.Report) error { return unread }, Progress: func(commands int) {
		if replayed += commands; replayed == 5 {
			interrupt()
		}
	}}
	if err := recovery.Run(ctx, config); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted run returned %v", err)
	}
	if err := recovery.Run(t.Context(), config); !errors.Is(err, unread) || replayed != 12 {
		t.Fatalf("after %d commands, the run that could not report returned %v", replayed, err)
	}
	f.awaitHalted(f.api)
	f.wantRecovered(0, before)
	check(t, f.client.Ready(t.Context()))
}

// asBeforeBindings leaves the rows that the release before bindings would have written, and no others.
func (f *fleet) asBeforeBindings() {
	for _, statement := range []string{
		"DELETE FROM schema_versions WHERE version_id > 1", "DROP TABLE accounted_positions, queue_binding",
		fmt.Sprintf("INSERT INTO pinned_values VALUES ('partitions/%s', 8)", f.kafka.Topic(broker.ControlLane)),
	} {
		must(f.db.ExecContext(f.t.Context(), statement))(f.t)
	}
}

func TestDumpFromBeforeTheUpgradeIsRecovered(t *testing.T) {
	f := newSale(t, 5)
	f.pay(f.place("sale", "early"))
	f.settle()
	current := f.dump()
	f.asBeforeBindings()
	backup := f.dump()
	f.restore(current)
	f.startConsumers(1)
	before := f.shown(append(f.sellPairs(4), "early")...)
	f.awaitEmptyOutbox()

	f.restore(backup)
	f.awaitHalted(f.consumers[0])
	f.stopConsumers()
	f.wantRecovered(8, before)
	f.startConsumers(1)
	f.audit()
}

func TestRecoverOnRedisListsTheOrdersThatItCannotReplay(t *testing.T) {
	t.Parallel()
	f := newFleetOf(t, backEndPair{"redis", "heap"})
	f.consumers = append(f.consumers, f.serve("--role=consumer"))
	f.stock(5)
	f.open("sale", domain.Hour, domain.Hour)
	backup := f.dump()
	order := f.pay(f.place("sale", "gone"))
	f.rollBackTo(backup)
	f.awaitHalted(f.api)

	wantRefusal(t, "recover", f.options, "no longer has records", "--skip-lost")
	report := f.recover("--skip-lost")
	want := []recovery.Difference{{OrderID: "gone", Announced: recovery.Outcome{Status: "paid", Amount: price, GroupID: "gone"}}}
	if !slices.Equal(report.Differences, want) || len(report.Lost) != 2 || !report.ExpiryHeld {
		t.Errorf("the report is %+v", report)
	}
	f.serve("--role=consumer")
	f.place("sale", "gone")
	if sentAgain := f.pay(order); sentAgain.Status != domain.OrderPaid {
		t.Errorf("the order that was sent again is %+v", sentAgain)
	}
}

func TestRecreatedTopicsStopTheConsumersUntilTheLossIsSkipped(t *testing.T) {
	for lane, refusal := range map[broker.Lane]string{broker.OrderLane: "has lost records", broker.ControlLane: "does not know this database"} {
		t.Run(string(lane), func(t *testing.T) {
			f := newSale(t, 5)
			f.sellPairs(2)
			f.settle()
			topic := f.kafka.Topic(lane)
			check(t, onKafka(t, func(c *kafkago.Client) (*kafkago.DeleteTopicsResponse, error) {
				return c.DeleteTopics(t.Context(), &kafkago.DeleteTopicsRequest{Topics: []string{topic}})
			}).Errors[topic])
			eventually(t, "the topic and its offsets are gone", func() bool { return f.kafka.Check(t.Context()) != nil && len(f.committed(lane)) == 0 })

			wantRefusal(t, "serve", f.options, refusal, "pintuan recover --skip-lost")
			if report := f.recover("--skip-lost"); len(report.Lost) != 1 || report.Lost[0].Lane != lane || report.ExpiryHeld != (lane == broker.ControlLane) {
				t.Errorf("the report is %+v", report)
			}
			f.startConsumers(1)
			f.pay(f.place("sale", "after"))
			check(t, f.client.Ready(t.Context()))
		})
	}
}

func TestWholeSaleComesOutTheSameFromABackupTakenInTheThickOfIt(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	fates := func() map[string]*string {
		const query = "SELECT order_id, CONCAT_WS(' ', status, reason, group_id, placed_at, pay_by, paid_at, closed_at, version) FROM orders"
		return readRows(f.deployment, query, func(fate *string) []any { return []any{fate} })
	}
	f.startConsumers(2, noSweep)
	var backup []byte
	runSale(f.deployment, smallSale, func(*crowd) { backup = f.dump() })
	f.settle()
	before := fates()
	f.restore(backup)
	report := f.recover()
	f.wantNoDifference(report, max(1, report.Replayed))
	after, differences := fates(), faults{T: t}
	for id, fate := range before {
		now := cmp.Or(after[id], new("missing"))
		differences.unless(*now == *fate, "order %s was %s, and is %s", id, *fate, *now)
	}
	f.startConsumers(1)
	f.awaitEmptyOutbox()
	f.audit()
}
