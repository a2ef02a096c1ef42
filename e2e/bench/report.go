package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// target is a line of the report: a figure, or its ratio to a baseline, and the bounds that it should be within.
type target struct {
	label, unit string
	// figure and baseline may both be families, of which the member with the highest ratio counts.
	figure, baseline string
	// goal puts the bounds in words. Without one, the line is only for information.
	goal      string
	low, high float64
	// rule makes a miss fail the command, since noise cannot explain it.
	rule bool
}

func measureOf(label, figure, unit string) target {
	return target{label: label, figure: figure, unit: unit, high: math.Inf(1)}
}

func (t target) against(baseline string) target {
	t.baseline = baseline
	return t
}

func (t target) atLeast(ratio float64) target {
	t.low, t.goal = ratio, fmt.Sprintf("at least %g ×", ratio)
	return t
}

func (t target) atMost(ratio float64) target {
	t.high, t.goal = ratio, fmt.Sprintf("at most %g ×", ratio)
	return t
}

func (t target) between(low, high float64) target {
	t.low, t.high, t.goal = low, high, fmt.Sprintf("%.2f to %g ×", low, high)
	return t
}

func (t target) under(limit float64) target {
	t.high, t.goal = math.Nextafter(limit, 0), fmt.Sprintf("under %g %s", limit, t.unit)
	return t
}

func (t target) none() target {
	t.high, t.goal, t.rule = 0, "none", true
	return t
}

// worstMember narrows a target for a family to one figure.
func (t target) worstMember(measured figures) target {
	worst, highest := t, 0.0
	for _, name := range slices.Sorted(maps.Keys(measured)) {
		member, belongs := strings.CutPrefix(name, t.figure)
		if ratio := measured[name] / measured[t.baseline+member]; belongs && ratio > highest {
			highest, worst.figure, worst.baseline, worst.label = ratio, name, t.baseline+member, t.label+" (`"+member+"`)"
		}
	}
	return worst
}

// row is a target with its figures.
type row struct {
	target
	workload     string
	ours, theirs float64
}

// rows leaves out a target whose contestants were skipped.
func (r results) rows() (rows []row) {
	for _, w := range workloads() {
		measured := r[w.name]
		for _, t := range w.targets {
			if strings.HasSuffix(t.figure, ":") {
				t = t.worstMember(measured)
			}
			if ours, found := measured[t.figure]; found && (t.baseline == "" || measured[t.baseline] > 0) {
				rows = append(rows, row{t, w.name, ours, measured[t.baseline]})
			}
		}
	}
	return rows
}

func (r row) value() float64 {
	if r.baseline == "" {
		return r.ours
	}
	return r.ours / r.theirs
}

func (r row) met() bool { return r.low <= r.value() && r.value() <= r.high }

func (r row) String() string {
	title, baseline, ratio, verdict := strings.TrimSuffix("`"+r.workload+"`, "+r.label, ", "), "", "", ""
	if r.baseline != "" {
		name, _, _ := strings.Cut(r.baseline, ":")
		baseline, ratio = fmt.Sprintf("`%s`: %s", name, number(r.theirs)), fmt.Sprintf("%.2f ×", r.value())
	}
	if r.goal != "" {
		verdict = map[bool]string{true: "met", false: "**missed**"}[r.met()]
	}
	return fmt.Sprintf("| %s | %s %s | %s | %s | %s | %s |\n", title, number(r.ours), r.unit, baseline, ratio, r.goal, verdict)
}

// table is Markdown.
func table(rows []row) string {
	if len(rows) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("| Workload | Pintuan | Beside | Ratio | Target | Result |\n|---|---|---|---|---|---|\n")
	for _, r := range rows {
		text.WriteString(r.String())
	}
	return text.String()
}

func brokenRules(rows []row) (broken error) {
	for _, r := range rows {
		if r.rule && !r.met() {
			broken = errors.Join(broken, fmt.Errorf("%s: %s: %s %s", r.workload, r.label, number(r.ours), r.unit))
		}
	}
	return broken
}
