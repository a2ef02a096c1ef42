package pintuantest

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/broker"
)

// patience is how long, in real time, a handler may take over one event.
const patience = 10 * time.Second

// eventLane is one partition in memory. Readers see only the released records.
type eventLane struct {
	mu       sync.Mutex
	records  []broker.Record
	released int
	groups   map[string]*group
	// changed is closed and replaced at every update.
	changed chan struct{}
}

// group is the broker.Reader of the member whose turn it is.
type group struct {
	lane                     *eventLane
	turn                     chan struct{}
	members, next, committed int
}

func (l *eventLane) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	close(l.changed)
	l.changed = make(chan struct{})
}

// await returns once holds, which it calls under the lock, is true.
func (l *eventLane) await(ctx context.Context, holds func() bool) error {
	for ctx.Err() == nil {
		l.mu.Lock()
		held, changed := holds(), l.changed
		l.mu.Unlock()
		if held {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (l *eventLane) append(_ context.Context, records []broker.Record) error {
	l.update(func() {
		for _, record := range records {
			record.Position = broker.Position{Offset: int64(len(l.records))}
			l.records = append(l.records, record)
		}
	})
	return nil
}

func (l *eventLane) all() []broker.Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.records)
}

func (l *eventLane) consume(ctx context.Context, name string, work func(context.Context, broker.Reader) error) error {
	var g *group
	l.update(func() {
		if g = l.groups[name]; g == nil {
			g = &group{lane: l, turn: make(chan struct{}, 1)}
			l.groups[name] = g
		}
		g.members++
	})
	defer l.update(func() { g.members-- })
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return nil
	}
	l.update(func() { g.next = g.committed })
	return work(ctx, g)
}

// deliver releases the records one by one, each once the running and the named groups
// have committed the one before. It releases none afterwards, and reports whether there were any.
func (l *eventLane) deliver(named []string) (found bool, err error) {
	defer l.update(func() { l.released = 0 })
	for more := true; more; found = found || more {
		l.update(func() {
			offset, _ := l.slowest(named)
			more, l.released = offset < len(l.records), min(offset+1, len(l.records))
		})
		if err := l.awaitCommits(named); err != nil {
			return found, err
		}
	}
	return found, nil
}

func (l *eventLane) awaitCommits(named []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	offset, name := 0, ""
	if l.await(ctx, func() bool { offset, name = l.slowest(named); return offset >= l.released }) != nil {
		return fmt.Errorf("group %q is not running, or its handler has failed or hung for %v, at %s", name, patience, l.all()[offset].Value)
	}
	return nil
}

func (l *eventLane) slowest(named []string) (offset int, name string) {
	for _, wanted := range named {
		if l.groups[wanted] == nil {
			return 0, wanted
		}
	}
	offset = len(l.records)
	for other, g := range l.groups {
		if g.committed < offset && (g.members > 0 || slices.Contains(named, other)) {
			offset, name = g.committed, other
		}
	}
	return offset, name
}

func (g *group) Fetch(ctx context.Context, _ int) (records []broker.Record, err error) {
	err = g.lane.await(ctx, func() bool {
		if g.next < g.lane.released {
			records = []broker.Record{g.lane.records[g.next]}
			g.next++
		}
		return records != nil
	})
	return records, err
}

func (g *group) Commit(_ context.Context, records []broker.Record) error {
	g.lane.update(func() { g.committed += len(records) })
	return nil
}
