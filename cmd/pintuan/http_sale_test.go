package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/tablelog"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

const waited = "?wait=20s"

func wholeActivity(settings string) string {
	return strings.Replace(activityBody("1h", `"price":500,"leaderPrice":400,"leaderUnits":3`), `"perUserLimit":null`, settings, 1)
}

func openWholeSale(t *testing.T, settings string) *described {
	d := serveDescribed(t)
	d.expect("POST /v1/products/tea/stock", `{"adjustmentId":1,"delta":20}`, 200)
	d.expect("PUT /v1/activities/sale", wholeActivity(settings), 200, `"leaderPrice":400`)
	return d
}

// buy places an order, and pays it under the id "p" + id.
func (d *described) buy(id, more string) {
	d.t.Helper()
	amount := parsed[domain.Order](d.t, d.expect(place, order(`"`+id+`"`, more), 200, `"unpaid"`)).Amount
	d.expect("POST /v1/orders/"+id+"/payments"+waited, fmt.Sprintf(`{"paymentId":"p%s","amount":%d}`, id, amount), 200, `"accepted":true`)
}

// awaitEvents reads the embedded log until it has seen each "type subject", and returns all that it saw.
func (d *described) awaitEvents(wanted ...string) map[string]string {
	d.t.Helper()
	ctx, done := context.WithTimeout(d.t.Context(), 20*time.Second)
	defer done()
	data, err := store.Open(ctx, store.Config{File: sqlite.File(filepath.Join(d.dir, "pintuan.db"))})
	if err != nil {
		d.t.Fatal(err)
	}
	defer data.Close()
	log, seen := tablelog.New(ledger.Of(data)), map[string]string{}
	defer log.Close()
	err = log.Consume(ctx, broker.EventLane, "shop", func(ctx context.Context, reader broker.Reader) error {
		for len(wanted) > 0 {
			records, err := reader.Fetch(ctx, 100)
			if err != nil {
				return err
			}
			for _, record := range records {
				event := parsed[map[string]any](d.t, string(record.Value))
				seen[strings.TrimPrefix(fmt.Sprint(event["type"], " ", event["subject"]), "pintuan.")] = string(record.Value)
			}
			wanted = slices.DeleteFunc(wanted, func(name string) bool { return seen[name] != "" })
		}
		done()
		return nil
	})
	if len(wanted) > 0 {
		d.t.Fatalf("no events %q (%v) among %q", wanted, err, seen)
	}
	return seen
}

func TestAWholeSaleOverHTTP(t *testing.T) {
	t.Parallel()
	d := openWholeSale(t, `"reminders":[{"kind":"review","after":"100ms"}]`)
	d.expect("PUT /v1/coupons/off", `{"amountOff":100,"total":2,"perUserLimit":1}`, 200, `"available":2`)
	d.expect(place, `{"orderId":"a","activityId":"sale","productId":"tea","userId":7,"quantity":3,"match":true,"couponId":"off",
		"shippingFee":60,"expectedAmount":1160,"metadata":{"cart":9007199254740993}}`,
		200, `"price":400`, `"discount":100`, `"amount":1160`, `"groupId":"a"`, `"metadata":{"cart":9007199254740993}`)
	d.expect("GET /v1/coupons/off", "", 200, `"available":1`)
	d.expect("GET /v1/activities/sale/groups", "", 200, `{"items":[]}`)
	d.expect("POST /v1/orders/a/payments"+waited, `{"paymentId":"pa","amount":1160,"channel":"wechat","paidAt":"2027-01-01T08:00:00+08:00"}`, 200)
	d.expect("GET /v1/activities/sale/groups", "", 200, `"groupId":"a"`, `"seatsLeft":1`, `"leaderId":"7"`)
	d.expect(place, order(`"cheap"`, `,"match":true,"expectedAmount":400,"metadata":null`), 200, `"reason":"price_changed"`)
	d.buy("b", `,"match":true`)
	d.expect("GET /v1/orders/b", "", 200, `"groupId":"a"`, `"price":500`, `"status":"confirmed"`)
	d.expect("GET /v1/groups/a", "", 200, `"formed"`)

	d.expect("POST /v1/orders/a/ship"+waited, `{"trackingNumber":4711,"ifStatus":"confirmed","commandId":1}`, 200, `"shipped"`, `"trackingNumber":"4711"`)
	d.expect("POST /v1/orders/a/receive"+waited, `{"ifStatus":null}`, 200, `"completed"`, `"completedAt"`)
	d.expect("POST /v1/orders/a/refunds"+waited, `{"refundId":"r","amount":400,"reason":"破损","restock":1}`, 200,
		`{"refundId":"r","paymentId":"pa"`, `"channel":"wechat"`, `"reason":"破损"`, `"status":"due"`)
	d.expect("POST /v1/refunds/r/done"+waited, `{"note":"sent"}`, 200, `"status":"done"`, `"note":"sent"`)
	d.expect("GET /v1/payments/pa", "", 200, `"paidAt":"2027-01-01T00:00:00.000Z"`, `"refunds":[{"refundId":"r"`)
	d.expect("GET /v1/products/tea", "", 200, `"available":17,"held":0,"sold":3`)
	d.expect("PUT /v1/tasks/t", `{"dueAt":"`+time.Now().Add(200*time.Millisecond).Format(time.RFC3339Nano)+`","payload":{"seat":5}}`, 200)

	events := d.awaitEvents("order.placed a", "order.paid a", "order.rejected cheap", "group.formed a", "order.confirmed b",
		"order.shipped a", "order.completed a", "order.reminder a", "refund.due r", "refund.done r", "task.due t")
	contains(t, events["task.due t"], strings.TrimSpace(d.expect("GET /v1/tasks/t", "", 200, `"fired"`, `"payload":{"seat":5}`)))
	d.expect("GET /v1/orders/a", "", 200, `"remindedAt"`, `"restocked":1`)
	pintuan(t, 0, "audit", "--data-dir", d.dir)
}

