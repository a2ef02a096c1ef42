package scenario

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
)

// outputIndent starts each line of expected output.
const outputIndent = "    "

// TestScripts runs each .txt file in dir, then the audit and a replay. With update it rewrites the expected output.
func TestScripts(t *testing.T, dir string, open Open, update bool) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios in %s: %v", dir, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			if err := NewSale(open).checkFile(t.Context(), path, update); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func (s *Sale) checkFile(ctx context.Context, path string, update bool) error {
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	want := strings.ReplaceAll(string(saved), "\r\n", "\n")
	got, err := s.Run(ctx, want)
	if err != nil {
		return err
	}
	if update {
		return errors.Join(os.WriteFile(path, []byte(got), 0o600), s.Verify(ctx))
	}
	return errors.Join(Same("the lines of "+path, want, got), s.Verify(ctx))
}

// Run returns a script with the actual output under each step. A step is a command (see Parse), or:
//
//	advance 15m                  move the clock
//	batch A; B; C                decide commands in one batch
//	replay                       send everything again
//	show order o1 [field ...]    also group, product, activity, coupon, refund and task
//
// A back end that is Extended has more.
func (s *Sale) Run(ctx context.Context, script string) (string, error) {
	var transcript strings.Builder
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, outputIndent) {
			continue
		}
		line = strings.TrimSpace(line)
		fmt.Fprintln(&transcript, line)
		if line == "" || line[0] == '#' {
			continue
		}
		output, err := s.step(ctx, line)
		if err != nil {
			return "", fmt.Errorf("%s: %w", line, err)
		}
		for _, line := range output {
			fmt.Fprintln(&transcript, outputIndent+line)
		}
	}
	return transcript.String(), nil
}

func (s *Sale) step(ctx context.Context, line string) ([]string, error) {
	name, rest, _ := strings.Cut(line, " ")
	if extra := s.extraStep(name); extra != nil {
		return orInvalid(extra(ctx, s, fieldsOf(rest)))
	}
	switch arguments := strings.Fields(rest); {
	case name == "advance":
		var by domain.Duration
		err := by.UnmarshalText([]byte(rest))
		s.Advance(by)
		return []string{"now " + relative(s.Now())}, err
	case name == "replay":
		return []string{"same outcomes, no change"}, s.Replay(ctx)
	case name == "show" && len(arguments) >= 2:
		return s.show(ctx, arguments[0], arguments[1], arguments[2:])
	case name == "batch":
		return s.sendLines(ctx, strings.Split(rest, "; "))
	}
	return s.sendLines(ctx, []string{line})
}

// orInvalid makes bad input a step's output, and not the end of the script.
func orInvalid(output []string, err error) ([]string, error) {
	if _, invalid := errors.AsType[*domain.InvalidError](err); invalid {
		return []string{"invalid: " + err.Error()}, nil
	}
	return output, err
}

func (s *Sale) sendLines(ctx context.Context, lines []string) (output []string, err error) {
	requests := make([]engine.Request, len(lines))
	for i, line := range lines {
		if requests[i], err = s.Parse(line); err != nil {
			return orInvalid(nil, err)
		}
	}
	decisions, err := s.Send(ctx, requests...)
	for _, result := range decisions.Results {
		output = append(output, describeResult(result))
	}
	output = []string{strings.Join(output, "; ")}
	for _, event := range decisions.Events {
		output = append(output, "> "+describeEvent(event))
	}
	return output, err
}
