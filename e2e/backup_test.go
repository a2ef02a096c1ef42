//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/e2e/rig"
	"github.com/pintuan-go/pintuan/internal/recovery"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

// mysqlTool runs one of MySQL's own clients on the fleet's database.
func (f *fleet) mysqlTool(name string, input []byte, flags ...string) ([]byte, error) {
	f.t.Helper()
	config := must(stacktest.DriverConfig(f.database))(f.t)
	host, port, err := net.SplitHostPort(config.Addr)
	check(f.t, err)
	args := append([]string{"--no-defaults", "--protocol=tcp", "--host=" + host, "--port=" + port, "--user=" + config.User}, flags...)
	tool := exec.CommandContext(f.t.Context(), filepath.Join(stacktest.Home(), "conda", "bin", name), append(args, config.DBName)...)
	var complaints bytes.Buffer
	tool.Env, tool.Stdin, tool.Stderr = append(os.Environ(), "MYSQL_PWD="+config.Passwd), bytes.NewReader(input), &complaints
	output, err := tool.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", name, err, &complaints)
	}
	return output, nil
}

func (f *fleet) dump() []byte {
	f.t.Helper()
	return must(f.mysqlTool("mysqldump", nil, "--single-transaction", "--no-tablespaces", "--set-gtid-purged=OFF"))(f.t)
}

func (f *fleet) restore(dump []byte) {
	f.t.Helper()
	must(f.mysqlTool("mysql", dump))(f.t)
}

// settle stops the consumers once all that they have decided is committed and published.
func (f *fleet) settle() {
	f.t.Helper()
	f.awaitEmptyOutbox()
	f.stopConsumers()
}

// rollBackTo stops the consumers and restores the backup. It returns what the API showed of these orders just before.
func (f *fleet) rollBackTo(backup []byte, ids ...domain.OrderID) map[domain.OrderID]string {
	f.t.Helper()
	before := f.shown(ids...)
	f.settle()
	f.restore(backup)
	return before
}

// recover expects pintuan recover to succeed.
func (f *fleet) recover(flags ...string) (report recovery.Report) {
	f.t.Helper()
	output := must(pintuan.Run(f.t.Context(), "recover", f.options.With(append(flags, "--json", "--log-level=error")...)))(f.t)
	check(f.t, json.Unmarshal([]byte(output), &report))
	return report
}

// wantRefusal expects a command to exit with an error that has all these words.
func wantRefusal(t *testing.T, command string, options rig.Options, words ...string) {
	t.Helper()
	if command == "serve" {
		options = options.With("--listen=127.0.0.1:0")
	}
	output, err := pintuan.Run(t.Context(), command, options)
	if err == nil {
		t.Fatalf("pintuan %s succeeded:\n%s", command, output)
	}
	wantWords(t, "pintuan "+command, output, words...)
}

func wantWords(t *testing.T, what, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%s does not say %q:\n%s", what, word, text)
		}
	}
}

// page has the status 0 if the server does not answer.
func (f *fleet) page(server *rig.Server, path string) (status int, text string) {
	client := rig.NewClient(server.URL(), fleetToken)
	defer client.Close()
	status, body, _ := client.Do(f.t.Context(), http.MethodGet, path, nil)
	return status, string(body)
}

func (f *fleet) awaitHalted(server *rig.Server) {
	f.t.Helper()
	eventually(f.t, "/readyz tells of the lost commits", func() bool {
		status, text := f.page(server, "/readyz")
		return status == http.StatusServiceUnavailable && strings.Contains(text, "lost commits")
	})
}

// shown returns what the API shows of each order.
func (f *fleet) shown(ids ...domain.OrderID) map[domain.OrderID]string {
	orders := map[domain.OrderID]string{}
	for _, id := range ids {
		_, orders[id] = f.page(f.api, "/v1/orders/"+string(id))
	}
	return orders
}

func (f *fleet) wantShown(want map[domain.OrderID]string) {
	f.t.Helper()
	for id, was := range want {
		if now := f.shown(id)[id]; now != was {
			f.t.Errorf("order %s is\n%s\nand was\n%s", id, now, was)
		}
	}
}

func (f *fleet) pay(order *domain.Order) *domain.Order {
	f.t.Helper()
	return must(f.waiting.Pay(f.t.Context(), paymentFor(order)))(f.t)
}

// request returns the order as it is decided, either way.
func (f *fleet) request(activity domain.ActivityID, id domain.OrderID, change func(*domain.Place)) *domain.Order {
	f.t.Helper()
	request := requestFor(activity, id)
	change(&request)
	return must(f.waiting.Place(f.t.Context(), request))(f.t)
}
