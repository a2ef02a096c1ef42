package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
)

// replayer decides the gap again. It stores no positions, so a repeat starts over, and passes over what is decided.
type replayer struct {
	*run
	// now bounds the estimated moments, which are on the log's clock.
	now domain.Time
	// expiries are those still to come, the earliest first.
	expiries []expiry
	// restoreAt has the times at which orders that an earlier expiry has set aside were announced as closed.
	restoreAt map[domain.Time]bool
	// graces has the PayGrace of each activity that has had an expiry.
	graces map[domain.ActivityID]domain.Duration
}

func (r *run) replay(ctx context.Context) (err error) {
	p := &replayer{run: r, restoreAt: map[domain.Time]bool{}, graces: map[domain.ActivityID]domain.Duration{}}
	p.expiries = slices.SortedFunc(maps.Keys(r.announced.expiries), func(a, b expiry) int { return cmp.Compare(a.at, b.at) })
	if p.now, err = r.Store.Now(ctx); err != nil {
		return err
	}
	if err := ledger.Of(r.Store).SetLoans(ctx, r.loans); err != nil {
		return err
	}
	var commands schedule
	defer commands.close()
	if err := commands.add(r.parkedCommands(ctx)); err != nil {
		return err
	}
	for _, part := range r.gap.partitions {
		if err := errors.Join(commands.add(r.overtakers(ctx, part)), commands.add(r.inTurn(ctx, part))); err != nil {
			return err
		}
	}
	for {
		batch, err := commands.take(consumer.DefaultMaxBatch)
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			return p.advance(ctx, moment{at: domain.LatestTime})
		}
		if err := p.advance(ctx, batch[0].when); err != nil {
			return err
		}
		if err := p.decide(ctx, batch); err != nil {
			return err
		}
	}
}

// advance does what comes before a moment and is no command.
func (p *replayer) advance(ctx context.Context, next moment) error {
	if err := p.expireUntil(ctx, next); err != nil || len(p.loans) == 0 || next.at <= p.loansEnd {
		return err
	}
	p.loans = nil
	err := ledger.Of(p.Store).SetLoans(ctx, nil)
	if errors.Is(err, ledger.ErrLoanTaken) {
		return fmt.Errorf("%w, because some were not given back as announced; run `pintuan recover` again to see how many to add", err)
	}
	return err
}

func (p *replayer) expireUntil(ctx context.Context, next moment) error {
	for ; len(p.expiries) > 0 && (moment{p.expiries[0].at, expiryTurn}).compare(next) < 0; p.expiries = p.expiries[1:] {
		if err := p.expire(ctx, p.expiries[0]); err != nil {
			return err
		}
	}
	return nil
}

// expire goes no further than the deadlines that were enforced, since a consumer may have been well behind the clock.
func (p *replayer) expire(ctx context.Context, due expiry) error {
	_, expiredBefore := p.graces[due.activity]
	if !expiredBefore {
		activity, err := p.Store.Activity(ctx, due.activity)
		if p.graces[due.activity] = 0; err == nil {
			p.graces[due.activity] = activity.PayGrace
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	// The backup may have rows that are set aside, too.
	if p.restoreAt[due.at] || !expiredBefore {
		if err := ledger.Of(p.Store).RestoreActivity(ctx, due.activity); err != nil {
			return err
		}
	}
	expire := domain.Expire{ActivityID: due.activity, AsOf: min(due.at, p.announced.expiries[due].Add(p.graces[due.activity]))}
	lane, record, err := broker.EncodeCommand(expire)
	if err != nil {
		return nil //nolint:nilerr // The event's key is no activity's id, so the event is not Pintuan's.
	}
	return p.apply(ctx, lane, due.at, []engine.Request{{Command: expire}}, []broker.Record{record})
}

// awaits keeps an order open unless it had been announced as closed by then. So
// it stays open through a hold or an outage that the restored database knows nothing of.
func (p *replayer) awaits(id domain.OrderID, at domain.Time) bool {
	closedAt := p.announced.orders[id].closedAt
	if closedAt > at {
		p.restoreAt[closedAt] = true
	}
	return closedAt == 0 || closedAt > at
}

func (p *replayer) decide(ctx context.Context, batch []*entry) error {
	lane, at := batch[0].lane, min(batch[0].when.at, p.now)
	var requests []engine.Request
	var records []broker.Record
	var undecodable []*ledger.Parked
	for _, next := range batch {
		if next.command == nil {
			undecodable = append(undecodable, ledger.ParkedFor(lane, next.record, next.problem))
			continue
		}
		// No request is too old now that was not then. A payment that was announced has done its waiting.
		request := engine.Request{Command: next.command, QueuedAt: next.record.Time, HeldFor: max(0, at.Sub(next.record.Time)), MayWait: next.estimated}
		requests, records = append(requests, request), append(records, next.record)
	}
	if err := errors.Join(p.park(ctx, undecodable...), p.apply(ctx, lane, at, requests, records)); err != nil {
		return err
	}
	if p.report.Replayed += len(requests); p.Progress != nil {
		p.Progress(len(requests))
	}
	return nil
}

// apply goes on in halves after a transaction that fails on a command, or finishes none.
func (p *replayer) apply(ctx context.Context, lane broker.Lane, at domain.Time, requests []engine.Request, records []broker.Record) error {
	replay := &ledger.Replay{At: at, Announce: p.announced.isNews, Awaits: func(id domain.OrderID) bool { return p.awaits(id, at) }}
	for len(requests) > 0 {
		taken, err := ledger.Of(p.Store).ApplyIntake(ctx, ledger.Intake{Lane: lane, Requests: requests, Records: records, Replay: replay})
		poisoned := errors.Is(err, sqldb.ErrPoison)
		switch {
		case poisoned && len(requests) == 1:
			return p.park(ctx, ledger.ParkedFor(lane, records[0], err))
		case err != nil && !poisoned:
			return err
		}
		finished := 0
		if !poisoned {
			finished, p.report.Parked = len(taken.Results), p.report.Parked+len(taken.Parked)
		}
		if finished == 0 && len(requests) > 1 {
			finished = len(requests) / 2
			if err := p.apply(ctx, lane, at, requests[:finished], records[:finished]); err != nil {
				return err
			}
		}
		requests, records = requests[finished:], records[finished:]
	}
	return nil
}

func (p *replayer) park(ctx context.Context, messages ...*ledger.Parked) error {
	if len(messages) == 0 {
		return nil
	}
	fresh, err := ledger.Of(p.Store).Park(ctx, messages, consumer.DefaultRetries)
	p.report.Parked += len(fresh)
	return err
}
