package broker_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

const plainOrder = `{"orderId":"1","activityId":"2","productId":"3","userId":"4","quantity":5}`

var plainPlace = domain.Place{OrderID: "1", ActivityID: "2", ProductID: "3", UserID: "4", Quantity: 5}

func TestCommandsSurviveTheWireOnTheirLaneKeyedByActivity(t *testing.T) {
	const activity = `拼团 "<a>" \`
	for _, command := range []domain.Command{
		domain.Place{OrderID: " o ", ActivityID: activity, ProductID: "007", UserID: "é", Quantity: 2, GroupID: "g"},
		domain.Pay{PaymentID: "p", OrderID: "o", ActivityID: activity, Amount: domain.MaxPayment},
		domain.Cancel{OrderID: "o", ActivityID: activity, CommandID: "c", IfStatus: domain.OrderUnpaid},
		domain.Place{
			OrderID: "o", ActivityID: activity, ProductID: "p", UserID: "u", Quantity: 1, Match: true, CouponID: "券", ShippingFee: 8,
			ExpectedAmount: new(domain.Money(0)), Metadata: `{"备注":"\"<快>\" \\","n":123456789012345678901234567890,"x":1.10}`,
		},
		domain.Pay{PaymentID: "p", OrderID: "o", ActivityID: activity, Amount: 1, Channel: "微信", PaidAt: 7},
		domain.Ship{OrderID: "o", ActivityID: activity, CommandID: "c", IfStatus: domain.OrderConfirmed, TrackingNumber: "007"},
		domain.Receive{OrderID: "o", ActivityID: activity, CommandID: "c", IfStatus: domain.OrderShipped},
		domain.RefundOrder{RefundID: "r", OrderID: "o", ActivityID: activity, Amount: 5, Reason: "破损", Restock: 2},
		domain.UpdateRefund{RefundID: "r", ActivityID: activity, CommandID: "c", Status: domain.RefundFailed, Note: `"余额"`},
		domain.FailGroup{GroupID: "g", ActivityID: activity, CommandID: "c"},
		domain.Expire{AsOf: 7},
		domain.Expire{ActivityID: activity, AsOf: 1_800_000_000_007},
		domain.Place{OrderID: "o", ActivityID: activity, UserID: "u", Lines: []domain.Line{{ProductID: "p", Quantity: 2}}, Solo: true, ShopDiscount: 1},
		domain.FormGroup{GroupID: "g", ActivityID: activity, CommandID: "c"},
		domain.CorrectTracking{OrderID: "o", ActivityID: activity, CommandID: "c", TrackingNumber: "007", Carrier: "顺丰"},
	} {
		wantLane := broker.ControlLane
		if _, is := command.(domain.Place); is {
			wantLane = broker.OrderLane
		}
		lane, record, err := broker.EncodeCommand(command)
		if err != nil || lane != wantLane || string(record.Key) != string(command.Activity()) {
			t.Fatalf("%+v: lane %s, key %s, %v", command, lane, record.Key, err)
		}
		if decoded, err := broker.DecodeCommand(lane, record.Value); err != nil || !reflect.DeepEqual(decoded, command) {
			t.Errorf("%+v came back as %+v, %v", command, decoded, err)
		}
	}
}

func TestOrderRecordIsThePlainRequest(t *testing.T) {
	if _, record, err := broker.EncodeCommand(plainPlace); err != nil || string(record.Value) != plainOrder {
		t.Errorf("got %s, %v", record.Value, err)
	}
}

func TestOrderIsReadAsOtherProducersSpellIt(t *testing.T) {
	for _, text := range []string{
		"\uFEFF" + plainOrder + "\r\n",
		`{"orderId":1,"activityId":2,"productId":3,"userId":4,"quantity":5,"groupId":null}`,
		`{"order_id":"1","ActivityID":"2","product-id":"3","USERID":"4","quantity":5,"groupId":""}`,
		`{"@class":"Order","extra":{"a":[1]},` + plainOrder[1:],
	} {
		if command, err := broker.DecodeCommand(broker.OrderLane, []byte(text)); err != nil || !reflect.DeepEqual(command, plainPlace) {
			t.Errorf("%s: got %+v, %v", text, command, err)
		}
	}
}

func TestRecordOfANewerWireVersionIsNeitherReadNorCalledInvalid(t *testing.T) {
	for text, lane := range map[string]broker.Lane{
		`{"pintuanWire":3,` + plainOrder[1:]:             broker.OrderLane,
		`{"quantity":{"units":1},"pintuanWire":3}`:       broker.OrderLane,
		`{"ship":{"orderId":"1"},"pintuanWire":3}`:       broker.ControlLane,
		`{"pintuanWire":3,"pay":{"currency":"CNY"}}`:     broker.ControlLane,
		`{"pintuanWire":3,"expire":{"activityId":"at"}}`: broker.ControlLane,
	} {
		if _, err := broker.DecodeCommand(lane, []byte(text)); !errors.Is(err, broker.ErrNewerWire) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestUndecodableRecordIsInvalidAndSaysWhy(t *testing.T) {
	const expire = `"expire":{"activityId":"a","asOf":"2027-01-01T00:00:00Z"}`
	for _, c := range []struct {
		lane       broker.Lane
		text, want string
	}{
		{broker.OrderLane, "", "empty"},
		{broker.OrderLane, "null", "orderId"},
		{broker.OrderLane, strings.Replace(plainOrder, ":5", ":0", 1), "quantity"},
		{broker.OrderLane, plainOrder + strings.Repeat(" ", broker.MaxCommandBytes), "at most 65536"},
		{broker.ControlLane, "{}", "0 commands"},
		{broker.ControlLane, `{"pay":{},` + expire + "}", "2 commands"},
		{broker.ControlLane, `{"pay":{}}`, "paymentId"},
		{broker.ControlLane, plainOrder, "not a known field"},
	} {
		_, err := broker.DecodeCommand(c.lane, []byte(c.text))
		wantInvalid(t, c.text, err, c.want)
	}
}

func TestBadJSONIsExplainedByFieldAndCause(t *testing.T) {
	for text, want := range map[string][]string{
		`{"groupSize":2`:                       {"cut short"},
		`{"groupSize":2} x`:                    {"not valid JSON at byte 16"},
		"{\"activityId\":\"\xff\"}":            {"UTF-8"},
		`[]`:                                   {"must be an object"},
		`{"groupSize":2,"groupSize":3}`:        {"groupSize", "twice"},
		`{"groupSize":2,"group_size":3}`:       {"group_size", "twice"},
		`{"groupSize":"2"}`:                    {"groupSize", "without quotes"},
		`{"groupSize":2.5}`:                    {"groupSize", "whole number"},
		`{"groupSize":99999999999999999999}`:   {"groupSize", "too large"},
		`{"groupSise":2}`:                      {"groupSise", "not a known field"},
		`{"items":{}}`:                         {"items", "an array"},
		`{"items":[{"price":1},{"price":[]}]}`: {"items[1].price", "whole number"},
		`{"payTimeout":900}`:                   {"payTimeout", `"15m"`},
		`{"endsAt":"2027-11-11T00:00:00"}`:     {"endsAt", "offset"},
	} {
		wantInvalid(t, text, broker.DecodeJSON([]byte(text), new(domain.PutActivity), broker.RejectUnknown), want...)
	}
}

func wantInvalid(t *testing.T, input string, err error, words ...string) {
	t.Helper()
	invalid, is := errors.AsType[*domain.InvalidError](err)
	for _, word := range words {
		if !is || !strings.Contains(invalid.Error(), word) {
			t.Errorf("%.80s: got %v, want an InvalidError with %q", input, err, word)
		}
	}
}

func TestEachCommandOfTheLogHasItsKind(t *testing.T) {
	for want, command := range map[domain.CommandKind]domain.Command{
		"place": domain.Place{}, "pay": domain.Pay{}, "cancel": domain.Cancel{}, "ship": domain.Ship{}, "receive": domain.Receive{},
		"refund": domain.RefundOrder{}, "update_refund": domain.UpdateRefund{}, "fail_group": domain.FailGroup{}, "expire": domain.Expire{},
		"form_group": domain.FormGroup{}, "correct_tracking": domain.CorrectTracking{},
	} {
		var got domain.CommandKind
		if allocations := testing.AllocsPerRun(100, func() { got = broker.KindOf(command) }); got != want || allocations != 0 {
			t.Errorf("%T is of the kind %q, want %q; that cost %v allocations", command, got, want, allocations)
		}
	}
}

// The first version ignores a field that it does not know, but waits at a record of a later version.
func TestOnlyARecordWithANewFieldHasTheSecondVersion(t *testing.T) {
	place := func(edit func(*domain.Place)) domain.Command {
		request := plainPlace
		edit(&request)
		return request
	}
	ship := domain.Ship{OrderID: "o", ActivityID: "a", CommandID: "c", TrackingNumber: "1"}
	for second, commands := range map[bool][]domain.Command{
		false: {plainPlace, ship, domain.RefundOrder{RefundID: "r", OrderID: "o", ActivityID: "a", Amount: 1, Reason: "r", Restock: 1}},
		true: {
			place(func(p *domain.Place) { p.Solo = true }),
			place(func(p *domain.Place) { p.ShopDiscount = 1 }),
			place(func(p *domain.Place) {
				p.ProductID, p.Quantity, p.Lines = "", 0, []domain.Line{{ProductID: "p", Quantity: 1}}
			}),
			domain.Ship{OrderID: "o", ActivityID: "a", CommandID: "c", Carrier: "SF"},
			domain.CorrectTracking(ship),
			domain.FormGroup{GroupID: "g", ActivityID: "a", CommandID: "c"},
			domain.RefundOrder{RefundID: "r", OrderID: "o", ActivityID: "a", Amount: 1, Reason: "r", ProductID: "p"},
			domain.RefundOrder{RefundID: "r", OrderID: "o", ActivityID: "a", Reason: "r", Restock: 1},
		},
	} {
		for _, command := range commands {
			if _, record, err := broker.EncodeCommand(command); err != nil || strings.Contains(string(record.Value), `"pintuanWire":2`) != second {
				t.Errorf("%+v is written as %s, %v", command, record.Value, err)
			}
		}
	}
}
