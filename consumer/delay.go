package consumer

import (
	"context"
	"slices"
	"time"

	"github.com/pintuan-go/pintuan/domain"
)

const (
	// mostDelayed bounds the requests held in memory. The rest wait in the log, and their delay runs there too.
	mostDelayed = 50_000
	delayTick   = 20 * time.Millisecond
)

// delay passes each entry on once IntakeDelay has gone by since it was queued,
// on the database's clock. Each partition has its own line, so that a fresh
// request in one does not hold up the backlog of another.
func (c *Consumer) delay(ctx context.Context, in <-chan entry, out chan<- entry) error {
	lines := delayLines{delay: domain.DurationOf(c.config.IntakeDelay), waiting: map[int][]delayed{}}
	for ctx.Err() == nil {
		arrived := lines.await(ctx, in)
		var now domain.Time
		if err := c.retry(ctx, "intake delay", func(ctx context.Context) (err error) {
			now, err = c.config.Store.Now(ctx)
			return err
		}); err != nil {
			return err
		}
		lines.add(arrived, now)
		if err := pass(ctx, lines.takeReady(now), out); err != nil {
			return err
		}
	}
	return ctx.Err()
}

type delayed struct {
	entry
	readyAt domain.Time
}

type delayLines struct {
	delay   domain.Duration
	waiting map[int][]delayed
	count   int
	// wake fires when the first entry is ready. It is nil while there is none.
	wake <-chan time.Time
}

// await returns the entries that have arrived, once there are some or a waiting one is ready.
func (l *delayLines) await(ctx context.Context, in <-chan entry) (arrived []entry) {
	if l.count >= mostDelayed {
		in = nil
	}
	select {
	case next := <-in:
		arrived = append(arrived, next)
	case <-l.wake:
	case <-ctx.Done():
	}
	for range len(in) {
		arrived = append(arrived, <-in)
	}
	return arrived
}

// add holds a record that is stamped in the future no longer than any other.
func (l *delayLines) add(entries []entry, now domain.Time) {
	for _, next := range entries {
		line := next.record.Position.Partition
		l.waiting[line] = append(l.waiting[line], delayed{next, min(next.record.Time, now).Add(l.delay)})
	}
	l.count += len(entries)
}

func (l *delayLines) takeReady(now domain.Time) (ready []entry) {
	var turns []domain.Time
	for partition, line := range l.waiting {
		for ; len(line) > 0 && line[0].readyAt <= now; line = line[1:] {
			ready = append(ready, line[0].entry)
		}
		if l.waiting[partition] = line; len(line) > 0 {
			turns = append(turns, line[0].readyAt)
		}
	}
	l.count, l.wake = l.count-len(ready), nil
	if len(turns) > 0 {
		l.wake = time.After(min(max(slices.Min(turns).Sub(now).Std(), delayTick), time.Second))
	}
	return ready
}
