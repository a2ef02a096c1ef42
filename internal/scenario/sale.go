// Package scenario tests the rules through any back end that stores their rows.
// It runs the text scenarios of domain/testdata, and a property test.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/engine"
)

// Start is when every sale begins: 2027-11-11T00:00:00Z.
const Start domain.Time = 1825891200000

// Backend stores a sale.
type Backend interface {
	// Apply runs one engine.Batch.
	Apply(context.Context, []engine.Request) (*engine.Changes, error)
	// Tables returns a copy of all rows, each order with its payments and refunds.
	Tables(context.Context) (*Tables, error)
	// Violations runs the audit.
	Violations(ctx context.Context, grace domain.Duration) ([]audit.Violation, error)
}

// Open returns an empty back end that runs on clock. The one that it returned before is not used again.
type Open func(clock func() domain.Time) Backend

// Sale drives a back end on a clock of its own, and remembers what it sent.
type Sale struct {
	Backend

	elapsed atomic.Int64
	parsed  atomic.Int64
	sent    []engine.Request
	results []domain.Result
}

// NewSale starts at Start, with no rows.
func NewSale(open Open) *Sale {
	sale := &Sale{}
	sale.Backend = open(sale.Now)
	return sale
}

// Now is the sale's clock.
func (s *Sale) Now() domain.Time { return Start.Add(domain.Duration(s.elapsed.Load())) }

// Advance moves the clock. Nothing expires until a command says so.
func (s *Sale) Advance(by domain.Duration) { s.elapsed.Add(int64(by)) }

// Decisions is what a run of commands came to, over however many batches it took.
type Decisions struct {
	Results []domain.Result
	Events  []domain.Event
	Batches []*engine.Changes
}

// Send applies requests in as few batches as the rules allow, and keeps them for Replay.
func (s *Sale) Send(ctx context.Context, requests ...engine.Request) (Decisions, error) {
	decisions, err := Finish(ctx, s, requests)
	for i, result := range decisions.Results {
		if s.replayable(requests[i].Command, result) {
			s.sent, s.results = append(s.sent, requests[i]), append(s.results, result)
		}
	}
	return decisions, err
}

// replayable leaves out what is meant to be decided anew: an edit, a refused
// adjustment, an expire from a clock that runs ahead, and one of tasks, which may be added already due.
func (s *Sale) replayable(command domain.Command, result domain.Result) bool {
	switch c := command.(type) {
	case domain.PutActivity, domain.PauseActivity, domain.PutCoupon, domain.PutTask, domain.DeleteTask:
		return false
	case domain.AdjustStock:
		return result.Verdict != domain.Refused
	case domain.Expire:
		return c.AsOf <= s.Now() && c.ActivityID != ""
	}
	return true
}

// Finish passes on what each batch leaves, until all is decided. If a batch
// does nothing, its first command goes alone, and must then make progress.
func Finish(ctx context.Context, backend Backend, requests []engine.Request) (decisions Decisions, err error) {
	for len(requests) > 0 {
		changes, err := backend.Apply(ctx, requests)
		if err == nil && idle(changes) {
			changes, err = backend.Apply(ctx, requests[:1])
		}
		if err != nil {
			return decisions, err
		}
		if idle(changes) {
			return decisions, fmt.Errorf("a batch of only %+v made no progress", requests[0].Command)
		}
		decisions.Results = append(decisions.Results, changes.Results...)
		decisions.Events = append(decisions.Events, changes.Events...)
		decisions.Batches = append(decisions.Batches, changes)
		requests = requests[len(changes.Results):]
	}
	return decisions, nil
}

func idle(changes *engine.Changes) bool { return len(changes.Results) == 0 && len(changes.Events) == 0 }

// Replay sends everything again. It fails unless each outcome is the same, and no row or event comes of it.
func (s *Sale) Replay(ctx context.Context) error {
	before, err := s.Tables(ctx)
	if err != nil {
		return err
	}
	again, err := Finish(ctx, s, s.sent)
	if err != nil {
		return err
	}
	for i, result := range again.Results {
		if first := s.results[i]; result.Verdict != first.Verdict || result.Reason != first.Reason {
			return fmt.Errorf("%+v was %+v, and on replay %+v", s.sent[i].Command, first, result)
		}
	}
	if len(again.Events) > 0 {
		return fmt.Errorf("a replay announced %s", describeEvent(again.Events[0]))
	}
	after, err := s.Tables(ctx)
	return errors.Join(err, Same("the rows after a replay", before, after))
}

// Verify fails unless the audit passes and a replay changes nothing. Rows may be overdue.
func (s *Sale) Verify(ctx context.Context) error {
	violations, err := s.Violations(ctx, math.MaxInt64)
	if len(violations) > 0 {
		return fmt.Errorf("the audit found %v", violations)
	}
	return errors.Join(err, s.Replay(ctx))
}
