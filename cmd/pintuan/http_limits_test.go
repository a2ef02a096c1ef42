package main

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestAnOldBacklogTurnsOrdersAwayButNotPayments(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t, "--role=api", "--max-backlog-age=50ms")
	eventually(t, "a 429", func() bool {
		status, header, _ := d.send("POST /v1/orders", order("1", ""))
		return status == 429 && header.Get("Retry-After") == "1"
	})
	d.expect("POST /v1/orders", order("2", ""), 429, "not queued")
	d.expect("POST /v1/orders/1/payments", `{"paymentId":1,"amount":500,"activityId":"sale"}`, 202)
	serve(t, d.dir, "--role=consumer")
	d.await("GET /v1/orders/1", "rejected")
	d.expect("GET /v1/orders/2", "", 404)
}

func TestTheFlagsThatSlowIntakeReachTheConsumer(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--intake-delay=200ms", "--max-rate=5"} {
		s, began := serve(t, t.TempDir(), flag).openSale("1h"), time.Now()
		for i := range 4 {
			s.expect(place, order(fmt.Sprint(i), ""), 200)
		}
		if took := time.Since(began); took < 400*time.Millisecond {
			t.Errorf("with %s, four orders took %v", flag, took)
		}
	}
}

func TestTokensRotateAndAReadOnlyOneOnlyReads(t *testing.T) {
	t.Setenv("PINTUAN_TOKEN", "old, new,")
	d := serveDescribed(t, "--read-token-file", fileWith(t, "\uFEFFlook\r\npeek\r\n"))
	for _, token := range []string{"old", "new"} {
		d.authorization = "Bearer " + token
		d.openSale("1h")
	}
	for _, token := range []string{"look", "peek"} {
		d.authorization = "Bearer " + token
		d.expect("GET /v1/products/tea", "", 200)
		for _, line := range d.lines {
			if !strings.HasPrefix(line, "GET") {
				d.expect(line, "", 403, "read-only")
			}
		}
	}
}

func TestBadNumbersIDsAndNestingAreNeverQueued(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, dir).openSale("1h")
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	numbers := []string{"-1", "1.5", "1e2", `"1"`, "9223372036854775807", "9223372036854775808", "18446744073709551617"}
	positive := append([]string{"0", "-0", "null"}, numbers...)
	ids := []string{`""`, "null", "1.5", "true", "[]", `"a\nb"`, `"\u007f"`, `"` + strings.Repeat("团", 22) + `"`}
	const pay, refund = "POST /v1/orders/1/payments", "POST /v1/orders/1/refunds"
	for _, c := range []struct {
		line, body, field string
		values            []string
	}{
		{place, strings.Replace(order("1", ""), `"quantity":1`, `"quantity":?`, 1), "quantity", positive},
		{place, order("1", `,"shippingFee":?`), "shippingFee", numbers},
		{place, order("1", `,"expectedAmount":?`), "expectedAmount", numbers},
		{place, order("1", `,"metadata":?`), "metadata", []string{nested(33), nested(5000)}},
		{place, order("?", ""), "orderId", ids},
		{place, order("1", `,"groupId":?`), "groupId", ids[2:]},
		{pay, `{"activityId":"sale","paymentId":1,"amount":?}`, "amount", positive},
		{pay, `{"activityId":"sale","paymentId":?,"amount":1}`, "paymentId", ids},
		{refund, `{"activityId":"sale","refundId":1,"reason":"r","amount":?}`, "amount", positive},
		{refund, `{"activityId":"sale","refundId":1,"reason":"r","amount":1,"restock":?}`, "restock", numbers},
		{"PUT /v1/activities/a", activityBody("1h", `"price":?`), "items[0].price", numbers},
	} {
		for _, value := range c.values {
			s.expect(c.line, strings.ReplaceAll(c.body, "?", value), 422, `"field":"`+c.field+`"`)
		}
	}
	s.expect(place, order("1", `,"metadata":`+nested(100_000)), 400, "depth")
	s.expect(place, order(`"\ud800"`, ""), 400, "not valid JSON")
	s.expect(place, order(`"last"`, `,"metadata":`+nested(32)), 200)
	s.expect("POST /v1/orders/last/cancel?wait=20s", "", 200)
	contains(t, pintuan(t, 0, "audit", "--data-dir", dir), "orders 1,", "payments 0,")
}

func TestACrowdThatPollsSeesItsOwnOrdersAndFreshStock(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir()).openSale("1h")
	var crowd sync.WaitGroup
	for i := range 60 {
		crowd.Go(func() {
			id := fmt.Sprint(i)
			if status, _, text := s.send("GET /v1/orders/"+id, ""); status != 404 {
				t.Errorf("before it was placed: %d %s", status, text)
			}
			_, _, decided := s.send(place, order(id, ""))
			for range 10 {
				if status, _, text := s.send("GET /v1/orders/"+id, ""); status != 200 || text != decided {
					t.Errorf("%d %s, after %s", status, text, decided)
				}
				_, _, sale := s.send("GET /v1/activities/sale", "")
				_, _, other := s.send("GET /v1/activities/"+id, "")
				contains(t, other, `"status":404`)
				if strings.Contains(decided, "sold_out") {
					contains(t, sale, `"remaining":0`)
				} else if contains(t, decided+sale, `"unpaid"`, `"remaining":`); strings.Contains(sale, `"remaining":3`) {
					t.Errorf("stale: %s", sale)
				}
			}
		})
	}
	crowd.Wait()
}
