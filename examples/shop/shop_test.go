package main

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/pintuantest"
	"github.com/pintuan-go/pintuan/producer"
)

var secret = strings.Repeat("test", 8)

type visit struct {
	*pintuantest.Pipeline
	t    *testing.T
	shop http.Handler
}

func open(t *testing.T, wait time.Duration) visit {
	p := pintuantest.New(t)
	p.Sale("sale", "tea", 3)
	shop, err := newShop(p.Producer, secret, wait)
	if err != nil {
		t.Fatal(err)
	}
	return visit{p, t, shop}
}

func (v visit) post(path, body string, header http.Header, status int, text string) {
	v.t.Helper()
	request, answer := httptest.NewRequestWithContext(v.t.Context(), http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header = header
	if v.shop.ServeHTTP(answer, request); answer.Code != status || !strings.Contains(answer.Body.String(), text) {
		v.t.Errorf("got %d %s, want %d %s", answer.Code, answer.Body, status, text)
	}
}

func (v visit) place(order, user, group string, status int, text string) {
	v.t.Helper()
	body := fmt.Sprintf(`{"orderId":%q,"activityId":"sale","productId":"tea","quantity":1,"groupId":%q}`, order, group)
	v.post("/orders", body, http.Header{"X-User": {user}}, status, text)
}

func (v visit) pay(order, key string, status int) {
	v.t.Helper()
	body, now := fmt.Sprintf(`{"paymentId":%q,"orderId":%[1]q,"activityId":"sale","amount":100}`, order), time.Now()
	provider, _ := webhooks.NewWebhook(key)
	signature, _ := provider.Sign("n1", now, []byte(body))
	v.post("/payments", body, http.Header{"Webhook-Id": {"n1"}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature}}, status, "")
}

func TestAFullGroupIsShippedAndALoneBuyerRefunded(t *testing.T) {
	v, todo := open(t, time.Minute), new(strings.Builder)
	v.Subscribe(backOffice(v.Log, v.Producer, slog.New(slog.NewTextHandler(todo, nil))))
	for _, order := range [][3]string{{"o1", "ann", ""}, {"o2", "bo", "o1"}, {"o3", "cy", ""}} {
		v.place(order[0], order[1], order[2], 200, `"status":"unpaid"`)
		v.pay(order[0], secret, 200)
	}
	v.place("o4", "di", "", 200, `"reason":"sold_out"`)
	v.Advance(time.Hour)
	if text := todo.String(); strings.Count(text, "msg=ship") != 2 || strings.Count(text, "msg=refund amount=100") != 1 {
		t.Error(text)
	}
}

func TestAnOrderThatIsCancelledBeforeItsEventIsHandledIsNotShipped(t *testing.T) {
	v, todo := open(t, time.Minute), new(strings.Builder)
	v.Subscribe(backOffice(v.Log, v.Producer, slog.New(slog.NewTextHandler(todo, nil))))
	for _, order := range [][3]string{{"o1", "ann", ""}, {"o2", "bo", "o1"}} {
		v.place(order[0], order[1], order[2], 200, `"status":"unpaid"`)
		v.pay(order[0], secret, 200)
	}
	v.Execute(domain.Cancel{OrderID: "o2", ActivityID: "sale", CommandID: "c"})
	v.Settle()
	if text := todo.String(); !strings.Contains(text, "msg=ship order=o1") || strings.Contains(text, "msg=ship order=o2") {
		t.Error(text)
	}
}

func TestEachEndingHasItsAnswer(t *testing.T) {
	v := open(t, time.Minute)
	v.place("o1", "", "", 422, "userId")
	v.Log.FailNext(producer.ErrOverloaded)
	v.place("o1", "ann", "", 429, "not queued")
	v.Log.FailNext(producer.ErrNotQueued)
	v.place("o1", "ann", "", 503, "not queued")
	v.Log.FailNext(producer.ErrUnknown)
	v.place("o1", "ann", "", 503, "same request")
	v.place("o1", "ann", "", 200, "unpaid")
	v.place("o1", "bo", "", 409, "another order")
	if events := v.Events(domain.EventOrderPlaced); len(events) != 1 {
		t.Errorf("%d orders were placed", len(events))
	}
}

func TestAnOrderThatWaitsIsAccepted(t *testing.T) {
	v := open(t, time.Millisecond)
	v.Pause()
	v.place("o1", "ann", "", 202, "")
}

func TestOnlyTheProviderCanPay(t *testing.T) {
	v := open(t, time.Minute)
	v.place("o1", "ann", "", 200, "unpaid")
	v.pay("o1", strings.Repeat("else", 8), 401)
	v.post("/payments", `{"paymentId":"p","orderId":"o1","activityId":"sale","amount":100}`, http.Header{}, 401, "")
	if status := v.Order("o1").Status; status != domain.OrderUnpaid {
		t.Errorf("the order is %s", status)
	}
	if _, err := newShop(v.Producer, "", time.Second); err == nil {
		t.Error("the shop started with no secret")
	}
}
