package webhook

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

const (
	fetchRecords = 500
	// windowRecords and windowBytes bound how far deliveries run ahead of one that hangs.
	windowRecords = 20_000
	windowBytes   = 32 << 20
	// gatherFor is how long a braked lane lets events gather for one transaction.
	gatherFor = 250 * time.Millisecond
	notPosted = "not posted, since the endpoint was down"
)

// lane gives each event its first attempt. While the endpoint is down it stores them
// for the retries instead, since the log would not keep them for ever.
type lane struct {
	*Sender
	db    Deliveries
	brake *brake
}

// passage is a record between its fetch and its commit.
type passage struct {
	record broker.Record
	// delivery is nil for a record that is skipped. It may be read once done is closed.
	delivery *Delivery
	done     chan struct{}
}

func (p *passage) bytes() int64 { return int64(min(len(p.record.Value), windowBytes)) }

// window holds passages in the order of the log, which commits must keep.
type window struct {
	passages chan *passage
	room     *semaphore.Weighted
}

func newWindow() window {
	return window{make(chan *passage, windowRecords), semaphore.NewWeighted(windowBytes)}
}

func (l *lane) read(ctx context.Context, reader broker.Reader) error {
	open := newWindow()
	halves, running := errgroup.WithContext(ctx)
	posting, stopPosting := outlasting(running)
	defer stopPosting()
	settling, stopSettling := outlasting(posting)
	defer stopSettling()
	halves.Go(func() error {
		defer close(open.passages)
		return l.dispatch(running, posting, reader, open)
	})
	halves.Go(func() error { return l.settle(settling, reader, open) })
	return halves.Wait()
}

func (l *lane) dispatch(ctx, posting context.Context, reader broker.Reader, open window) error {
	var attempts errgroup.Group
	attempts.SetLimit(concurrency)
	defer func() { _ = attempts.Wait() }() // an attempt's failure is in its delivery
	for {
		records, err := reader.Fetch(ctx, fetchRecords)
		if err != nil {
			return err
		}
		for _, record := range records {
			next := &passage{record, l.deliveryOf(ctx, record), make(chan struct{})}
			if err := open.add(ctx, next); err != nil {
				return err
			}
			l.begin(posting, next, &attempts)
		}
	}
}

// begin sees to it that the passage gets done.
func (l *lane) begin(ctx context.Context, next *passage, attempts *errgroup.Group) {
	switch {
	case next.delivery == nil:
		close(next.done)
	case !l.brake.admits():
		next.delivery.Problem = notPosted
		close(next.done)
	default:
		attempts.Go(func() error {
			defer close(next.done)
			l.attempt(ctx, next.delivery, l.brake)
			return nil
		})
	}
}

// deliveryOf returns nil for a record that is not to be posted.
func (l *lane) deliveryOf(ctx context.Context, record broker.Record) *Delivery {
	var head struct {
		ID   string           `json:"id"`
		Type domain.EventType `json:"type"`
		Time domain.Time      `json:"time"`
	}
	err := json.Unmarshal(record.Value, &head)
	if cmp.Or(err, domain.CheckID("id", head.ID)) != nil {
		l.warn(ctx, "the webhook skips a record of the event lane that is not an event", "position", fmt.Sprintf("%+v", record.Position))
		return nil
	}
	if !l.types.admits(head.Type) || head.Time < l.config.Since {
		return nil
	}
	return &Delivery{EventID: head.ID, Event: domain.JSON(record.Value)}
}

// settle commits a record only once it is accepted, skipped or stored for a retry.
func (l *lane) settle(ctx context.Context, reader broker.Reader, open window) error {
	for first := range open.passages {
		records, failed := open.take(first)
		if len(failed) > 0 {
			if err := l.db.Settle(ctx, nil, failed, reschedule); err != nil {
				return err
			}
		}
		if err := reader.Commit(ctx, records); err != nil {
			return err
		}
		if len(records) < fetchRecords && l.brake.engaged() {
			rest(ctx, gatherFor)
		}
	}
	return nil
}

func (w window) add(ctx context.Context, next *passage) error {
	if err := w.room.Acquire(ctx, next.bytes()); err != nil {
		return err
	}
	select {
	case w.passages <- next:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// take waits for first and for those that have gathered behind it, so that their failures share a transaction.
func (w window) take(first *passage) (records []broker.Record, failed []*Delivery) {
	for next := first; ; next = <-w.passages {
		<-next.done
		w.room.Release(next.bytes())
		records = append(records, next.record)
		if next.delivery != nil && next.delivery.Problem != "" {
			failed = append(failed, next.delivery)
		}
		if len(records) == fetchRecords || len(w.passages) == 0 {
			return records, failed
		}
	}
}
