package consumer

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// Values of OutageConfig.Grace.
const (
	// DefaultOutageGrace is enough for the providers' next try after any outage of up to 84 minutes.
	DefaultOutageGrace = 90 * time.Minute
	// NoOutageGrace lets expiry go on the moment an outage ends.
	NoOutageGrace time.Duration = -1
)

const (
	beatEvery = 500 * time.Millisecond
	// quickBeat is the API's pace around a deadline, since a consumer in another process waits for its next beat.
	quickBeat    = 40 * time.Millisecond
	probeTimeout = 3 * time.Second
	// A heartbeat is late after lateBeat. That is an outage if no other process beats
	// while this one starts, or if this one has been failing too. Otherwise it is one after lostBeat.
	lateBeat = domain.Second
	lostBeat = 5 * domain.Second
	// beatPoll is how often a heartbeat is looked for that is awaited.
	beatPoll = 10 * time.Millisecond
	// slowAppend is how long an append may hang before its sender is taken to have given up.
	slowAppend = 3 * time.Second
)

// OutageConfig sets an OutageWatch up. Store and Log are required.
type OutageConfig struct {
	Store *store.Store
	Log   broker.Log
	// Grace is the longest that an order stays open after an outage. Zero is DefaultOutageGrace.
	Grace time.Duration
	// ServesAPI is true if this process takes payment notices. Once one has, it is an outage whenever none runs.
	ServesAPI bool
	// Decides is true if the process's own consumer has this watch. Beside the API, that consumer need not wait for its heartbeat.
	Decides bool
	// Logger hears of outages. Nil is slog.Default().
	Logger *slog.Logger
}

// OutageWatch keeps an outage from closing orders that were paid in time. A notice that fails is sent
// again minutes later, so the orders that were payable during an outage stay open until then.
//
// Every process writes a heartbeat to the database while it reaches both that and the log. A gap in the
// heartbeats is an outage, whatever its cause. So is a failed notice: the watch is also a broker.Log
// that notes its own failed appends of payments. Give it to the producer in place of the log.
type OutageWatch struct {
	broker.Log
	config    OutageConfig
	servesAPI atomic.Bool
	// failing is true if the last probe failed.
	failing atomic.Bool

	failuresMu sync.Mutex
	// firstFailure and lastFailure span the failed notices that the database has not been told of. They are zero if there are none.
	firstFailure, lastFailure time.Time

	// accounting lets one goroutine at a time record outages, and guards the fields below it.
	accounting *semaphore.Weighted
	started    bool
	logged     time.Time
}

// NewOutageWatch returns a watch that does nothing until it is Run.
func NewOutageWatch(config OutageConfig) *OutageWatch {
	config.Grace, config.Logger = cmp.Or(config.Grace, DefaultOutageGrace), cmp.Or(config.Logger, slog.Default())
	w := &OutageWatch{Log: config.Log, config: config, accounting: semaphore.NewWeighted(1)}
	w.servesAPI.Store(config.ServesAPI)
	return w
}

// Start accounts for the time before this process, and may take a second. Call it before taking
// requests, so that their orders count as placed after the outage. Otherwise Run does it.
func (w *OutageWatch) Start(ctx context.Context) error {
	if w.config.Grace < 0 {
		return nil
	}
	if _, err := w.account(ctx); err != nil {
		return err
	}
	return ledger.Of(w.config.Store).Beat(ctx, w.servesAPI.Load())
}

// Run beats until ctx ends, and returns nil.
func (w *OutageWatch) Run(ctx context.Context) error {
	if w.config.Grace < 0 {
		return nil
	}
	var probed time.Time
	var probeErr error
	for {
		if time.Since(probed) >= beatEvery {
			probeErr, probed = w.probeLog(ctx), time.Now()
		}
		// A failure is the outage itself, and the next round tries again.
		pause, err := w.beat(ctx, probeErr)
		if w.failing.Store(err != nil); sleep(ctx, pause) != nil {
			return nil
		}
	}
}

// Flush records the failed notices that Run has not. Call it once the last request has been answered.
func (w *OutageWatch) Flush(ctx context.Context) error {
	if w.config.Grace < 0 {
		return nil
	}
	if err := w.accounting.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.accounting.Release(1)
	return w.noteFailures(ctx)
}

// APIStopped records that this process takes no more notices, though it may go on deciding.
func (w *OutageWatch) APIStopped() { w.servesAPI.Store(false) }

// NoticeFailed counts the time since began as an outage. Call it when a payment notice that arrived then is answered with a server's error.
func (w *OutageWatch) NoticeFailed(began time.Time) { w.addFailures(began, time.Now()) }

// Append implements broker.Appender.
func (w *OutageWatch) Append(ctx context.Context, lane broker.Lane, records []broker.Record) error {
	if lane != broker.ControlLane {
		return w.Log.Append(ctx, lane, records)
	}
	began := time.Now()
	defer time.AfterFunc(slowAppend, func() { w.NoticeFailed(began) }).Stop()
	err := w.Log.Append(ctx, lane, records)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) && !errors.Is(err, broker.ErrTooLarge) {
		w.NoticeFailed(began)
	}
	return err
}

// beat returns the pause until the next.
func (w *OutageWatch) beat(ctx context.Context, probeErr error) (time.Duration, error) {
	// Failed notices are recorded even while the log is down, in case this process does not outlast that.
	pulse, err := w.account(ctx)
	if err != nil || probeErr != nil {
		return beatEvery, cmp.Or(err, probeErr)
	}
	pause := beatEvery
	if w.servesAPI.Load() && !w.config.Decides {
		if near, err := ledger.Of(w.config.Store).DeadlineNear(ctx, pulse.Now); err == nil && near {
			pause = quickBeat
		}
	}
	if pulse.Now.Sub(w.ownBeat(pulse)).Std() < pause/2 {
		return pause, nil // another process has just written it
	}
	return pause, ledger.Of(w.config.Store).Beat(ctx, w.servesAPI.Load())
}

// ownBeat is the older of the heartbeats that this process writes.
func (w *OutageWatch) ownBeat(pulse ledger.Pulse) domain.Time {
	if w.servesAPI.Load() {
		return min(pulse.API, pulse.Process)
	}
	return pulse.Process
}

func (w *OutageWatch) probeLog(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if tracker, is := w.Log.(broker.Tracker); is {
		_, err = tracker.Ends(ctx, broker.ControlLane)
	} else {
		_, err = w.Backlog(ctx, broker.ControlLane, broker.ConsumerGroup)
	}
	return err
}

// knownUpTo reports whether every outage up to a time is in the database. An API records its failed notices before each beat.
// So unless this process is one, that takes a beat after the time, or a silence that has become an outage.
func (w *OutageWatch) knownUpTo(ctx context.Context, at domain.Time) (bool, error) {
	if w.config.Grace < 0 {
		return true, nil
	}
	pulse, err := w.account(ctx)
	return err == nil && (w.servesAPI.Load() || pulse.API >= min(at, pulse.Now) || pulse.Now.Sub(pulse.API) > lostBeat), err
}

// beforeExpiry returns once every outage up to asOf is in the database.
func (w *OutageWatch) beforeExpiry(ctx context.Context, asOf domain.Time) error {
	for {
		if known, err := w.knownUpTo(ctx, asOf); err != nil || known {
			return err
		}
		if err := sleep(ctx, beatPoll); err != nil {
			return err
		}
	}
}
