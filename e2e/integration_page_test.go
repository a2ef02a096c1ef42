//go:build e2e

package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/subscriber"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")

// The page's later snippets are declarations, which need only these to compile.
const snippetImports = `package main

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker/kafka"
	"github.com/pintuan-go/pintuan/broker/rabbitmq"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/pintuantest"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/subscriber"
)

var _ producer.Ticket // Not every release's snippets use that package.
`

// outsideModule is a user's own module, which depends on this checkout.
type outsideModule struct {
	*fleet
	dir string
}

func (m outsideModule) shell(script string) string {
	m.t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(m.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Stderr, cmd.Env = m.dir, &complaints, slices.Concat(os.Environ(), m.options.Env, []string{"CLONE=" + must(filepath.Abs(".."))(m.t)})
	output, err := cmd.Output()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s%s", script, err, output, &complaints)
	}
	return string(output)
}

func (m outsideModule) write(name, text string) {
	check(m.t, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o600))
}

// followIntegrationPage runs the page's commands and its first program, and saves its other snippets for runTests. runner is a test that calls them.
func followIntegrationPage(t *testing.T, page, runner string) outsideModule {
	m := outsideModule{newFleet(t), t.TempDir()}
	m.startConsumers(1)
	printed, snippets := "", snippetImports
	for _, block := range fencedBlock.FindAllStringSubmatch(string(must(os.ReadFile(page))(t)), -1) {
		switch language, text := block[1], block[2]; {
		case language == "sh":
			printed = m.shell(text)
		case language == "go" && strings.HasPrefix(text, "package main"):
			m.write("main.go", text)
		case language == "go":
			snippets += text
		case printed != text:
			t.Errorf("the program printed %q, but the page says %q", printed, text)
		}
	}
	if paid := m.number("SELECT COUNT(*) FROM orders WHERE status = 'paid'"); paid != 1 {
		t.Errorf("%d orders are paid, not 1", paid)
	}
	m.audit()
	m.write("snippets_test.go", snippets)
	m.write("snippets_run_test.go", string(must(os.ReadFile(runner))(t)))
	return m
}

// runTests runs all of the module's tests, and returns their output. The page's embedded consumer is then the only one.
func (m outsideModule) runTests() string {
	m.stopConsumers()
	output := m.shell("go mod tidy; go test -v -count 1 -timeout 2m ./...")
	wantWords(m.t, "go test", output, "--- PASS: TestALoneBuyerIsRefunded", "--- PASS: TestTheEmbeddedConsumer")
	m.audit()
	return output
}

func TestANewModuleOrdersByFollowingTheIntegrationPage(t *testing.T) {
	m := followIntegrationPage(t, "../docs/integration.md", "testdata/snippets_run_test.go")
	expectSubscriberToResume(m.fleet)
	m.runTests()
}

// The files are the release's own. If this test fails, users' programs would break: fix the product, and never the files.
func TestTheReleasedExamplesAndIntegrationPageStillWork(t *testing.T) {
	const release = "testdata/f631142"
	m := followIntegrationPage(t, release+"/docs/integration.md", release+"_snippets_run_test.go")
	check(t, os.CopyFS(m.dir, os.DirFS(release)))
	m.shell("sha256sum --check --quiet SHA256SUMS")
	output := m.runTests()
	for _, name := range []string{"examples/shop", "producer", "subscriber", "pintuantest"} {
		wantWords(t, "go test", output, "ok  \texample.com/shop/"+name)
	}
}

// expectSubscriberToResume stops a subscriber while its handler fails. The next starts at that event.
func expectSubscriberToResume(f *fleet) {
	var seen []domain.EventType
	for _, answer := range []error{errors.New("the warehouse is down"), nil} {
		ctx, stop := context.WithTimeout(f.t.Context(), 30*time.Second)
		check(f.t, must(subscriber.New(subscriber.Config{Log: f.kafka, Group: "shop", Handle: func(_ context.Context, event domain.Event) error {
			if seen = append(seen, event.Type); event.Type != domain.EventOrderPaid {
				return nil
			}
			stop()
			return answer
		}}))(f.t).Run(ctx))
		stop()
	}
	if want := []domain.EventType{domain.EventOrderPlaced, domain.EventOrderPaid, domain.EventOrderPaid}; !slices.Equal(seen, want) {
		f.t.Errorf("the subscribers saw %v, not %v", seen, want)
	}
}
