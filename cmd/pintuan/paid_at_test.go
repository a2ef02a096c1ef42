package main

import (
	"fmt"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

func TestPaidAtIsReadAsProvidersWriteIt(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir()).openSale("1h")
	s.expect("POST /v1/products/tea/stock", `{"adjustmentId":2,"delta":9}`, 200)
	const instant domain.Time = 1798901400000 // 2027-01-02T14:50:00Z
	id := 0
	for text, want := range map[string]domain.Time{
		"": 0, "0001-01-01T00:00:00Z": 0,
		"2027-01-02 22:50:00.000 +08:00": instant, "2027-01-02T22:50:00 +08:00": instant, "2027-01-02 22:50:00 +0800": instant, "2027-01-02 14:50:00 Z": instant,
	} {
		id++
		s.expect(place, order(fmt.Sprint(id), ""), 200)
		notice := fmt.Sprintf(`{"paymentId":%d,"orderId":%[1]d,"activityId":"sale","amount":500,"paidAt":%q}`, id, text)
		s.expect(fmt.Sprintf("POST /v1/orders/%d/payments?wait=20s", id), notice, 200, `"status":"paid"`)
		stored := parsed[domain.Payment](t, s.expect(fmt.Sprint("GET /v1/payments/", id), "", 200))
		command, err := broker.DecodeCommand(broker.ControlLane, []byte(`{"pay":`+notice+`}`))
		if record, _ := command.(domain.Pay); err != nil || record.PaidAt != want || stored.PaidAt != want {
			t.Errorf("%q is %v over HTTP, and %v in a record (%v); want %v", text, stored.PaidAt, record.PaidAt, err, want)
		}
	}
	s.expect("POST /v1/orders/1/payments", `{"paymentId":"x","amount":500,"paidAt":"2027-01-02 22:50:00"}`, 422, "paidAt", "with an offset")
}

func TestARequiredTimeThatIsEmptyIsNamed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	serve(t, dir).expect("PUT /v1/tasks/t", `{"dueAt":""}`, 422, "dueAt is required")
	contains(t, pintuan(t, 2, "export", "payments", "--data-dir", dir, "--from=", "--to=2027-01-01"), "--from")
}
