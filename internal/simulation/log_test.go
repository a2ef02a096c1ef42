package simulation

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pintuan-go/pintuan/broker"
)

const (
	partitions  = 2
	noPartition = -1
	newerRecord = `{"pintuanWire":99}`
)

type lane [partitions]struct {
	records   []broker.Record
	committed int
	// decided counts the records that any consumer has been seen to apply.
	decided int
}

// straggler is a record whose append has failed, and that reaches the log later.
type straggler struct {
	lane   broker.Lane
	record broker.Record
}

func (w *world) store(to broker.Lane, records ...broker.Record) {
	if to == broker.EventLane {
		w.events = append(w.events, records...)
		return
	}
	for _, record := range records {
		index := int(record.Key[0]) % partitions
		partition := &w.lanes[to][index]
		record.Time, record.Position = w.now, broker.Position{Partition: index, Offset: int64(len(partition.records))}
		partition.records = append(partition.records, record)
		w.raise(w.ends[to], record)
		w.record("  %s %v %s", to, record.Position, record.Value)
	}
}

func (w *world) append(to broker.Lane, records ...broker.Record) error {
	switch {
	case w.fault(4, "append failed"):
		return broker.ErrNotQueued
	case w.fault(6, "append of unknown outcome"):
		for _, record := range records {
			if w.chance(40) {
				w.store(to, record)
			} else if w.chance(60) {
				w.limbo = append(w.limbo, straggler{to, record})
			}
		}
		return errInjected
	case w.fault(8, "append duplicated"):
		w.store(to, records...)
	}
	w.store(to, records...)
	return nil
}

func (w *world) landStragglers() {
	for _, late := range w.limbo {
		w.note("append landed late")
		w.store(late.lane, late.record)
	}
	w.limbo = nil
}

func (w *world) rebalance(name broker.Lane) {
	for _, p := range w.processes {
		if r := p.readers[name]; r != nil {
			w.note("rebalance")
			r.revoke()
			w.settle()
		}
	}
}

func (w *world) replay(name broker.Lane) {
	for i := range w.lanes[name] {
		if partition := &w.lanes[name][i]; partition.committed > 0 {
			w.note("replay from 0")
			partition.committed = 0
		}
	}
	w.rebalance(name)
}

func (p *process) Append(ctx context.Context, to broker.Lane, records []broker.Record) error {
	c := &call{kind: "append " + string(to) + origin(ctx), do: func() error { return p.w.append(to, records...) }}
	if to == broker.EventLane {
		c.crashAfter = "crash after publishing"
	}
	return p.block(p.life, c)
}

func (p *process) Backlog(context.Context, broker.Lane, string) (broker.Backlog, error) {
	return broker.Backlog{}, errors.ErrUnsupported
}

func (w *world) raise(offsets broker.Offsets, records ...broker.Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	offsets.Raise(broker.OffsetsAfter(records))
}

func (p *process) Ends(_ context.Context, name broker.Lane) (broker.Offsets, error) {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	return maps.Clone(p.w.ends[name]), nil
}

func (p *process) Marks(_ context.Context, name broker.Lane, _ string) (broker.Marks, error) {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	return broker.Marks{Resume: maps.Clone(p.w.marks[name]), Committed: maps.Clone(p.w.marks[name])}, nil
}

func (p *process) Consume(ctx context.Context, name broker.Lane, _ string, work func(context.Context, broker.Reader) error) error {
	for ctx.Err() == nil {
		share, revoke := context.WithCancel(ctx)
		r := &reader{process: p, lane: name, revoke: revoke, next: map[int]int{}}
		err := p.block(ctx, &call{kind: "join " + string(name), do: r.join})
		if err == nil {
			err = work(share, r)
		}
		if revoke(); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

type reader struct {
	process *process
	lane    broker.Lane
	revoke  context.CancelFunc
	// next is the offset to fetch in each partition of the share.
	next map[int]int
	// uncommitted is what was fetched. The first committing of them are in a call of Commit.
	uncommitted []broker.Record
	committing  int
}

// join gives a process its own partitions, and now and then the other's too.
func (r *reader) join() error {
	w := r.process.w
	for i, partition := range w.lanes[r.lane] {
		if i%len(w.processes) == r.process.index || w.fault(40, "two owners") {
			r.next[i] = partition.committed
		}
	}
	r.process.readers[r.lane] = r
	return nil
}

func (r *reader) buffered() int { return len(r.uncommitted) - r.committing }

func (r *reader) behind() (indexes []int) {
	for i, partition := range r.process.w.lanes[r.lane] {
		stalled := r.lane == broker.ControlLane && i == r.process.w.stalledPartition
		if next, owned := r.next[i]; owned && next < len(partition.records) && !stalled {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Fetch gives an idle consumer one record, since it would start on the first while
// the others are on their way. Larger batches gather while it is blocked in Commit.
func (r *reader) Fetch(ctx context.Context, limit int) (records []broker.Record, err error) {
	w := r.process.w
	ready := func() bool { return r.buffered() < limit && len(r.behind()) > 0 }
	err = r.process.block(ctx, &call{kind: "fetch " + string(r.lane), ready: ready, do: func() error {
		for more := true; more && ready(); more = r.committing > 0 && w.chance(95) {
			i := pick(w, r.behind()...)
			record := w.lanes[r.lane][i].records[r.next[i]]
			r.next[i]++
			records, r.uncommitted = append(records, record), append(r.uncommitted, record)
		}
		return nil
	}})
	return records, err
}

func (r *reader) Commit(_ context.Context, records []broker.Record) error {
	return r.process.block(r.process.life, &call{
		kind: "commit " + string(r.lane), crashBefore: "crash before the offset",
		arrived: func() { r.observe(records) },
		do:      func() error { return r.commit(records) },
	})
}

func (r *reader) observe(records []broker.Record) {
	samePlace := func(a, b broker.Record) bool { return a.Position == b.Position }
	if r.committing = len(records); r.buffered() < 0 || !slices.EqualFunc(records, r.uncommitted[:len(records)], samePlace) {
		r.process.w.Fatalf("the %s lane commits other records than it fetched", r.lane)
	}
	r.process.w.checkBatch(r.lane, records)
}

func (r *reader) commit(records []broker.Record) error {
	w := r.process.w
	r.uncommitted, r.committing = r.uncommitted[len(records):], 0
	switch {
	case w.fault(2, "commit failed"):
		r.uncommitted = nil
		return errInjected
	case w.fault(10, "commit lost"):
		return nil
	}
	w.raise(w.marks[r.lane], records...)
	for _, record := range records {
		w.lanes[r.lane][record.Position.Partition].committed = int(record.Position.Offset) + 1
	}
	return nil
}
