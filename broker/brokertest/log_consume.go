package brokertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pintuan-go/pintuan/broker"
)

func (t logTest) separatesGroups() {
	sent := numbered("r", 40, 8)
	t.append(broker.EventLane, sent...)
	t.expect(sent, t.read(broker.EventLane, "first", len(sent)))
	t.expect(sent, t.read(broker.EventLane, "second", len(sent)))
}

func (t logTest) resumesAfterCommit() {
	sent := numbered("r", 100, 5)
	t.append(broker.OrderLane, sent...)
	var committed []broker.Record
	t.consume(broker.OrderLane, "g", func(ctx context.Context, reader broker.Reader) error {
		fetched, err := fetchExactly(ctx, reader, 70)
		if err != nil {
			return err
		}
		committed = fetched[:33]
		return reader.Commit(ctx, committed)
	})
	t.expect(sent, append(committed, t.read(broker.OrderLane, "g", len(sent)-len(committed))...))
}

func (t logTest) commitsWhileStopping() {
	sent := numbered("r", 10, 1)
	t.append(broker.OrderLane, sent...)
	ctx, stop := context.WithTimeout(t.Context(), logTimeout)
	defer stop()
	err := t.log.Consume(ctx, broker.OrderLane, "g", func(ctx context.Context, reader broker.Reader) error {
		fetched, err := fetchExactly(ctx, reader, 4)
		if err != nil {
			return err
		}
		stop()
		<-ctx.Done()
		if err := reader.Commit(ctx, fetched); err != nil {
			t.Errorf("Commit: %v", err)
		}
		return ctx.Err()
	})
	if err != nil {
		t.Fatalf("Consume returned %v after its context ended, want nil", err)
	}
	t.expect(sent[4:], t.read(broker.OrderLane, "g", 6))
}

func (t logTest) keepsLimit() {
	t.append(broker.OrderLane, numbered("r", 200, 10)...)
	largest := 0
	t.consume(broker.OrderLane, "g", func(ctx context.Context, reader broker.Reader) error {
		for total := 0; total < 200; {
			records, err := reader.Fetch(ctx, 7)
			if err != nil {
				return err
			}
			total, largest = total+len(records), max(largest, len(records))
		}
		return nil
	})
	if largest != 7 {
		t.Errorf("with a backlog and a limit of 7, the largest fetch had %d records", largest)
	}
}

func (t logTest) waitsForOneRecord() {
	sent := numbered("r", 1, 1)
	var got []broker.Record
	t.consume(broker.ControlLane, "g", func(ctx context.Context, reader broker.Reader) error {
		brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		if records, err := reader.Fetch(brief, 1000); err == nil || brief.Err() == nil {
			t.Errorf("Fetch of an empty lane returned %d records and %v before its context ended", len(records), err)
		}
		appended := make(chan error, 1)
		go func() { appended <- t.log.Append(ctx, broker.ControlLane, sent) }()
		var err error
		got, err = reader.Fetch(ctx, 1000)
		return errors.Join(err, <-appended)
	})
	t.expect(sent, got)
}

// starvesNoPartition always passes for a log with one partition.
func (t logTest) starvesNoPartition() {
	const backlog = 3000
	sent := slices.Concat(numbered("hot", backlog, 1), numbered("quiet", 16, 16))
	t.append(broker.OrderLane, sent...)
	var got []broker.Record
	t.consume(broker.OrderLane, "g", func(ctx context.Context, reader broker.Reader) error {
		// Pause as a consumer would while it handles a batch.
		pace := time.NewTicker(5 * time.Millisecond)
		defer pace.Stop()
		for ; len(got) < len(sent); <-pace.C {
			records, err := fetchExactly(ctx, reader, min(20, len(sent)-len(got)))
			if err != nil {
				return err
			}
			got = append(got, records...)
		}
		return nil
	})
	t.expect(sent, got)
	hot := got[slices.IndexFunc(got, func(r broker.Record) bool { return string(r.Key) == "hot-0" })].Position.Partition
	for _, record := range got[backlog-100:] {
		if record.Position.Partition != hot {
			t.Fatalf("partition %d waited for the backlog of partition %d", record.Position.Partition, hot)
		}
	}
}

