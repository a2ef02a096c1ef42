package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
)

// confirmedPair has the confirmed orders a, of 400, and b, of 500, and the unpaid order u.
func confirmedPair(t *testing.T) *described {
	d := openWholeSale(t, `"paused":null`)
	d.buy("a", "")
	d.buy("b", `,"groupId":"a"`)
	d.expect(place, order(`"u"`, ""), 200)
	return d
}

func TestEachRefusalOfACommandIsExplained(t *testing.T) {
	t.Parallel()
	d := confirmedPair(t)
	const refund = `"refundId":"r","amount":100,"reason":"torn"`
	for _, c := range []struct {
		path, body string
		status     int
		want       string
	}{
		{"orders/u/ship", `"commandId":1`, 409, "only a confirmed order"},
		{"orders/u/ship", `"commandId":1,"trackingNumber":"x"`, 422, `"field":"commandId"`},
		{"orders/a/ship", `"ifStatus":"paid"`, 409, "wrong_status"},
		{"orders/a/ship", `"activityId":"other"`, 409, "order_not_found"},
		{"orders/x/ship", ``, 404, `"field":"orderId"`},
		{"orders/x/ship", `"trackingNumber":"a\nb"`, 422, `"field":"trackingNumber"`},
		{"orders/a/receive", `"commandId":1`, 409, "only a shipped order"},
		{"orders/a/receive", `"commandId":1,"ifStatus":"shipped"`, 422, "id_reused"},
		{"orders/x/receive", ``, 404, `"field":"orderId"`},
		{"orders/x/receive", `"activityId":"sale"`, 409, "order_not_found"},
		{"orders/u/refunds", refund, 409, "wrong_status"},
		{"orders/x/refunds", refund, 404, `"field":"orderId"`},
		{"orders/x/refunds", refund + `,"activityId":"sale"`, 409, "order_not_found"},
		{"orders/a/refunds", `"refundId":1,"amount":401,"reason":"x"`, 409, `"field":"amount","reason":"more_than_paid"`},
		{"orders/a/refunds", `"refundId":2,"amount":1,"reason":"x","restock":2`, 409, `"field":"restock","reason":"more_than_bought"`},
		{"orders/a/refunds", refund + `,"restock":1`, 200, `"restock":1`},
		{"orders/a/refunds", refund + `,"restock":1`, 200, `"version":1`},
		{"orders/a/refunds", refund, 422, `"field":"refundId"`},
		{"orders/b/refunds", refund, 422, `"field":"refundId"`},
		{"orders/a/ship", ``, 409, "nothing_to_ship"},
		{"orders/b/ship", ``, 200, `"shipped"`},
		{"orders/b/cancel", ``, 409, "can be cancelled"},
		{"refunds/x/done", ``, 404, `"field":"refundId"`},
		{"refunds/x/done", `"note":"` + strings.Repeat("x", 1025) + `"`, 422, `"field":"note"`},
		{"refunds/r/done", `"activityId":"other"`, 409, "refund_not_found"},
		{"refunds/r/failed", `"commandId":1,"note":"closed account"`, 200, `"status":"failed","note":"closed account"`},
		{"refunds/r/done", `"commandId":1`, 422, `"field":"commandId"`},
		{"refunds/r/approve", `"note":null`, 200, `"status":"due"`},
		{"refunds/r/done", `"activityId":"sale"`, 200, `"status":"done"`},
		{"refunds/r/failed", ``, 409, "done never changes"},
		{"groups/x/fail", ``, 404, `"field":"groupId"`},
		{"groups/a/fail", `"commandId":1`, 409, "group_closed"},
		{"groups/a/fail", `"commandId":1,"activityId":"other"`, 422, "id_reused"},
		{"groups/u/fail", `"activityId":"other"`, 409, "group_not_found"},
		{"groups/u/fail", ``, 200, `"status":"failed","reason":"failed_by_operator"`},
	} {
		d.expect("POST /v1/"+c.path+waited, "{"+c.body+"}", c.status, c.want)
	}
	d.expect("GET /v1/orders/u", "", 200, `"reason":"group_failed"`)
	d.awaitEvents("command.refused u", "group.failed u", "refund.failed r")
	pintuan(t, 0, "audit", "--data-dir", d.dir)
}

func TestAnOrderTakesOnlySoManyRefunds(t *testing.T) {
	t.Parallel()
	d := confirmedPair(t)
	for i := range domain.MaxShopRefunds {
		d.expect("POST /v1/orders/a/refunds", fmt.Sprintf(`{"refundId":%d,"amount":1,"reason":"x"}`, i), 202)
	}
	d.expect("POST /v1/orders/a/refunds"+waited, `{"refundId":"last","amount":1,"reason":"x"}`, 409, "too_many_refunds")
}

func TestWithoutWaitACommandIsQueuedAndNamesItsSubject(t *testing.T) {
	t.Parallel()
	d := confirmedPair(t)
	d.expect("POST /v1/orders/a/ship", "", 202, `{"orderId":"a","status":"queued"}`)
	d.expect("POST /v1/orders/a/receive", "", 202, `{"orderId":"a","status":"queued"}`)
	d.expect("POST /v1/orders/a/refunds", `{"refundId":9,"amount":1,"reason":"x"}`, 202, `{"orderId":"a","refundId":"9","status":"queued"}`)
	for _, report := range []string{"failed", "approve", "done"} {
		d.expect("POST /v1/refunds/9/"+report, `{"activityId":"sale"}`, 202, `{"refundId":"9","status":"queued"}`)
	}
	d.expect("POST /v1/groups/u/fail", "", 202, `{"groupId":"u","status":"queued"}`)
	d.await("GET /v1/groups/u", `"failed"`)
	d.expect("GET /v1/orders/a", "", 200, `"completed"`)
	d.expect("GET /v1/refunds/9", "", 200, `"status":"done"`, `"version":4`)
}

func TestAStrayPaymentsRefundWaitsForApproval(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t)
	d.expect("GET /v1/payments/p", "", 404, `"field":"paymentId"`)
	d.expect("GET /v1/refunds/r", "", 404, `"field":"refundId"`)
	d.expect("POST /v1/orders/x/payments"+waited, `{"paymentId":"p","amount":5,"activityId":"none"}`, 200, `"accepted":false`)
	refund := "/v1/refunds/" + string(parsed[domain.PaymentView](t, d.expect("GET /v1/payments/p", "", 200, `"review"`)).Refunds[0].RefundID)
	d.expect("POST "+refund+"/failed"+waited, "", 409, "wrong_status")
	d.expect("POST "+refund+"/approve"+waited, "", 200, `"status":"due"`)
}
