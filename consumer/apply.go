package consumer

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/retry"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

func (c *Consumer) consume(ctx context.Context, lane broker.Lane) error {
	return c.config.Log.Consume(ctx, lane, c.config.Group, func(ctx context.Context, reader broker.Reader) error {
		if err := c.retry(ctx, "log check", c.checkLog); err != nil {
			return unlessEnded(ctx, err)
		}
		entries := make(chan entry, c.config.MaxBatch)
		stages, running := errgroup.WithContext(ctx)
		fetched := entries
		if lane == broker.OrderLane && c.config.IntakeDelay > 0 {
			fetched = make(chan entry, c.config.MaxBatch)
			stages.Go(func() error { return c.delay(running, fetched, entries) })
		}
		stages.Go(func() error { return c.intake(running, lane, reader, fetched) })
		ahead := c.newOvertaker(lane)
		if ahead != nil {
			stages.Go(func() error { return ahead.run(running) })
		}
		stages.Go(func() error { return c.applyEntries(running, lane, reader, entries, ahead) })
		return unlessEnded(ctx, stages.Wait())
	})
}

func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() == nil || errors.Is(err, broker.ErrFatal) {
		return err
	}
	return nil
}

// applyEntries commits an offset only after the transaction that applied or parked its record.
func (c *Consumer) applyEntries(ctx context.Context, lane broker.Lane, reader broker.Reader, entries <-chan entry, ahead *overtaker) error {
	for {
		commands, records := gather(ctx, entries, c.batchSize(lane))
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := c.pace(ctx, lane, len(commands)); err != nil {
			return err
		}
		if err := c.applyAll(ctx, work{lane: lane, entries: commands, reached: broker.OffsetsAfter(records)}); err != nil {
			return err
		}
		if err := reader.Commit(context.WithoutCancel(ctx), records); err != nil {
			return err
		}
		ahead.note(records)
	}
}

// gather waits for one entry, and takes those behind it without waiting for more.
func gather(ctx context.Context, entries <-chan entry, limit int) (commands []entry, records []broker.Record) {
	expected := min(len(entries)+1, limit)
	commands, records = make([]entry, 0, expected), make([]broker.Record, 0, expected)
	for len(records) == 0 || len(entries) > 0 && len(records) < limit {
		select {
		case next := <-entries:
			if records = append(records, next.record); next.command != nil {
				commands = append(commands, next)
			}
		case <-ctx.Done():
			return nil, nil
		}
	}
	return commands, records
}

// work is commands of one lane, from the log or from parked messages.
type work struct {
	lane    broker.Lane
	entries []entry
	// reached is stored as the lane's positions, in the transaction that finishes the last command.
	reached broker.Offsets
	// resumed is true if the commands have been waiting as parked messages.
	resumed bool
	// ordersDecided is true if a payment's order will not come if it does not exist yet.
	ordersDecided bool
}

// first is the work of the leading count commands.
func (w work) first(count int) work {
	if count < len(w.entries) {
		w.entries, w.reached = w.entries[:count], nil
	}
	return w
}

// applyAll takes as many transactions as the commands need. After one that finishes
// no command the next gets half as many, down to the first alone. That lets a large
// expiry through, and finds a command that fails on its own, which is then parked.
// Commands that waited for a lock already, and still must, end it with sqldb.ErrLocked.
func (c *Consumer) applyAll(ctx context.Context, w work) (err error) {
	for window := len(w.entries); len(w.entries) > 0 || w.reached != nil; {
		if !w.resumed {
			if w.entries, err = c.parkBlocked(ctx, w); err != nil {
				return err
			}
		}
		part := w.first(window)
		finished, err := c.apply(ctx, part)
		if err == nil && finished == len(w.entries) {
			return nil
		}
		rest := w.entries[finished:]
		if err != nil {
			if rest, err = c.isolate(ctx, w, part, err); err != nil {
				return err
			}
		}
		if len(rest) == len(w.entries) {
			window = max(1, len(part.entries)/2)
		} else {
			window = 2 * len(part.entries)
		}
		w.entries = rest
	}
	return nil
}

