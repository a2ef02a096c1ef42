//go:build e2e

package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/e2e/rig"
)

func TestRecordOfAForeignProducerBecomesAnOrder(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startConsumers(1)
	f.stock(5)
	f.open("77", domain.Hour, domain.Hour)
	f.writeRaw(3, "some-other-key", `{"@class":"com.example.Order","orderId":9007199254740993123,"activityId":77,"productId":1001,
		"userId":42,"quantity":2,"groupId":null,"trace":{"spans":[1,2]}}`)
	order := f.await("9007199254740993123", domain.OrderUnpaid)
	if order.UserID != "42" || order.Amount != 2*price {
		t.Errorf("the order is %+v", order)
	}
	f.wantHeld(2)
}

func TestUndecodableRecordIsParkedWithItsBytesAndStopsNothing(t *testing.T) {
	t.Parallel()
	const garbage = "\xac\xed\x00\x05not JSON\xff"
	f := newFleet(t)
	f.startConsumers(1)
	f.stock(5)
	f.open("sale", domain.Hour, domain.Hour)
	f.writeRaw(0, "sale", rawRequest(t, 1), garbage, rawRequest(t, 3))
	f.awaitCaughtUp()
	f.wantHeld(2)
	parked := f.parkedProblems()
	if problem := parked[garbage]; len(parked) != 1 || problem == nil || !strings.Contains(*problem, "JSON") {
		t.Errorf("parked: %#v, want the one record's bytes and its problem", parked)
	}
	f.audit()
}

func TestRecordThatMeetsAMySQLOutageIsNotSkipped(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	proxy, proxied := proxyTo(t, f.database)
	f.startConsumers(1, noSweep, "--database="+proxied)
	f.stock(5)
	f.open("sale", domain.Hour, domain.Hour)

	proxy.Stop()
	f.writeRaw(0, "sale", rawRequest(t, 1))
	eventually(t, "the batch has failed", func() bool { return strings.Contains(f.consumers[0].Output(), "what=batch") })
	if f.order("1") != nil || f.committed(broker.OrderLane)[0] > 0 {
		t.Fatal("record 1 was decided or passed without MySQL")
	}
	check(t, proxy.Start())
	f.writeRaw(0, "sale", rawRequest(t, 2))
	f.wantEachPlacedOnce(2)
}

// A partition's requests are decided in order. Only parking runs ahead, so record 10 is one that is parked.
func TestStalledRecordSurvivesAKillThoughALaterOneIsDone(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startConsumers(1)
	f.stock(20)
	f.open("sale", domain.Hour, domain.Hour)
	f.writeRaw(0, "sale", rawRequest(t, 1), rawRequest(t, 2), rawRequest(t, 3), rawRequest(t, 4))
	f.awaitCaughtUp()

	// A locked row would only have its activity's commands parked.
	other := must(f.db.Conn(t.Context()))(t)
	defer other.Close()
	must(other.ExecContext(t.Context(), "LOCK TABLES products WRITE"))(t)
	f.writeRaw(0, "sale", rawRequest(t, 5), rawRequest(t, 6), rawRequest(t, 7), rawRequest(t, 8), rawRequest(t, 9), "record 10")
	parked := func() int64 { return f.number("SELECT COUNT(*) FROM parked_messages") }
	eventually(t, "record 10 is parked", func() bool { return parked() == 1 })
	// That takes seconds, by when a wrong offset would have been stored.
	eventually(t, "the batch has timed out on the lock", func() bool { return strings.Contains(f.consumers[0].Output(), "what=batch") })
	f.consumers[0].Kill()
	f.consumers = nil
	if at := f.committed(broker.OrderLane)[0]; at != 4 || f.order("5") != nil {
		t.Fatalf("at the kill the offset is %d and order 5 is %v; want 4, and none", at, f.order("5"))
	}
	must(other.ExecContext(t.Context(), "UNLOCK TABLES"))(t)

	f.startConsumers(1)
	f.wantEachPlacedOnce(9)
	if parked() != 1 {
		t.Errorf("%d records are parked, want 1", parked())
	}
}

func rawRequest(t *testing.T, number int) string {
	return string(must(json.Marshal(requestFor("sale", domain.OrderID(fmt.Sprint(number)))))(t))
}

// wantEachPlacedOnce is about the orders from 1 to count.
func (f *fleet) wantEachPlacedOnce(count int) {
	f.t.Helper()
	f.awaitCaughtUp()
	books := &checker{faults{T: f.t}, f.readStored()}
	for number := 1; number <= count; number++ {
		books.checkStory(fmt.Sprint("order/", number), []string{"placed"}, "unpaid", "", price)
	}
	f.wantHeld(domain.Units(count))
	f.audit()
}

// proxyTo puts a fault proxy before a server, and returns the URL that leads through it.
func proxyTo(t *testing.T, server string) (*toxiproxy.Proxy, string) {
	target, address := must(url.Parse(server))(t), must(rig.FreeAddress(t.Context()))(t)
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), t.Name(), address, target.Host)
	check(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	target.Host = address
	return proxy, target.String()
}

func TestACartOfAForeignProducerIsBoughtAloneAndShipped(t *testing.T) {
	f := newStockedFleet(t, 3)
	f.open("sale", domain.Hour, domain.Hour, func(s *domain.Settings) { s.Items[0].SoloPrice = new(domain.Money(2590)) })
	send := func(lane broker.Lane, value string) {
		check(t, f.kafka.Append(t.Context(), lane, []broker.Record{{Value: []byte(value)}}))
	}
	send(broker.OrderLane, `{"orderId":1,"activityId":"sale","userId":2,"solo":true,"shop_discount":80,"lines":[{"productId":"`+product+`","quantity":2}]}`)
	send(broker.ControlLane, `{"pay":{"paymentId":1,"orderId":1,"activityId":"sale","amount":5100}}`)
	f.await("1", domain.OrderConfirmed)
	send(broker.ControlLane, `{"pintuanWire":2,"ship":{"commandId":1,"orderId":1,"activityId":"sale","carrier":"SF"}}`)
	f.await("1", domain.OrderShipped)
	f.audit()
}
