package simulation

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"testing/synctest"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

var errInjected = errors.New("injected failure")

// process is a place where a consumer runs. It is that consumer's broker.Log and broker.Timer.
type process struct {
	w       *world
	index   int
	store   *store.Store
	readers map[broker.Lane]*reader
	// life ends with a crash. From then on, no call has any effect.
	life   context.Context
	kill   context.CancelFunc
	exited chan error
}

func newProcess(w *world, index int, file string) *process {
	p := &process{w: w, index: index}
	var err error
	p.store, err = store.Open(w.Context(), store.Config{File: sqlite.File(file), Clock: p.clock})
	must(w.T, err)
	w.Cleanup(func() {
		if p.exited != nil {
			p.crash()
		}
		must(w.T, p.store.Close())
	})
	return p
}

// restart starts a new consumer wherever none runs.
func (w *world) restart() {
	for _, p := range w.processes {
		if p.exited == nil {
			p.start()
		}
	}
}

func (p *process) start() {
	config := consumer.Config{
		Store: p.store, Log: p, Timer: p, SweepEvery: consumer.NoSweep,
		Observe: p.observe, MaxBatch: pick(p.w, 3, 8, 50), Logger: slog.New(slog.DiscardHandler),
		Outages: consumer.NewOutageWatch(consumer.OutageConfig{Store: p.store, Log: p, Grace: consumer.NoOutageGrace}),
	}
	if p.w.sweeps {
		config.SweepEvery = shortBeat
	}
	c, err := consumer.New(config)
	must(p.w.T, err)
	// The consumer's context ends first, so that a call that the crash releases can do nothing more.
	running, stop := context.WithCancel(context.Background())
	life, end := context.WithCancel(context.Background())
	p.life, p.kill = life, func() { stop(); end() }
	p.exited, p.readers = make(chan error, 1), map[broker.Lane]*reader{}
	p.w.record("%d starts", p.index)
	go func() { p.exited <- c.Run(running) }()
	p.w.settle()
}

func (p *process) crash() {
	p.w.record("%d crashes", p.index)
	for _, r := range p.readers {
		if r.buffered() > 0 {
			p.w.note("crash after a fetch")
		}
	}
	p.kill()
	synctest.Wait()
	select {
	case err := <-p.exited:
		p.exited, p.readers = nil, nil
		must(p.w.T, err)
	default:
		p.w.Fatal("a consumer goes on after its context has ended")
	}
}

// clock is the database's. The timer relay may delete rows that it has no need to
// set, and so call nothing else that blocks: it is held here, or two processes would race.
func (p *process) clock() domain.Time {
	if calledFrom(".RelayWakeups") {
		_ = p.block(p.life, &call{kind: "relay timers", do: func() error { return nil }})
	}
	if calledFrom(".moveFence") {
		// Nothing else holds the loop that decides early payments, which would race with the lanes.
		if p.block(p.life, &call{kind: resumeCall, do: func() error { return nil }}) != nil {
			return 0
		}
	}
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	return p.w.now
}

const resumeCall = "resume early payments"

// observe notes the payments that are decided from parked messages, of which the log does not hear.
func (p *process) observe(batch consumer.Batch) {
	if calledFrom(".resume") {
		p.w.mu.Lock()
		p.w.resumed = append(p.w.resumed, batch.Requests...)
		p.w.mu.Unlock()
		// A second transaction would race with the relays that this one has woken.
		_ = p.block(p.life, &call{kind: resumeCall, do: func() error { return nil }})
	}
}

func calledFrom(function string) bool {
	var callers [16]uintptr
	return slices.ContainsFunc(callers[:runtime.Callers(2, callers[:])], func(pc uintptr) bool {
		return strings.Contains(runtime.FuncForPC(pc-1).Name(), function)
	})
}

// call is a consumer's call that waits for the scheduler, which runs its functions.
type call struct {
	// kind is unique among a process's blocked calls.
	kind string
	// arrived, if set, runs once, when the call is first seen.
	arrived func()
	// ready, if set, tells whether the call can return.
	ready func() bool
	do    func() error
	// crashBefore and crashAfter name the crashes on either side of do that must be seen to occur.
	crashBefore, crashAfter string

	process *process
	waited  time.Duration
	result  chan error
}

func (c *call) relays() bool {
	return c.kind == "append event" || c.kind == "relay timers" || c.kind == "set"
}

// block returns once the call is released, or ctx has ended.
func (p *process) block(ctx context.Context, c *call) error {
	c.process, c.result = p, make(chan error, 1)
	w := p.w
	w.mu.Lock()
	w.calls = append(w.calls, c)
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.calls = slices.DeleteFunc(w.calls, func(other *call) bool { return other == c })
	}()
	select {
	case err := <-c.result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *world) blocked() []*call {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.calls)
}

// release lets one call return, unless its process crashes just before or after the call's effect.
func (w *world) release(c *call) {
	w.record("%d %s", c.process.index, c.kind)
	percent := 8
	if c.kind == "ack" {
		percent = 30 // Few wake-ups get this far during a storm.
	}
	if c.crashBefore != "" && w.fault(percent, c.crashBefore) || w.fault(1, "crash elsewhere") {
		c.process.crash()
		return
	}
	err := c.do()
	if c.crashAfter != "" && err == nil && w.fault(8, c.crashAfter) {
		c.process.crash()
		return
	}
	w.backingOff = w.backingOff || err != nil
	c.result <- err
	w.settle()
}
