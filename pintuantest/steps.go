package pintuantest

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/subscriber"
)

// Subscribe runs a subscriber on the pipeline's Log until the test ends. By default it retries within milliseconds.
func (p *Pipeline) Subscribe(config subscriber.Config) {
	p.t.Helper()
	config.Log, config.MaxPause = p.Log, cmp.Or(config.MaxPause, 5*time.Millisecond)
	s, err := subscriber.New(config)
	p.check(err)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { p.report(s.Run(ctx)) })
	p.t.Cleanup(func() {
		stop()
		running.Wait()
	})
	p.subscribed = append(p.subscribed, config.Group)
}

// Settle returns once every subscriber has handled every event, those that its handlers
// caused included. Name the groups that were not started by Subscribe, since they may
// not have joined yet. The test fails if a handler fails or hangs for 10 s.
func (p *Pipeline) Settle(groups ...string) {
	p.t.Helper()
	for busy := true; busy; {
		p.check(p.Log.decider.expire(context.Background()))
		var err error
		busy, err = p.Log.events.deliver(slices.Concat(p.subscribed, groups))
		p.check(err)
	}
}

// Advance moves the clock on by d. It stops at each deadline on the way, closes what is due then, and settles.
func (p *Pipeline) Advance(d time.Duration) {
	p.t.Helper()
	if d < 0 {
		p.t.Fatalf("pintuantest: the clock cannot go back, as Advance(%v) asks", d)
	}
	end := p.Now().Add(domain.DurationOf(d))
	for p.Settle(); p.Now() < end; p.Settle() {
		next := end
		p.check(ledger.Of(p.Store).Deadlines(context.Background(), 0, end, func(deadline domain.Deadline) {
			if deadline.At > p.Now() {
				next = min(next, deadline.At)
			}
		}))
		p.now.Store(int64(next))
	}
}

// Pause leaves commands and timeouts queued and undecided, as when consumers are behind.
func (p *Pipeline) Pause() {
	p.t.Helper()
	p.check(p.Log.decider.setPaused(context.Background(), true))
}

// Resume decides what was queued since Pause, in order.
func (p *Pipeline) Resume() {
	p.t.Helper()
	p.check(p.Log.decider.setPaused(context.Background(), false))
}

// Events returns the events so far of the types given, or of all, oldest first.
func (p *Pipeline) Events(types ...domain.EventType) (events []domain.Event) {
	p.t.Helper()
	for _, record := range p.Log.events.all() {
		event, err := broker.DecodeEvent(record)
		p.check(err)
		if len(types) == 0 || slices.Contains(types, event.Type) {
			events = append(events, event)
		}
	}
	return events
}
