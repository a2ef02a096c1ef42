package main

import (
	"database/sql"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func alter(t *testing.T, dir, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dir, "pintuan.db")+"?_pragma=busy_timeout(10000)")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

func TestDemoTellsAWholeSale(t *testing.T) {
	t.Parallel()
	// This has no time limit of its own, since 30,000 orders can take a busy machine over a minute.
	var out output
	if code := run(t.Context(), []string{"demo"}, terminal{&out, &out}); code != 0 {
		t.Fatalf("the demo exited %d:\n%s", code, &out)
	}
	contains(t, out.String(), "1686 confirmed", "27200 too late", "102 closed: cancelled", "562 formed", "434 failed",
		"96 due: late_payment", "The door has turned", "audit passed")
}

func TestEachTimerClosesAnUnpaidOrder(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--timer=heap", "--sweep-every=0"}, {"--timer=scan"}} {
		s := serve(t, t.TempDir(), flags...).openSale("100ms")
		s.expect(place, order("1", ""), 200)
		s.await("GET /v1/orders/1", "pay_timeout")
		s.expect("POST /v1/orders/1/payments?wait=20s", `{"paymentId":1,"amount":500}`, 200, "late_payment", `"status":"due"`)
	}
}

func TestRolesShareTheWork(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	api := serve(t, dir, "--role=api", "--timer=amqp://"+closedPort(t)).openSale("1h")
	api.expect("POST /v1/orders?wait=20ms", order("1", ""), 202)
	api.expect("GET /v1/orders/1", "", 404)
	consumer := serve(t, dir, "--role=consumer", "--no-migrate")
	api.await("GET /v1/orders/1", "unpaid")
	consumer.expect("GET /v1/orders/1", "", 404, "no such path")
	for _, s := range []*served{api, consumer} {
		s.authorization = ""
		s.expect("GET /healthz", "", 200)
		s.expect("GET /readyz", "", 200, `"database":"ok"`)
		s.expect("GET /metrics", "", 200, "go_goroutines")
	}
}

func TestStoppingAnswersWhoeverWaits(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, dir, "--role=api")
	answered := make(chan int)
	go func() {
		status, _, _ := s.send("POST /v1/orders?wait=1h", order("1", ""))
		answered <- status
	}()
	eventually(t, "the request to be queued", func() bool {
		written, _ := os.ReadFile(filepath.Join(dir, "pintuan.db-wal"))
		return strings.Contains(string(written), `"orderId":"1"`)
	})
	s.stop()
	if status := <-answered; status != 202 {
		t.Fatalf("the waiting request got %d", status)
	}
	serve(t, dir).await("GET /v1/orders/1", "activity_not_found")
}

func TestAnOutageIs503WithItsCauseOnlyInTheLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, dir, "--role=api")
	alter(t, dir, "DROP TABLE log_packs; DROP TABLE products; DROP TABLE schema_versions")
	told := s.expect("POST /v1/orders", order("1", ""), 503, "send the same request again") +
		s.expect("GET /v1/products/tea", "", 503) + s.expect("GET /readyz", "", 503, `"database":"unavailable"`)
	if strings.Contains(told, "table") {
		t.Errorf("clients were told: %s", told)
	}
	contains(t, s.log.String(), "no such table")
	s.expect("GET /healthz", "", 200)
}

func TestAFatalConsumerErrorEndsServe(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	api := serve(t, dir, "--role=api")
	api.expect("POST /v1/orders", order("1", ""), 202)
	api.stop()
	// The records between the reader and this one are gone.
	alter(t, dir, "UPDATE log_packs SET next_offset = 9")
	alter(t, dir, "INSERT INTO log_cursors VALUES ('order', 'consumers', 1)")
	said := pintuan(t, 1, "serve", "--data-dir", dir, "--listen=127.0.0.1:0", "--log-level=error")
	if !strings.HasPrefix(said, "pintuan: order lane: needs an operator") || strings.Count(said, "\n") != 1 {
		t.Error(said)
	}
}

func TestTheTokenIsPrivateAndKept(t *testing.T) {
	dir := t.TempDir()
	first := serve(t, dir)
	first.stop()
	if file, err := os.Stat(filepath.Join(dir, "token")); err != nil || file.Mode().Perm() != 0o600 {
		t.Fatalf("the token file: %v, %v", file, err)
	}
	if strings.Contains(first.log.String(), strings.Fields(first.authorization)[1]) {
		t.Error("the token was logged")
	}
	second := serve(t, dir)
	second.authorization = first.authorization
	second.expect("GET /v1/groups/x", "", 404)

	t.Setenv("PINTUAN_TOKEN", "chosen\r\n")
	third := serve(t, dir)
	third.expect("GET /v1/groups/x", "", 401)
	third.authorization = "Bearer chosen"
	third.expect("GET /v1/groups/x", "", 404)
}

func TestMigrateAndAudit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	t.Setenv("PINTUAN_DATA_DIR", dir)
	contains(t, pintuan(t, 2, "audit"), "there is no database")
	contains(t, pintuan(t, 1, "serve", "--no-migrate", "--listen=127.0.0.1:0"), "pintuan migrate")
	if _, err := os.Stat(dir); err == nil {
		t.Fatal("the data dir was created")
	}
	pintuan(t, 0, "migrate")
	pintuan(t, 0, "migrate")
	serve(t, dir, "--no-migrate").openSale("1h").stop()
	contains(t, pintuan(t, 0, "audit", "--grace=0s"), "products 1.", "passed")
	alter(t, dir, "UPDATE products SET available = 4")
	contains(t, pintuan(t, 1, "audit"), `P2: product "tea"`, "audit failed")
}

