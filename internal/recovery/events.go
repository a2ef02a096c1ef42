package recovery

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

func (r *run) readEvents(ctx context.Context) error {
	ends, err := r.findWindow(ctx)
	if err != nil {
		return err
	}
	firsts, err := r.Log.Seek(ctx, broker.EventLane, r.since.Add(-clockMargin))
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(ends)) {
		r.events = append(r.events, span{broker.EventLane, id, firsts[id], ends[id]})
	}
	r.announced = newAnnounced()
	return r.eachEvents(ctx, func(events []domain.Event) error {
		for i := range events {
			r.announced.add(&events[i])
		}
		return nil
	})
}

// findWindow sets since, and returns where the events of the lost decisions end.
func (r *run) findWindow(ctx context.Context) (broker.Offsets, error) {
	ends, err := r.Log.Ends(ctx, broker.EventLane)
	if err != nil {
		return nil, err
	}
	if r.since = r.gap.binding.RecoveringSince; r.since != 0 {
		first, err := ledger.Of(r.Store).EventPositions(ctx)
		for id := range ends {
			ends[id] = min(ends[id], first[id])
		}
		return ends, err
	}
	earliest, err := ledger.Of(r.Store).LatestOrderTime(ctx)
	if err == nil && !r.gap.binding.PositionsUnknown {
		earliest, err = r.firstQueued(ctx, earliest)
	}
	r.since = max(1, earliest.Add(-clockMargin))
	return ends, err
}

// firstQueued returns the earliest of a time and those at which the gap's records were queued.
func (r *run) firstQueued(ctx context.Context, earliest domain.Time) (domain.Time, error) {
	for _, p := range r.gap.partitions {
		for records, err := range r.scan(ctx, p.unread()) {
			if err != nil {
				return 0, err
			}
			earliest = min(earliest, records[0].Time)
			break
		}
	}
	return earliest, nil
}

// eachEvents passes over what is no event of Pintuan's.
func (r *run) eachEvents(ctx context.Context, visit func([]domain.Event) error) error {
	for _, part := range r.events {
		for records, err := range r.scan(ctx, part) {
			events := make([]domain.Event, 0, len(records))
			for _, record := range records {
				if event, err := broker.DecodeEvent(record); err == nil && event.Time >= r.since {
					events = append(events, event)
				}
			}
			if err := errors.Join(err, visit(events)); err != nil {
				return err
			}
		}
	}
	return nil
}

// restoreRejections keeps a rejected order rejected. Decided again, it might take
// stock that has been put back all at once, and so take it from an order that is paid.
func (r *run) restoreRejections(ctx context.Context) error {
	if !r.announced.anyRejected {
		return nil
	}
	return r.eachEvents(ctx, func(events []domain.Event) error {
		var rejected []*domain.Order
		for _, event := range events {
			// A cancel that overtook its order makes the row itself.
			if event.Type == domain.EventOrderRejected && event.Order.Reason != domain.Cancelled {
				rejected = append(rejected, event.Order)
			}
		}
		if len(rejected) == 0 {
			return nil
		}
		return ledger.Of(r.Store).RestoreRejections(ctx, rejected)
	})
}
