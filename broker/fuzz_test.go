package broker_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// respelled gives the strings of an order's metadata their shortest escapes. Encoding does so, and the rules see no difference.
func respelled(t *testing.T, command domain.Command) domain.Command {
	place, is := command.(domain.Place)
	if !is || place.Metadata == "" {
		return command
	}
	metadata := jsontext.Value(place.Metadata)
	if err := metadata.Format(); err != nil {
		t.Fatal(err)
	}
	place.Metadata = domain.JSON(metadata)
	return place
}

func FuzzDecodeCommand(f *testing.F) {
	for _, seed := range []string{
		``, `null`, `{"pintuanWire":3,"teleport":{}}`,
		`{"orderId":1,"activityId":"a","productId":"p","userId":"团","quantity":1,"match":true,"expectedAmount":0,"metadata":{"a": [1e3,"\u00e9<"]}}`,
		"\uFEFF" + `{"order_id":"o","ACTIVITYID":2,"productId":3,"userId":4,"quantity":5,"groupId":"","couponId":6,"shippingFee":7,"metadata":null,"x":0}`,
		`{"pay":{"paymentId":1,"orderId":2,"activityId":3,"amount":4,"channel":"c","paidAt":"2027-11-11T08:00:00.1234+08:00"}}`,
		`{"cancel":{"orderId":1,"activityId":2,"commandId":3,"ifStatus":"unpaid"}}`,
		`{"ship":{"orderId":1,"activityId":2,"trackingNumber":"007"}}`,
		`{"receive":{"orderId":1,"activityId":2}}`,
		`{"refund":{"refundId":1,"orderId":2,"activityId":3,"amount":4,"reason":"a\nb","restock":1}}`,
		`{"updateRefund":{"refundId":1,"activityId":2,"status":"done","note":"n"}}`,
		`{"failGroup":{"groupId":1,"activityId":2}}`,
		`{"pintuanWire":1,"expire":{"activityId":"a","asOf":"9999-12-31T23:59:59.999Z"}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		for _, lane := range []broker.Lane{broker.OrderLane, broker.ControlLane} {
			command, err := broker.DecodeCommand(lane, value)
			if _, invalid := errors.AsType[*domain.InvalidError](err); invalid || errors.Is(err, broker.ErrNewerWire) {
				continue
			}
			if err != nil {
				t.Fatalf("an error of neither kind: %v", err)
			}
			// Encoding validates.
			encodedLane, record, err := broker.EncodeCommand(command)
			if err != nil || encodedLane != lane {
				t.Fatalf("%+v of the %s lane is encoded for %q: %v", command, lane, encodedLane, err)
			}
			if again, err := broker.DecodeCommand(lane, record.Value); err != nil || !reflect.DeepEqual(respelled(t, again), respelled(t, command)) {
				t.Fatalf("%+v came back as %+v: %v", command, again, err)
			}
		}
	})
}

func FuzzDecodeEvent(f *testing.F) {
	for _, seed := range []string{
		`null`, `[1,2]`, `"text"`, `7`, `true`, `}`,
		`{"orderId":"1","status":"paid","metadata":{"a":1},"placedAt":"2027-11-11T00:00:00Z","payments":[{"amount":1}],"refunds":[{"refundId":"r"}]}`,
		`{"groupId":"g","size":2,"seatsLeft":1,"members":[{"userId":"u","paid":true}]}`,
		`{"taskId":"t","dueAt":"2027-11-11T00:00:00Z","payload":[null]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		decode := func(kind string) (domain.Event, error) {
			return broker.DecodeEvent(broker.Record{Value: []byte(`{"id":"e","type":"pintuan.` + kind + `.thing","data":` + data + `}`)})
		}
		_, _ = broker.DecodeEvent(broker.Record{Value: []byte(data)}) // it must not panic
		if !jsontext.Value(`[`+data+`]`).IsValid() || !jsontext.Value(data).IsValid() {
			return
		}
		if event, err := decode("future"); err != nil || event != (domain.Event{ID: "e", Type: "pintuan.future.thing"}) {
			t.Fatalf("a future event gave %+v, %v", event, err)
		}
		for _, kind := range []string{"order", "group", "refund", "task", "command"} {
			if event, err := decode(kind); err == nil && event == (domain.Event{ID: "e", Type: event.Type}) {
				t.Fatalf("a %s event has no subject", kind)
			}
		}
	})
}
