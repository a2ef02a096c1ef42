package dbtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/scenario"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
)

// Shop is a sale on a database of its own.
type Shop struct {
	*testing.T
	Sale *scenario.Sale
	// OtherStore is a second process's view of the database.
	Store, OtherStore   *store.Store
	Ledger, OtherLedger *ledger.Ledger
}

// WithShop runs test in parallel with others. Afterwards the audit must pass, and a replay must change nothing.
func WithShop(t *testing.T, test func(Shop)) {
	t.Parallel()
	s := NewShop(t, NewDatabase(t))
	test(s)
	Check(t, s.Sale.Verify(t.Context()))
}

// NewShop is for a test that leaves rows which the audit would object to.
func NewShop(t *testing.T, config store.Config) Shop {
	s := Shop{T: t}
	s.Sale = scenario.NewSale(func(clock func() domain.Time) scenario.Backend {
		config.Clock = clock
		s.Store, s.OtherStore = Migrated(t, config), Open(t, config)
		s.Ledger, s.OtherLedger = ledger.Of(s.Store), ledger.Of(s.OtherStore)
		return Backend{s.Store}
	})
	return s
}

// Do takes the steps of a scenario, and returns their transcript.
func (s Shop) Do(steps ...string) string {
	s.Helper()
	transcript, err := s.Sale.Run(s.Context(), strings.Join(steps, "\n"))
	Check(s.T, err)
	return transcript
}

// Expect wants exactly these lines of output from a step.
func (s Shop) Expect(step string, want ...string) {
	s.Helper()
	Same(s.T, "the outputs of "+step, want, strings.Split(strings.TrimSpace(s.Do(step)), "\n    ")[1:])
}

// Parse reads commands with "; " between them.
func (s Shop) Parse(batch string) (requests []engine.Request) {
	s.Helper()
	for line := range strings.SplitSeq(batch, "; ") {
		request, err := s.Sale.Parse(line)
		Check(s.T, err)
		requests = append(requests, request)
	}
	return requests
}

// Tally counts verdicts, reasons of refusal and types of event.
type Tally map[string]int

// Race applies each batch from a goroutine of its own, through two stores.
func (s Shop) Race(batches ...string) Tally {
	s.Helper()
	requests, decided := sqldb.Map(batches, s.Parse), make([]scenario.Decisions, len(batches))
	AtOnce(s.T, len(batches), func(i int) (err error) {
		decided[i], err = scenario.Finish(s.Context(), Backend{[]*store.Store{s.Store, s.OtherStore}[i%2]}, requests[i])
		return err
	})
	counts := Tally{}
	for _, decisions := range decided {
		for _, result := range decisions.Results {
			counts[strings.TrimSpace(string(result.Verdict)+" "+string(result.Reason))]++
		}
		for _, event := range decisions.Events {
			counts[strings.TrimPrefix(string(event.Type), "pintuan.")]++
		}
	}
	return counts
}

// ExpectRace wants exactly these counts from Race.
func (s Shop) ExpectRace(want Tally, batches ...string) {
	s.Helper()
	Same(s.T, "the counts", want, s.Race(batches...))
}

// WithAgingShop is WithShop for a sale whose old commands may have been purged, and so are not replayed.
func WithAgingShop(t *testing.T, test func(Shop)) {
	t.Parallel()
	s := NewShop(t, NewDatabase(t))
	test(s)
	found, err := Backend{s.Store}.Violations(t.Context(), 365*domain.Day)
	Check(t, err)
	Same(t, "the numbers of violations", 0, len(found))
}

// ApplyEach applies count commands, in batches. Each is format with its number.
func (s Shop) ApplyEach(count int, format string) {
	for i := 0; i < count; i += 200 {
		var lines []string
		for n := i; n < min(count, i+200); n++ {
			lines = append(lines, fmt.Sprintf(format, n))
		}
		s.Race(strings.Join(lines, "; "))
	}
}

// Exec runs a statement that must succeed.
func (s Shop) Exec(statement string, values ...any) {
	s.Helper()
	Check(s.T, Exec(s.Context(), s.Ledger.DB, statement, values...))
}
