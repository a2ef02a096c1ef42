package scenario

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintuan-go/pintuan/internal/engine"
)

// TestProperties sends random sales to a back end in random batches, and one command
// at a time to memory. Both must agree, and keep P1, P2 and P4 after every command.
// The seed is fixed, unless -rapid.seed gives another. A failure prints its sale as a script.
// It returns what the sales got round to.
func TestProperties(t *testing.T, open Open, sales int) Seen {
	t.Helper()
	defaultFlag(t, "rapid.seed", "1")
	defaultFlag(t, "rapid.nofailfile", "true")
	defaultFlag(t, "rapid.checks", strconv.Itoa(sales))
	seen := Seen{}
	rapid.Check(t, func(t *rapid.T) {
		script := rapid.Custom(drawSale).Draw(t, "script")
		if steps, err := checkSale(t.Context(), open, script, seen); err != nil {
			t.Fatalf("%v\n%s", err, strings.Join(script[:steps], "\n"))
		}
	})
	return seen
}

// defaultFlag yields to the command line. Flags are rapid's only settings.
func defaultFlag(t *testing.T, name, value string) {
	t.Helper()
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	if !given {
		if err := flag.Lookup(name).Value.Set(value); err != nil {
			t.Fatal(err)
		}
	}
}

func checkSale(ctx context.Context, open Open, script []string, seen Seen) (steps int, err error) {
	twins := twins{batched: NewSale(open), single: NewSale(InMemory), ledger: newLedger(), seen: seen}
	for i, line := range script {
		if err := twins.step(ctx, line); err != nil {
			return i + 1, err
		}
	}
	return len(script), twins.finish(ctx)
}

type twins struct {
	batched, single *Sale
	ledger          *ledger
	seen            Seen
}

func (w twins) step(ctx context.Context, line string) error {
	lines, isBatch := strings.CutPrefix(line, "batch ")
	if !isBatch {
		_, err := w.batched.step(ctx, line)
		w.single.Advance(w.batched.Now().Sub(w.single.Now()))
		return err
	}
	var requests []engine.Request
	var want Decisions
	for line := range strings.SplitSeq(lines, "; ") {
		request, err := w.single.Parse(line)
		if err == nil {
			err = w.sendAlone(ctx, request, &want)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
		requests = append(requests, request)
	}
	got, err := w.batched.Send(ctx, requests...)
	for i := range got.Events {
		got.Events[i].ID = ""
	}
	return errors.Join(err, Same("results", want.Results, got.Results), Same("events", want.Events, got.Events))
}

func (w twins) sendAlone(ctx context.Context, request engine.Request, all *Decisions) error {
	decided, err := w.single.Send(ctx, request)
	if err != nil {
		return err
	}
	all.Results, all.Events = append(all.Results, decided.Results...), append(all.Events, decided.Events...)
	w.seen.note(request.Command, decided)
	return w.ledger.check(request.Command, decided, &w.single.Backend.(*memory).tables)
}

// finish lets every deadline pass, after which no stock may be held.
func (w twins) finish(ctx context.Context) error {
	if err := errors.Join(w.batched.Verify(ctx), w.step(ctx, "advance 48h"), w.step(ctx, "batch expire; expire activityId=other; expire activityId=")); err != nil {
		return err
	}
	want := &w.single.Backend.(*memory).tables
	for _, product := range want.Products {
		if product.Held != 0 {
			return fmt.Errorf("after every deadline, stock is still held: %+v", product)
		}
	}
	got, err := w.batched.Tables(ctx)
	return errors.Join(err, Same("rows", want, got), w.batched.Verify(ctx))
}