func closedPort(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

const secret = "hunter2"

func TestAWrongSettingIsOneLineWithoutSecrets(t *testing.T) {
	t.Setenv("PINTUAN_DATA_DIR", t.TempDir())
	t.Setenv("PINTUAN_LISTEN", "127.0.0.1:0")
	closed := closedPort(t)
	fill := strings.NewReplacer("SECRET", secret, "HOST", closed).Replace
	for _, c := range []struct {
		line string
		code int
		want string
	}{
		{"migrate --database mysql://u:SECRET@HOST/db", 1, "HOST"},
		{"migrate --database mysql://u:SECRET/x@HOST/db", 1, "--database"},
		{"migrate --database mysql://u:SECRET%@HOST/db", 1, "--database"},
		{"migrate --database u:SECRET@tcp(HOST)/db", 1, "--database"},
		{"migrate --database mysql://HOST/db?password=SECRET", 1, "--database"},
		{"audit --database mysql://u:SECRET@HOST/db", 2, "HOST"},
		{"migrate --queue kafka://HOST", 1, "HOST"},
		{"migrate --queue kafka://u:SECRET@HOST", 1, "--queue"},
		{"migrate --queue amqp://u:SECRET@HOST", 1, "--queue must be one of"},
		{"migrate --timer amqp://u:SECRET@HOST/", 1, "HOST"},
		{"migrate --timer amqp://u:SECRET#@HOST/", 1, "--timer"},
		{"migrate --timer u:SECRET@HOST", 1, "--timer must be one of"},
		{"migrate --namespace mysql://u:SECRET@HOST", 1, "--namespace"},
		{"migrate --data-dir mysql://u:SECRET@HOST", 1, "--data-dir"},
		{"serve --listen http://u:SECRET@HOST", 1, "--listen"},
		{"serve --listen=", 1, "--listen"},
		{"serve --database mysql://u:SECRET@HOST/db", 1, "--token"},
		{"serve --role consumer --database mysql://u:SECRET@127.0.0.1:99999/db", 1, "invalid port"},
		{"serve --token SECRET密", 1, "--token"},
		{"serve --timer scan --sweep-every 0", 1, "--sweep-every"},
		{"serve --token SECRET --read-token x,SECRET", 1, "--read-token"},
		{"serve --retention 29d", 2, "at least 30d"},
		{"serve --retention 719h", 2, "at least 30d"},
		{"serve --retention 999999d", 2, "292 years"},
		{"serve --retention SECRET", 2, "--retention"},
		{"serve --max-rate=-1", 2, "--max-rate"},
		{"serve --max-in-flight 0", 2, "--max-in-flight"},
		{"serve --intake-delay 2h", 2, "--intake-delay"},
		{"serve --intake-delay 5s --max-backlog-age 5s", 2, "longer than --intake-delay"},
		{"serve --webhook-secret SECRET", 2, "--webhook-url"},
		{"serve --webhook-url ftp://u:SECRET@HOST", 1, "--webhook-url must"},
		{"serve --webhook-url http://HOST/?SECRET", 1, "--webhook-secret is required"},
		{"serve --webhook-url http://HOST --webhook-secret whsec_SECRETa", 1, "--webhook-secret"},
		{"serve --webhook-url http://HOST --webhook-since SECRET", 2, "--webhook-since"},
		{"serve --webhook-url http://HOST --webhook-secret " + webhookSecret + " --webhook-types pintuan.order.*,SECRET*", 1, "--webhook-types: entry 2"},
		{"serve --max-batch 0", 2, "--max-batch"},
		{"serve --max-batch SECRET", 2, "--max-batch"},
		{"serve --sweep-every SECRET", 2, "--sweep-every"},
		{"serve --role SECRET", 2, `"consumer"`},
		{"serve --token -SECRET", 2, "--token"},
		{"serve --tokn=SECRET", 2, `did you mean "--token"`},
		{"serve --token:SECRET", 2, "unknown flag"},
		{"serve --no-migrate=SECRET", 2, "--no-migrate"},
		{"serve mysql://u:SECRET@HOST/db", 2, "unexpected argument"},
		{"serv", 2, `"serve"`},
		{"audit --grace=-1s", 2, "--grace"},
	} {
		said := pintuan(t, c.code, strings.Fields(fill(c.line))...)
		contains(t, said, fill(c.want))
		if strings.Contains(said, secret) || strings.Count(said, "\n") != 1 {
			t.Errorf("%s said: %s", c.line, said)
		}
	}
}

func TestTheEnvironmentIsNeverShown(t *testing.T) {
	for _, name := range []string{"DATABASE", "QUEUE", "TIMER", "TOKEN"} {
		t.Setenv("PINTUAN_"+name, secret)
	}
	said := pintuan(t, 0) + pintuan(t, 0, "serve", "--help")
	t.Setenv("PINTUAN_MAX_BATCH", secret)
	said += pintuan(t, 2, "serve")
	contains(t, said, "$PINTUAN_TOKEN", "PINTUAN_MAX_BATCH=")
	if strings.Contains(said, secret) {
		t.Error(said)
	}
}