func TestEverySettingIsKeptAndPausingChangesNoOther(t *testing.T) {
	t.Parallel()
	const settings = `"perOrderLimit":2,"perUserLimit":3,"paused":true,"maxQueueTime":"1m","payGrace":"2s","formAtDeadlineIfPaid":1,` +
		`"shipTimeout":"48h","receiveTimeout":"72h","reminders":[{"kind":"pay","before":"5m"},{"kind":"ship","after":"24h"}]`
	d := openWholeSale(t, settings)
	read := d.expect("GET /v1/activities/sale", "", 200, settings)
	d.expect("PUT /v1/activities/sale", read, 200, read)
	d.expect("POST /v1/activities/sale/resume", "", 200, strings.Replace(read, `"paused":true,`, "", 1))
	d.expect(place, order("1", ""), 200, `"unpaid"`)
	d.expect("POST /v1/activities/sale/pause", "", 200, settings)
	d.expect(place, order("2", ""), 200, `"reason":"activity_paused"`)
	d.expect("POST /v1/activities/sale/pause", `{"paused":false}`, 422, `"field":"paused"`)
	d.expect("POST /v1/activities/x/pause", "", 404, `"field":"activityId"`)
	d.expect("POST /v1/activities/x/resume", "", 404, `"field":"activityId"`)
}

func TestACouponGoesBackAsItCameAndKeepsWhatOrdersHold(t *testing.T) {
	t.Parallel()
	d := openWholeSale(t, `"paused":false`)
	d.expect("GET /v1/coupons/1", "", 404, `"field":"couponId"`)
	d.expect("PUT /v1/coupons/1", `{"amountOff":900,"total":1,"perUserLimit":null}`, 200)
	d.expect(place, order("1", `,"couponId":1`), 200, `"amount":0`, `"status":"paid"`)
	d.expect(place, order("2", `,"couponId":1`), 200, `"coupon_unavailable"`)
	read := d.expect("GET /v1/coupons/1", "", 200, `{"couponId":"1","amountOff":900,"total":1,"available":0}`)
	d.expect("PUT /v1/coupons/1", read, 200, read)
	d.expect("PUT /v1/coupons/2", read, 422, `"field":"couponId"`)
	d.expect("PUT /v1/coupons/1", `{"amountOff":900,"total":0}`, 409, `"field":"total"`, "below_already_taken")
	d.expect("POST /v1/orders/1/cancel"+waited, "", 200)
	d.expect("GET /v1/coupons/1", "", 200, `"available":1`)
}

func TestATaskIsReplacedOrDeletedOnlyWhileItWaits(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t)
	d.expect("GET /v1/tasks/a", "", 404, `"field":"taskId"`)
	d.expect("DELETE /v1/tasks/a", "", 404, "task_not_found")
	read := d.expect("PUT /v1/tasks/a", `{"dueAt":"2999-01-01T08:00:00+08:00","payload":[1,"x"]}`, 200, `"waiting"`, `"payload":[1,"x"]`)
	d.expect("PUT /v1/tasks/a", read, 200, read)
	d.expect("PUT /v1/tasks/a", `{"dueAt":"2998-01-01T00:00:00Z","payload":null}`, 200, `"dueAt":"2998-01-01T00:00:00.000Z","status"`, `"version":2`)
	for range 2 {
		d.expect("DELETE /v1/tasks/a", "", 200, `{"taskId":"a","status":"deleted"}`)
	}
	d.expect("GET /v1/tasks/a", "", 404)
	d.expect("PUT /v1/tasks/a", read, 409, "task_deleted")

	d.expect("PUT /v1/tasks/b", `{"dueAt":"2020-01-01T00:00:00Z"}`, 200)
	d.await("GET /v1/tasks/b", `"fired"`)
	read = d.expect("GET /v1/tasks/b", "", 200, `"endedAt"`)
	d.expect("PUT /v1/tasks/b", read, 200, read)
	d.expect("PUT /v1/tasks/b", `{"dueAt":"2999-01-01T00:00:00Z"}`, 409, "task_fired")
	d.expect("DELETE /v1/tasks/b", "", 409, "task_fired")
	d.expect("GET /v1/tasks", "", 200, `{"items":[]}`)
}
