package simulation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

const opening domain.Time = 1_800_000_000_000

const (
	stormSteps = 260
	calmSteps  = 2000
	// pastAllDeadlines outlasts any order or group, but not the minute after which a refund is announced again.
	pastAllDeadlines = 15 * domain.Second
)

// The consumers' own clock moves in beats, apart from the database's. Their pauses
// have unseeded jitter, so a beat outlasts every pause that may have begun.
const (
	// shortBeat outlasts a relay's poll and rest. It is also the sweep's period.
	shortBeat = 300 * time.Millisecond
	// longBeat follows a failure, and outlasts the longest backoff and then a sweep's period.
	longBeat = 6 * shortBeat
	// relayPatience keeps a relay's round clear of the store's timeout, which jitter would move.
	relayPatience = 5 * shortBeat
)

// world is one run. Only the scheduler draws random numbers, and it acts only while all else is blocked.
type world struct {
	*testing.T
	random    *rand.Rand
	now       domain.Time
	stormy    bool
	sweeps    bool
	file      string
	processes []*process
	lanes     map[broker.Lane]*lane
	events    []broker.Record
	limbo     []straggler
	alarms    []*alarm
	shop      shop
	model     *model

	// stalled is a kind of call that is not released for the time being.
	stalled string
	// stalledPartition of the control lane is not fetched, as when its consumer has died.
	stalledPartition int
	backingOff       bool
	seen             map[string]int
	trace            []string

	// mu guards the fields below it, and now against the readers that a beat wakes.
	mu    sync.Mutex
	calls []*call
	// ends and marks are what the log tells of each lane.
	ends, marks ledger.Positions
	// resumed is the early payments that have been decided, until the model is told.
	resumed []engine.Request
}

func newWorld(t *testing.T, file string, seed uint64) *world {
	w := &world{
		T: t, file: file, random: rand.New(rand.NewPCG(seed, 0)), now: opening, stormy: true, stalledPartition: noPartition, seen: map[string]int{},
		lanes: map[broker.Lane]*lane{broker.OrderLane: {}, broker.ControlLane: {}},
		ends:  ledger.Positions{broker.OrderLane: {}, broker.ControlLane: {}}, marks: ledger.Positions{broker.OrderLane: {}, broker.ControlLane: {}},
	}
	if w.sweeps = w.chance(50); !w.sweeps {
		w.note("no sweep")
	}
	for i := range pick(w, 1, 2, 2) {
		w.processes = append(w.processes, newProcess(w, i, file))
	}
	w.openSale()
	w.restart()
	return w
}

func (w *world) advance(by domain.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.now = w.now.Add(by)
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

// fault decides whether something goes wrong, and counts it.
func (w *world) fault(percent int, what string) bool {
	happens := w.stormy && w.chance(percent)
	if happens {
		w.note(what)
	}
	return happens
}

func (w *world) note(what string) {
	w.seen[what]++
	w.record("  %s", what)
}

func (w *world) record(format string, values ...any) {
	line := fmt.Sprintf("%5d ", w.now-opening) + fmt.Sprintf(format, values...)
	if w.trace = append(w.trace, line); *onlySeed != 0 {
		w.Log(line)
	}
}

func pick[T any](w *world, among ...T) T { return among[w.random.IntN(len(among))] }

func (w *world) storm() {
	for range stormSteps {
		switch ready, roll := w.ready(), w.random.IntN(100); {
		case roll < 19:
			w.trade()
		case roll < 29:
			w.advance(pick[domain.Duration](w, 1, 50, 100, 100, 200, 400))
		case roll < 32:
			w.beat()
		case roll < 36:
			w.disturb()
		case roll < 44:
			w.restart()
		case len(ready) > 0:
			w.release(pick(w, ready...))
		}
	}
}

func (w *world) disturb() {
	switch w.random.IntN(12) {
	case 0:
		w.rebalance(pick(w, broker.OrderLane, broker.ControlLane))
	case 1:
		w.replay(pick(w, broker.OrderLane, broker.ControlLane))
	case 2, 3:
		w.landStragglers()
	case 4:
		w.stalledPartition = pick(w, noPartition, 0, 1)
		w.record("stall control partition %d", w.stalledPartition)
	case 6:
		if w.chance(30) {
			w.loseCommits()
		}
	case 5:
		w.note("record of a newer version")
		w.store(pick(w, broker.OrderLane, broker.ControlLane), broker.Record{Key: []byte{pick[byte](w, 0, 1)}, Value: []byte(newerRecord)})
	default:
		w.stalled = pick(w, "", "", "fetch order", "fetch control", "fetch control", "commit order", "commit control", "append event", "fire", resumeCall)
		w.record("stall %q", w.stalled)
	}
}

// calm ends the faults, and lets every deadline pass.
func (w *world) calm() {
	w.stormy, w.stalled, w.stalledPartition = false, "", noPartition
	w.landStragglers()
	w.restart()
	w.comeToRest()
	if w.chance(40) {
		w.sufferDamage()
	} else {
		w.advance(pastAllDeadlines)
	}
	w.comeToRest()
}

func (w *world) comeToRest() {
	for range calmSteps {
		ready := w.ready()
		if len(ready) == 0 {
			w.discardFailed()
			// A long beat outlasts every poll.
			w.backingOff = true
			w.beat()
			ready = w.ready()
		}
		if len(ready) == 0 {
			return
		}
		if !slices.ContainsFunc(ready, func(c *call) bool { return c.kind != resumeCall }) {
			// Only time can end the wait of a payment whose order never came.
			w.advance(500)
		}
		w.release(pick(w, ready...))
	}
	w.Fatalf("P5: still busy %d steps after the last fault", calmSteps)
}

// ready is the calls that could return now, in an order that owes nothing to the Go scheduler.
func (w *world) ready() []*call {
	ready := slices.DeleteFunc(w.blocked(), func(c *call) bool { return c.kind == w.stalled || c.ready != nil && !c.ready() })
	slices.SortFunc(ready, func(a, b *call) int {
		return cmp.Or(cmp.Compare(a.process.index, b.process.index), cmp.Compare(a.kind, b.kind))
	})
	return ready
}

// beat reports whether time has passed.
func (w *world) beat() bool {
	if slices.ContainsFunc(w.blocked(), func(c *call) bool { return c.relays() && c.waited > relayPatience }) {
		return false
	}
	length := shortBeat
	if w.backingOff {
		length, w.backingOff = longBeat, false
	}
	for _, c := range w.blocked() {
		c.waited += length
	}
	w.record("beat %v", length)
	time.Sleep(length)
	w.settle()
	return true
}

// settle waits until every goroutine is blocked, and then looks at what they have done.
func (w *world) settle() {
	synctest.Wait()
	w.checkResumed()
	for _, c := range w.blocked() {
		if observe := c.arrived; observe != nil {
			c.arrived = nil
			observe()
		}
	}
}
