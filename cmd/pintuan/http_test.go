package main

import (
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
)

func TestAGroupFormsOverHTTP(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir()).openSale("1h")
	s.expect("GET /v1/orders/a", "", 404)
	s.expect("POST /v1/orders", order(`"a"`, `,"groupId":""`), 202, `{"orderId":"a","status":"queued"}`)
	s.expect(place, order(`"a"`, `,"groupId":null`), 200, `"status":"unpaid"`, `"amount":500`)
	s.expect(place, order("9007199254740993", `,"groupId":"a"`), 200, `"orderId":"9007199254740993"`)
	s.expect(place, order(`"c"`, `,"groupId":"a"`), 200, `"status":"rejected"`, `"reason":"group_full"`)
	s.expect(place, order(`"a"`, `,"groupId":"other"`), 422, `"field":"orderId"`, `"reason":"id_reused"`)

	s.expect("POST /v1/orders/a/payments", `{"paymentId":1,"amount":500,"activityId":"sale"}`, 202, `"queued"`)
	s.expect("POST /v1/orders/9007199254740993/payments?wait=20s", `{"paymentId":2,"amount":500}`, 200, `"status":"confirmed"`)
	s.expect("POST /v1/orders/a/payments?wait=20s", `{"paymentId":1,"amount":501}`, 422, `"field":"paymentId"`)
	s.expect("GET /v1/groups/a", "", 200, `"status":"formed"`, `"leaderId":"a"`)
	s.expect("GET /v1/products/tea", "", 200, `{"productId":"tea","available":1,"held":0,"sold":2}`)
	s.expect("PUT /v1/activities/sale", activityBody("1h", `"price":500,"quota":1`), 409, "below_already_taken")
}

func TestCancelAndStrayPayment(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir()).openSale("1h")
	s.expect(place, order("1", ""), 200)
	s.expect("POST /v1/orders/1/cancel?wait=20s", `{"commandId":7,"ifStatus":"paid"}`, 409, `"reason":"wrong_status"`)
	s.expect("POST /v1/orders/1/cancel?wait=20s", `{"commandId":7}`, 422, `"field":"commandId"`)
	s.expect("POST /v1/orders/1/cancel?wait=20s", "", 200, `"status":"closed"`, `"reason":"cancelled"`)
	s.expect("POST /v1/orders/1/cancel", `{"commandId":"","ifStatus":null,"activityId":""}`, 202)
	s.expect("POST /v1/orders/2/payments?wait=20s", `{"paymentId":"p","amount":5,"activityId":"sale"}`, 200, `"accepted":false`, "order_not_found")
}

func TestStockCountsOnceAndAnActivityGoesBackAsItCame(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir()).openSale("15m")
	s.expect("POST /v1/products/tea/stock", `{"adjustmentId":"1","delta":3}`, 200, `"available":3`)
	s.expect("POST /v1/products/tea/stock", `{"adjustmentId":"1","delta":4}`, 422, `"field":"adjustmentId"`)
	s.expect("POST /v1/products/tea/stock", `{"adjustmentId":"2","delta":-4}`, 409, `"field":"delta"`, "not_enough_stock")
	s.expect("POST /v1/products/tea/stock", `{"adjustmentId":"3","delta":`+strconv.Itoa(int(domain.MaxStock))+`}`, 409, `"field":"delta"`, "too_much_stock")
	read := s.expect("GET /v1/activities/sale", "", 200, `"startsAt":"2020-01-01T00:00:00.000Z"`, `"payTimeout":"15m"`)
	s.expect("PUT /v1/activities/sale", read, 200, read)
	s.expect("PUT /v1/activities/other", read, 422, `"field":"activityId"`)
}

func TestAnyIDFitsInAPath(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir()).openSale("1h")
	for _, id := range []string{"/", "a/b", "a//b/", "订单/一", ".", "..", "100%", "%2F", "a b+c?#", "cancel", strings.Repeat("x", 64)} {
		path, echoed := strings.ReplaceAll(url.PathEscape(id), ".", "%2E"), `"orderId":`+strconv.Quote(id)
		s.expect(place, order(strconv.Quote(id), ""), 200, `"unpaid"`)
		s.expect("GET /v1/orders/"+path, "", 200, echoed)
		s.expect("GET /v1/groups/"+path, "", 200, echoed)
		s.expect("POST /v1/orders/"+path+"/cancel?wait=20s", "", 200, echoed, `"closed"`)
	}
}

func TestBadRequestsAreNamedAndNeverQueued(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, dir).openSale("1h")
	for _, c := range []struct {
		line, body string
		status     int
		want       string
	}{
		{place, `{"orderId":`, 400, "cut short"},
		{place, `[]`, 400, "must be an object"},
		{place, ``, 422, `"field":"orderId"`},
		{place, order("1", `,"grupId":"a"`), 422, `"field":"grupId"`},
		{place, order("1", `,"x`+strings.Repeat("团", 99)+`":1`), 422, "not a known field"},
		{place, order("1", `,"quantity":2`), 422, "given twice"},
		{place, order("1.5", ""), 422, `"field":"orderId"`},
		{place, order("1", strings.Repeat(" ", 1<<20)), 413, "limit"},
		{"POST /v1/orders?wait=2", order("1", ""), 400, `"field":"wait"`},
		{"POST /v1/orders?wait=-1s", order("1", ""), 400, `"field":"wait"`},
		{"POST /v1/orders/1/payments", `{"paymentId":1,"amount":5}`, 404, "not decided"},
		{"POST /v1/orders/1/payments", `{"paymentId":1,"amount":-5}`, 422, `"field":"amount"`},
		{"POST /v1/orders/1/payments", `{"paymentId":1,"amount":5,"orderId":2}`, 422, `"field":"orderId"`},
		{"POST /v1/orders/1/cancel", ``, 404, "not decided"},
		{"POST /v1/orders/1/cancel", `{"ifStatus":"new"}`, 422, `"field":"ifStatus"`},
		{"PUT /v1/activities/a", activityBody("1h", `"quota":1`), 422, `"field":"items[0].price"`},
		{"GET /v1/orders/a%00", ``, 422, "control character"},
		{"GET /v1/products/x", ``, 404, `"field":"productId"`},
		{"GET /v1/activities/x", ``, 404, `"field":"activityId"`},
		{"GET /v1/groups/x", ``, 404, `"field":"groupId"`},
		{"GET /v2/orders", ``, 404, "no such path"},
		{"POST /v1/orders//cancel", ``, 404, "no such path"},
		{"DELETE /v1/activities/sale", ``, 405, "PUT, GET"},
		{"POST /healthz", ``, 405, "GET"},
	} {
		s.expect(c.line, c.body, c.status, c.want)
	}
	s.expect(place, order(`"last"`, ""), 200)
	contains(t, pintuan(t, 0, "audit", "--data-dir", dir), "orders 1,", "payments 0,")
}