// isolate deals with a failure of the leading part of w that comes of its commands or their rows. It returns the entries that it has not parked.
func (c *Consumer) isolate(ctx context.Context, w, failed work, cause error) (rest []entry, err error) {
	poisoned, locked := errors.Is(cause, sqldb.ErrPoison), errors.Is(cause, sqldb.ErrLocked)
	if bad, is := errors.AsType[*domain.BadRowError](cause); is && poisoned {
		// Every command of an activity needs its row, so there is no point in trying each.
		var messages []*ledger.Parked
		for _, next := range w.entries {
			if engine.IsActivityRow(bad, next.command.Activity()) {
				messages = append(messages, next.parkedFor(w.lane, cause))
			} else {
				rest = append(rest, next)
			}
		}
		if len(messages) > 0 {
			return rest, c.park(ctx, messages)
		}
	}
	switch {
	case locked && !w.resumed:
		return w.entries[len(failed.entries):], c.block(ctx, failed)
	case (poisoned || locked && w.ordersDecided) && len(failed.entries) > 1:
		return w.entries, nil
	case locked && w.ordersDecided:
		return w.entries[1:], c.park(ctx, []*ledger.Parked{waitingForLock(w.lane, w.entries[0])})
	case poisoned:
		return w.entries[1:], c.park(ctx, []*ledger.Parked{w.entries[0].parkedFor(w.lane, cause)})
	}
	return nil, cause
}

// slowFailure is how long a batch must have taken for its size to be what may have failed it.
const slowFailure = 5 * time.Second

func (c *Consumer) apply(ctx context.Context, w work) (finished int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	intake, firstTry := c.intakeOf(w), time.Now()
	err = c.retry(ctx, "batch", func(ctx context.Context) error {
		if err := c.requireLog(ctx); err != nil {
			return err
		}
		// A transaction under way is let finish; the store bounds its time.
		began := time.Now()
		taken, err := c.ledger.ApplyIntake(context.WithoutCancel(ctx), intake)
		if err == nil {
			finished = len(taken.Results)
			c.afterCommit(ctx, w, Batch{Lane: w.lane, Requests: intake.Requests[:finished], Changes: taken.Changes, Began: began, Took: time.Since(began)}, taken.Parked)
			return nil
		}
		if errors.Is(err, sqldb.ErrLocked) && !w.resumed && mayBeAnotherBatch(err, time.Since(firstTry)) {
			intake.ProbeLocks = true
			return err
		}
		if len(w.entries) > 0 && (errors.Is(err, sqldb.ErrPoison) || errors.Is(err, sqldb.ErrLocked)) {
			return retry.Stop(err)
		}
		// The database that answers next may be a replica or a backup.
		c.logChecked.Store(false)
		if len(w.entries) > 1 && time.Since(began) > slowFailure {
			c.config.Logger.WarnContext(ctx, "a slow batch failed, and will be tried in halves", "what", "batch", "commands", len(w.entries), "error", err)
			return nil
		}
		return err
	})
	return finished, err
}

func (c *Consumer) intakeOf(w work) ledger.Intake {
	intake := ledger.Intake{
		Lane: w.lane, Reached: w.reached, ProbeLocks: w.resumed,
		Requests: make([]engine.Request, len(w.entries)), Records: make([]broker.Record, len(w.entries)),
	}
	for i, next := range w.entries {
		if intake.Records[i] = next.record; w.resumed {
			intake.Resumes = append(intake.Resumes, next.message)
		}
		intake.Requests[i] = engine.Request{
			Command: next.command, QueuedAt: next.record.Time, HeldFor: domain.DurationOf(c.config.IntakeDelay), MayWait: !w.ordersDecided,
		}
	}
	return intake
}

func (c *Consumer) afterCommit(ctx context.Context, w work, batch Batch, parked []*ledger.Parked) {
	if len(batch.Requests) == len(w.entries) {
		c.progress.raise(w.lane, w.reached)
	}
	c.reportParked(ctx, parked)
	if len(w.entries) > 0 {
		c.wakeRelays()
		c.observe(ctx, batch, w.entries)
	}
}
