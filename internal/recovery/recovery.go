// Package recovery is `pintuan recover`. It gives a database the decisions that it has lost, as by
// a restore from a backup, and moves the consumers past records that the log has lost.
//
// The lanes of commands say what was asked. The event lane says what was decided, and when.
// Each command is decided again as of that time, so that it comes out as it was announced.
package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// clockMargin allows for the log's clock, which differs from the database's, and for transactions that were under way.
const clockMargin = domain.Minute

// Config sets a recovery up. Store and Log must be bound to each other.
type Config struct {
	Store *store.Store
	Log   broker.Archive
	// SkipLost goes on without the records that the log has lost.
	SkipLost bool
	// OutageGrace is the longest that unpaid orders stay open afterwards, for the notices that failed meanwhile.
	OutageGrace domain.Duration
	// Progress, if set, is told how many more commands have been replayed.
	Progress func(commands int)
	// Deliver gets the report before the recovery is marked as finished, so that no interruption can lose it.
	Deliver func(*Report) error
}

// Report is what a recovery has done.
type Report struct {
	// Recovered is false if there was nothing to do.
	Recovered bool `json:"recovered"`
	// Replayed counts the commands that this run has decided again, and Parked those that it could not.
	Replayed int `json:"replayed"`
	Parked   int `json:"parked"`
	// Lost lists the records that it went on without.
	Lost []Loss `json:"lost"`
	// ExpiryHeld is true if payments may be among them, so that nothing times out until an operator releases expiry.
	ExpiryHeld  bool         `json:"expiryHeld"`
	Differences []Difference `json:"differences"`
}

// ErrConsumersRunning refuses a recovery that consumers could overtake.
var ErrConsumersRunning = errors.New("stop every consumer first: processes with --role api can stay up, and a consumer that was killed counts for some seconds more")

// Run changes nothing if it fails with ErrConsumersRunning, a *LostError or a *MissingError.
// After any other failure it is safe to repeat, and no consumer decides anything until a run has finished.
func Run(ctx context.Context, config Config) error {
	g, err := measureGap(ctx, config.Store, config.Log)
	if err != nil {
		return err
	}
	r := &run{Config: config, gap: g, report: Report{Lost: g.losses()}}
	if !g.behind() && len(r.report.Lost) == 0 && !config.SkipLost {
		return config.Deliver(&r.report)
	}
	if err := r.refuseConsumers(ctx); err != nil {
		return err
	}
	if len(r.report.Lost) > 0 && !config.SkipLost {
		return &LostError{r.report.Lost}
	}
	steps := []func(context.Context) error{r.skipLost, r.finish}
	if g.behind() {
		steps = append([]func(context.Context) error{r.readEvents, r.checkNeeds, r.begin, r.restoreRejections, r.replay, r.compare}, steps...)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// run is one call of Run. Its steps fill it in, from top to bottom.
type run struct {
	Config
	gap *gap
	// since is a time before the first lost decision.
	since domain.Time
	// events is the part of the event lane that was written between then and the first attempt to recover.
	events    []span
	announced *announced
	// loans last until the replay has passed loansEnd.
	loans    []ledger.Loan
	loansEnd domain.Time
	report   Report
}

func (r *run) refuseConsumers(ctx context.Context) error {
	for _, lane := range commandLanes {
		if members, err := r.Log.Members(ctx, lane, consumer.DefaultGroup); err != nil {
			return err
		} else if members > 0 {
			return ErrConsumersRunning
		}
	}
	return nil
}

// begin keeps the consumers halted, and has a repeat compare with the same events, and not with those that this run adds.
func (r *run) begin(ctx context.Context) error {
	ends := broker.Offsets{}
	for _, part := range r.events {
		ends[part.partition] = part.to
	}
	next := r.gap.binding
	next.RecoveringSince = r.since
	return r.rebind(ctx, next, ledger.Positions{broker.EventLane: ends})
}

func (r *run) rebind(ctx context.Context, next ledger.Binding, positions ledger.Positions) error {
	err := ledger.Of(r.Store).Rebind(ctx, r.gap.binding, next, positions)
	r.gap.binding = next
	return err
}

// skipLost holds expiry before it moves a group, since a repeat would no longer see what was lost.
func (r *run) skipLost(ctx context.Context) error {
	if !r.SkipLost {
		return nil
	}
	for _, loss := range r.report.Lost {
		if err := r.holdExpiryFor(ctx, loss); err != nil {
			return err
		}
	}
	for _, lane := range commandLanes {
		moved, err := r.Log.SkipLost(ctx, lane, consumer.DefaultGroup)
		if err != nil {
			return err
		}
		for _, loss := range unlisted(r.report.Lost, lane, moved) {
			r.report.Lost = append(r.report.Lost, loss)
			if err := r.holdExpiryFor(ctx, loss); err != nil {
				return err
			}
		}
	}
	return nil
}

// holdExpiryFor holds expiry if a payment may be lost. A provider does not send again what was acknowledged, so no wait would do.
func (r *run) holdExpiryFor(ctx context.Context, loss Loss) error {
	if loss.Lane != broker.ControlLane || r.report.ExpiryHeld {
		return nil
	}
	r.report.ExpiryHeld = true
	return ledger.Of(r.Store).HoldExpiry(ctx)
}

func (r *run) finish(ctx context.Context) error {
	if r.report.Recovered = r.gap.behind() || len(r.report.Lost) > 0; !r.report.Recovered {
		return r.Deliver(&r.report)
	}
	now, err := r.Store.Now(ctx)
	if err != nil {
		return err
	}
	if _, err := ledger.Of(r.Store).NoteOutage(ctx, cmp.Or(r.since, now), now, r.OutageGrace); err != nil {
		return err
	}
	positions, err := r.gap.closed(ctx, r.Log)
	if err != nil {
		return err
	}
	if err := r.Deliver(&r.report); err != nil {
		return err
	}
	next := r.gap.binding
	next.RecoveringSince, next.PositionsUnknown = 0, false
	positions[broker.EventLane] = nil
	return r.rebind(ctx, next, positions)
}

// LostError refuses to go on without records, unless told to.
type LostError struct{ Losses []Loss }

func (e *LostError) Error() string {
	var losses []string
	for _, loss := range e.Losses {
		losses = append(losses, loss.String())
	}
	return fmt.Sprintf("the queue no longer has records that the database needs (%s); nothing was changed; "+
		"to go on without them, run `pintuan recover --skip-lost`, then have their senders send them again", strings.Join(losses, "; "))
}
