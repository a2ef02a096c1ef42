package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

const defaultSeeds = 24

var (
	seeds    = flag.Uint64("seeds", defaultSeeds, "how many seeds to run, from 1 on")
	onlySeed = flag.Uint64("seed", 0, "run this seed alone, and log its steps")
	repeats  = flag.Uint64("repeats", 2, "how many seeds to run twice")
)

// mustOccur keeps the simulation from passing because it has become tame.
var mustOccur = []string{
	"append duplicated", "append failed", "append of unknown outcome", "append landed late",
	"commit lost", "commit failed", "redelivery", "rebalance", "two owners", "replay from 0", "batch of several",
	"timer early", "timer late", "timer doubled", "timer lost", "timer set failed", "no sweep",
	"crash after a fetch", "crash before the offset", "crash after publishing", "crash before the timer's ack",
	"payment in time decided after the deadline", "event repeated",

	"payment ahead of its order", "payment with the wrong activity", "payment under another key", "payment with an unknown field",
	"payment waits for an operator", "record of a newer version", "damaged order", "damaged group", "lost commits",

	"order.placed", "order.paid", "order.confirmed", "group.formed", "group.formed at_deadline",
	"order.rejected activity_not_found", "order.rejected activity_not_started", "order.rejected activity_ended",
	"order.rejected product_not_offered", "order.rejected over_order_limit", "order.rejected over_user_limit",
	"order.rejected group_not_found", "order.rejected group_closed", "order.rejected already_in_group",
	"order.rejected group_full", "order.rejected coupon_unavailable", "order.rejected price_changed",
	"order.rejected sold_out", "order.rejected cancelled",
	"order.closed pay_timeout", "order.closed cancelled", "order.closed group_failed",
	"group.failed deadline_passed", "group.failed no_members_left",
	"refund.due late_payment", "refund.due second_payment", "refund.due wrong_amount", "refund.due order_rejected",
	"refund.due cancelled", "refund.due group_failed", "refund.review order_not_found",
	"order.rejected solo_not_offered", "group.formed formed_on_request", "refund.due tier_price", "confirmed solo", "confirmed cart",
	"command.refused id_reused", "command.refused wrong_status",
}

func TestPromisesHoldUnderFaults(t *testing.T) {
	database := newTemplate(t)
	if *onlySeed != 0 {
		simulate(t, database, *onlySeed)
		return
	}
	seen := map[string]int{}
	for seed := uint64(1); seed <= *seeds; seed++ {
		for what, times := range simulate(t, database, seed).seen {
			seen[what] += times
		}
		if seed%500 == 0 {
			t.Logf("%d seeds have passed", seed)
		}
	}
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%8d %s", seen[what], what)
	}
	for _, what := range mustOccur {
		if seen[what] == 0 && *seeds >= defaultSeeds {
			t.Errorf("in %d seeds there was no %q", *seeds, what)
		}
	}
}

func TestSeedRepeatsExactly(t *testing.T) {
	database := newTemplate(t)
	for seed := uint64(1); seed <= *repeats; seed++ {
		if diff := cmp.Diff(simulate(t, database, seed).trace, simulate(t, database, seed).trace); diff != "" {
			t.Fatalf("seed %d took two courses:\n%s", seed, diff)
		}
	}
}

// simulate runs one seed, and ends the test if it fails.
func simulate(t *testing.T, database template, seed uint64) (w *world) {
	defer func() {
		if t.Failed() {
			t.Logf("seed %d failed; repeat it with\n\tgo test ./internal/simulation -run TestPromisesHoldUnderFaults -v -seed %[1]d", seed)
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		w = newWorld(t, database.copy(t), seed)
		w.storm()
		w.calm()
		w.check()
	})
	return w
}

// template is a migrated database. Copying it is much quicker than migrating.
type template struct {
	directory string
	content   []byte
}

func newTemplate(t *testing.T) template {
	directory, err := os.MkdirTemp("/dev/shm", "pintuan-simulation-") //nolint:usetesting // in memory, a commit waits for no disk
	if err != nil {
		directory = t.TempDir()
	}
	t.Cleanup(func() { must(t, os.RemoveAll(directory)) })
	file := filepath.Join(directory, "template.db")
	db, err := store.Open(t.Context(), store.Config{File: sqlite.File(file)})
	must(t, err)
	must(t, db.Migrate(t.Context()))
	must(t, db.Close())
	content, err := os.ReadFile(file)
	must(t, err)
	return template{directory, content}
}

func (d template) copy(t *testing.T) (file string) {
	file = filepath.Join(d.directory, "sale.db")
	must(t, os.WriteFile(file, d.content, 0o600))
	return file
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func numbered[ID ~string](prefix string, n int) ID { return ID(fmt.Sprint(prefix, n)) }
