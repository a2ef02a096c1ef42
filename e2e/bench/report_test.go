package main

import (
	"strings"
	"testing"
)

func TestTableJudgesEachTarget(t *testing.T) {
	text := table(results{
		"drain-hot": {"pintuan": 44030, "redis-gate": 2140, "bare-insert": 140944},
		"latency":   {"loaded-p99-ms": 25, "idle-p99-ms": 9.5},
		"grown":     {"api:/a": 9, "small-api:/a": 9, "api:/b": 2, "small-api:/b": 1},
	}.rows())
	for _, want := range []string{
		"| `drain-hot` | 44,030 orders/s | `redis-gate`: 2,140 | 20.57 × | at least 20 × | met |",
		"| `bare-insert`: 140,944 | 0.31 × | at least 0.6 × | **missed** |",
		"| 25 ms |  |  | under 25 ms | **missed** |",
		"| 9.50 ms |  |  | under 10 ms | met |",
		"(`/b`) | 2 ms | `small-api`: 1 | 2.00 × | at most 1.3 × | **missed** |",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if strings.Contains(text, "row-lock") {
		t.Errorf("a baseline that was not measured is in\n%s", text)
	}
}

func TestOnlyAScanFailsTheCommand(t *testing.T) {
	for scans, fails := range map[float64]bool{0: false, 1: true} {
		err := brokenRules(results{"grown": {"scans": scans, "pintuan": 1, "empty": 100}}.rows())
		if (err != nil) != fails {
			t.Errorf("with %v scans: %v", scans, err)
		}
	}
}

func TestDigestTellsAScanFromABoundedRead(t *testing.T) {
	for d, want := range map[digest]bool{
		{"SELECT * FROM `orders` WHERE `version` = ?", 5, 1, 0}:                            true,
		{"SELECT COUNT ( * ) FROM `orders` WHERE STATUS = ?", 2, 0, 6_000_000}:             true,
		{"SELECT COUNT ( * ) FROM ( SELECT ? FROM `orders` LIMIT ? ) AS `n`", 2, 2, 40000}: false,
		{"SELECT COUNT ( * ) FROM `outbox`", 100, 100, 300}:                                false,
	} {
		if got := d.scans([]copiedTable{{name: "orders"}}); got != want {
			t.Errorf("%v: scans is %t", d, got)
		}
	}
}
