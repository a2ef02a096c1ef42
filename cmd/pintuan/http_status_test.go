package main

import (
	"testing"

	"github.com/pintuan-go/pintuan/internal/status"
)

func TestStatusFollowsTheWorkAndOutlivesAPart(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t, "--role=api")
	d.openSale("1h")
	d.expect("POST /v1/orders", order("1", ""), 202)
	d.expect("POST /v1/orders/9/payments", `{"activityId":"sale","paymentId":9,"amount":5}`, 202)
	d.expect("GET /v1/status", "", 200, `"order":{"appended":1,"backlog":1,`, `"control":{"appended":1,"backlog":1,`, `"review":0`)

	consumer := serve(t, d.dir, "--role=consumer")
	d.await("GET /v1/status", `"order":{"appended":1,"backlog":0,"ageMs":0}`)
	d.await("GET /v1/status", `"due":0,"review":1,"oldestDueAgeMs":0`)
	consumer.stop()

	d.expect("POST /v1/expiry/hold", "", 200)
	alter(t, d.dir, `UPDATE refunds SET status = 'due', created_at = created_at - 60000; DELETE FROM outbox;
		INSERT INTO outbox VALUES ('timer', 'a', 1000, x'00'), ('timer', 'b', 9000, x'00');
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10003)
		INSERT INTO parked_messages (message_id, state, lane, log_partition, log_offset, queued_at, problem, retries, parked_at, record_key, record_value)
		SELECT i, IIF(i < 3, 'waiting', 'failed'), 'order', 0, i, 1, '', 0, 1, x'00', x'00' FROM n; DROP TABLE log_packs`)
	got := parsed[status.Reading](t, d.expect("GET /v1/status", "", 200, `"unavailable":["queue"]`, `"held":true`,
		`"waiting":2,"failed":10000,"applied":0`, `"eventsAgeMs":0,`, `"due":1,"review":0`))
	if db := got.Database; got.Queue != nil || db.Outbox.TimerAgeMs != int64(db.Time)-1000 || db.Refunds.OldestDueAgeMs < 60000 {
		t.Errorf("%+v, with %+v", got, db)
	}
}
