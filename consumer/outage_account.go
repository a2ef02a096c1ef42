package consumer

import (
	"context"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// account records the outages that this process knows of: its own failed notices, and the gaps in the heartbeats.
func (w *OutageWatch) account(ctx context.Context) (ledger.Pulse, error) {
	if err := w.accounting.Acquire(ctx, 1); err != nil {
		return ledger.Pulse{}, err
	}
	defer w.accounting.Release(1)
	pulse, err := ledger.Of(w.config.Store).Pulse(ctx)
	if err == nil {
		err = w.noteFailures(ctx)
	}
	if err == nil && !w.started {
		err = w.noteRestart(ctx, pulse)
		w.started = err == nil
	}
	if err != nil {
		return pulse, err
	}
	patience := lostBeat
	if w.failing.Load() {
		patience = lateBeat + domain.DurationOf(beatEvery)
	}
	if pulse.Process != 0 && pulse.Now.Sub(pulse.Process) > patience {
		if err := w.note(ctx, "no process reached both the queue and the database", pulse.Process, pulse.Now); err != nil {
			return pulse, err
		}
	}
	if pulse.API == 0 || pulse.Now.Sub(pulse.API) <= patience {
		return pulse, nil
	}
	end := pulse.Now
	if !w.servesAPI.Load() {
		// The API may have been stopped for good, which must not keep orders open for ever.
		if end = min(end, pulse.API.Add(w.grace())); pulse.Now.Sub(end) > lostBeat {
			return pulse, nil
		}
	}
	return pulse, w.note(ctx, "no process served the API", pulse.API, end)
}

// noteRestart counts even the shortest gap before this process, unless another shows that it has been running.
func (w *OutageWatch) noteRestart(ctx context.Context, first ledger.Pulse) error {
	last := first.Process
	if w.servesAPI.Load() && first.API != 0 {
		last = first.API
	}
	if last == 0 || first.Now.Sub(last) > lostBeat {
		return nil // the rule for a running process covers it
	}
	// Waiting costs a second, which is wasted if no order can be affected.
	if atRisk, err := ledger.Of(w.config.Store).AnyOrderAtRisk(ctx, first.Now); err != nil || !atRisk {
		return err
	}
	for began := time.Now(); time.Since(began) < lateBeat.Std(); {
		if err := sleep(ctx, beatPoll); err != nil {
			return err
		}
		pulse, err := ledger.Of(w.config.Store).Pulse(ctx)
		if err != nil || pulse.API != first.API || last != first.API && pulse.Process != first.Process {
			return err
		}
	}
	return w.note(ctx, "no process ran", last, first.Now.Add(lateBeat))
}

// noteFailures maps the times of the failed notices from this process's clock to the database's.
func (w *OutageWatch) noteFailures(ctx context.Context) error {
	w.failuresMu.Lock()
	first, last := w.firstFailure, w.lastFailure
	w.firstFailure, w.lastFailure = time.Time{}, time.Time{}
	w.failuresMu.Unlock()
	if first.IsZero() {
		return nil
	}
	// Measuring before the clock is read errs towards a later end, which covers more orders.
	sinceFirst, sinceLast := domain.DurationOf(time.Since(first)), domain.DurationOf(time.Since(last))
	pulse, err := ledger.Of(w.config.Store).Pulse(ctx)
	if err == nil {
		err = w.note(ctx, "a payment notice failed", pulse.Now.Add(-sinceFirst), pulse.Now.Add(-sinceLast))
	}
	if err != nil {
		w.addFailures(first, last)
	}
	return err
}

func (w *OutageWatch) addFailures(first, last time.Time) {
	w.failuresMu.Lock()
	defer w.failuresMu.Unlock()
	if w.firstFailure.IsZero() || first.Before(w.firstFailure) {
		w.firstFailure = first
	}
	if last.After(w.lastFailure) {
		w.lastFailure = last
	}
}

func (w *OutageWatch) note(ctx context.Context, cause string, start, end domain.Time) error {
	affected, err := ledger.Of(w.config.Store).NoteOutage(ctx, start, end, w.grace())
	if affected && time.Since(w.logged) > time.Minute {
		w.logged = time.Now()
		w.config.Logger.WarnContext(ctx, "there was an outage; the orders that were payable stay open until the providers have sent their notices again",
			"cause", cause, "since", start.String(), "at-most", w.config.Grace)
	}
	return err
}

func (w *OutageWatch) grace() domain.Duration { return domain.DurationOf(w.config.Grace) }
