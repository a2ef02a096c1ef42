package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/backend"
)

func TestEveryMetricOfTheDashboardAlertsAndManualIsExported(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir())
	s.await("GET /metrics", "pintuan_http_answers_total")
	var exported string
	eventually(t, "all gauges to be read", func() bool {
		exported = s.expect("GET /metrics", "", 200)
		return strings.Contains(exported, "pintuan_backlog_records") && strings.Contains(exported, "pintuan_refunds")
	})
	for _, file := range []string{"deployments/monitoring/alerts.yml", "deployments/monitoring/grafana/dashboards/pintuan.json", "docs/monitoring.md"} {
		text, err := os.ReadFile("../../" + file)
		names := regexp.MustCompile(`\b(pintuan|process|go)_\w+`).FindAllString(string(text), -1)
		if err != nil || len(names) == 0 {
			t.Fatalf("%s names no metric: %v", file, err)
		}
		for _, name := range names {
			if !regexp.MustCompile(`(?m)^(# TYPE )?` + name + `[ {]`).MatchString(exported) {
				t.Errorf("%s uses %s, which is not exported", file, name)
			}
		}
	}
}

func TestMetricsCountOutcomesAndHoldNoUsersText(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir()).openSale("1h")
	s.expect(place, order(`"private"`, ""), 200)
	s.expect(place, order(`"private"`, ""), 200)
	s.expect("POST /v1/orders/private/payments?wait=20s", `{"paymentId":"private","amount":500}`, 200)
	for range 2 {
		s.expect("POST /v1/orders/private/refunds", `{"refundId":"private","amount":1,"reason":"private"}`, 202)
	}
	s.expect("GET /private", "", 404)
	s.expect("PRIVATE /v1/orders/private", "", 405)
	s.await("GET /metrics", `pintuan_repeats_total{command="refund"`)
	s.await("GET /metrics", `pintuan_repeats_total{command="place",reason="",verdict="applied"} 1`)
	text := s.expect("GET /metrics", "", 200, `pintuan_outcomes_total{command="place",reason="",verdict="applied"} 1`,
		`{route="POST /v1/orders",status="200"} 2`, `{route="/",status="404"} 1`, `pintuan_backlog_records{lane="order"}`)
	if strings.Contains(strings.ToLower(text), "private") {
		t.Errorf("a user's text is a label:\n%s", text)
	}
}

func TestMetricsCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	if text := serve(t, t.TempDir(), "--no-metrics").expect("GET /metrics", "", 200, "go_goroutines"); strings.Contains(text, "pintuan_") {
		t.Error(text)
	}
}

func TestATraceFollowsARequestFromHTTPToItsBatch(t *testing.T) {
	var received output
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/traces" {
			_, _ = io.Copy(&received, r.Body)
		}
	}))
	defer collector.Close()
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "10")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_COMPRESSION", "none")
	s := serve(t, t.TempDir(), "--otlp-endpoint", collector.URL, "--trace-ratio=0").openSale("1h")
	// The trace's id is sixteen bytes of "A".
	traced := func(path, body string) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+path+"?wait=20s", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header = http.Header{"Authorization": {s.authorization}, "Traceparent": {"00-" + strings.Repeat("41", 16) + "-0102030405060708-01"}}
		response, err := http.DefaultTransport.RoundTrip(request)
		if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %v, %v", path, response, err)
		}
	}
	traced("/v1/orders", order("1", ""))
	traced("/v1/orders/1/payments", `{"paymentId":1,"amount":500}`)
	s.expect(place, order("1", ""), 200)
	s.await("GET /metrics", `pintuan_repeats_total{command="place",reason="",verdict="applied"} 1`)
	for _, name := range []string{"POST /v1/orders", "send place", "batch order", "decide place", "send pay", "batch control", "decide pay"} {
		eventually(t, "the span "+name, func() bool { return strings.Contains(received.String(), name) })
	}
	s.stop()
	// With a ratio of 0, these spans exist only as children of the caller's.
	contains(t, received.String(), strings.Repeat("A", 16))
	if count := strings.Count(received.String(), "decide place"); count != 1 {
		t.Errorf("%d placements were traced, and one was sampled", count)
	}
}

func TestAWrongTraceSettingIsRefusedWithoutSecrets(t *testing.T) {
	t.Parallel()
	closed := closedPort(t)
	for _, flag := range []string{
		"--otlp-endpoint=" + closed, "--otlp-endpoint=http://u:" + secret + "@" + closed, "--otlp-endpoint=http://" + closed + "?" + secret,
		"--trace-ratio=1.5", "--trace-ratio=NaN",
	} {
		name, _, _ := strings.Cut(flag, "=")
		if said := pintuan(t, 1, "serve", "--listen=127.0.0.1:0", "--data-dir", t.TempDir(), flag); !strings.Contains(said, name) || strings.Contains(said, secret) {
			t.Errorf("%s said: %s", flag, said)
		}
	}
}

func TestLogsAreJSONOnRequest(t *testing.T) {
	t.Parallel()
	var out output
	backendFlags{LogLevel: "info", LogFormat: "json"}.config(terminal{&out, &out}).Logger.Info("listening")
	var line map[string]string
	if err := json.Unmarshal([]byte(out.String()), &line); err != nil || line["msg"] != "listening" {
		t.Errorf("%v: %s", err, &out)
	}
	pintuan(t, 0, "migrate", "--data-dir", t.TempDir(), "--log-format=json")
}

func TestASaleOfThousandsLogsNoLinePerOrder(t *testing.T) {
	t.Parallel()
	const orders, overHTTP = 3000, 100
	dir := t.TempDir()
	s := serve(t, dir, "--log-level=debug").openSale("100ms")
	s.expect("POST /v1/products/tea/stock", `{"adjustmentId":2,"delta":997}`, 200)
	for id := range overHTTP {
		s.expect("POST /v1/orders", order(strconv.Itoa(id), ""), 202)
	}
	parts, err := backend.Open(t.Context(), backend.Config{DataDir: dir, WithoutTimer: true})
	if err != nil {
		t.Fatal(err)
	}
	defer parts.Close()
	var records []broker.Record
	for id := overHTTP; id < orders; id++ {
		records = append(records, broker.Record{Key: []byte("sale"), Value: []byte(order(strconv.Itoa(id), ""))})
	}
	if err := parts.Log.Append(t.Context(), broker.OrderLane, records); err != nil {
		t.Fatal(err)
	}
	s.await("GET /v1/orders/"+strconv.Itoa(orders-1), `"placedAt"`)
	s.await("GET /v1/orders/0", string(domain.PayTimeout))
	s.stop()
	if lines := strings.Count(s.log.String(), "\n"); lines > overHTTP/4 {
		t.Errorf("%d orders logged %d lines:\n%s", orders, lines, &s.log)
	}
}