func (t logTest) returnsWorkError() {
	sent := numbered("r", 5, 1)
	t.append(broker.OrderLane, sent...)
	ctx, cancel := context.WithTimeout(t.Context(), logTimeout)
	defer cancel()
	failure := errors.New("work failed")
	err := t.log.Consume(ctx, broker.OrderLane, "g", func(ctx context.Context, reader broker.Reader) error {
		_, err := fetchExactly(ctx, reader, len(sent))
		return errors.Join(err, failure)
	})
	if !errors.Is(err, failure) {
		t.Fatalf("Consume returned %v, want the error of work", err)
	}
	t.expect(sent, t.read(broker.OrderLane, "g", len(sent)))
}

func (t logTest) sharesAndTakesOver() {
	seen := make(chan broker.Record, 10_000)
	first := t.join(seen)
	round := t.deliver("alone", seen)
	divisible := slices.ContainsFunc(round, func(r broker.Record) bool { return r.Position.Partition != round[0].Position.Partition })
	timeout := logTimeout
	if !divisible {
		timeout = 500 * time.Millisecond // the second may never show that it has joined
	}
	second, rounds := t.join(seen), 0
	for began := time.Now(); time.Since(began) < timeout && second.fetched.Load() == 0; rounds++ {
		t.deliver(fmt.Sprint("round", rounds), seen)
	}
	if divisible && second.fetched.Load() == 0 {
		t.Error("the second member was given no share")
	}
	if total, sent := first.fetched.Load()+second.fetched.Load(), int64(rounds+1)*roundRecords; total != sent {
		t.Errorf("two members fetched %d records of %d", total, sent)
	}
	first.leave()
	t.deliver("taken over", seen)
	second.leave()
	if len(seen) > 0 {
		t.Errorf("%d committed records were read again", len(seen))
	}
}

const roundRecords = 64

// deliver appends a new set of records, and expects the members to fetch exactly those.
func (t logTest) deliver(prefix string, seen <-chan broker.Record) []broker.Record {
	t.Helper()
	sent := numbered(prefix, roundRecords, roundRecords/2)
	t.append(broker.OrderLane, sent...)
	var got []broker.Record
	for timeout := time.After(logTimeout); len(got) < len(sent); {
		select {
		case record := <-seen:
			got = append(got, record)
		case <-timeout:
			t.Fatalf("%d of %d records arrived", len(got), len(sent))
		}
	}
	t.expect(sent, got)
	return got
}

type logMember struct {
	fetched atomic.Int64
	leave   func()
}

// join starts a member that commits all it fetches, and passes it to seen.
func (t logTest) join(seen chan<- broker.Record) *logMember {
	ctx, cancel := context.WithCancel(t.Context())
	left := make(chan struct{})
	member := &logMember{leave: func() { cancel(); <-left }}
	t.Cleanup(member.leave)
	var working atomic.Int32
	work := func(ctx context.Context, reader broker.Reader) error {
		if working.Add(1) > 1 {
			t.Error("work was called before its last call had returned")
		}
		defer working.Add(-1)
		return member.pass(ctx, reader, seen)
	}
	go func() {
		defer close(left)
		if err := t.log.Consume(ctx, broker.OrderLane, "g", work); err != nil || working.Load() != 0 {
			t.Errorf("Consume returned %v, with %d calls of work under way", err, working.Load())
		}
	}()
	return member
}

func (m *logMember) pass(ctx context.Context, reader broker.Reader, seen chan<- broker.Record) error {
	for {
		records, err := reader.Fetch(ctx, 10)
		if err == nil {
			err = reader.Commit(ctx, records)
		}
		if err != nil {
			return err
		}
		m.fetched.Add(int64(len(records)))
		for _, record := range records {
			seen <- record
		}
	}
}
