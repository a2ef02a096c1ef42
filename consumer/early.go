package consumer

import (
	"context"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

const (
	// orderGrace is how long after its payment an order may still reach the log.
	orderGrace = 3 * domain.Second
	// The pause between rounds grows from earlyPoll while no payment is parked or decided.
	// idlePoll also finds those that another consumer has parked and left.
	earlyPoll = 50 * time.Millisecond
	idlePoll  = 500 * time.Millisecond
)

// orderFence is where the order lane ended at a time.
type orderFence struct {
	at   domain.Time
	ends broker.Offsets
}

// earlyPayments decides the payments that were ahead of their orders. One that has none is given up
// on only when the order lane has been read past all that it held orderGrace after the payment was parked.
// None is while expiry is held, since the order may have met an outage, and be sent again.
type earlyPayments struct {
	*Consumer
	// pending is the fence that the order lane has yet to pass, or nil. passedAt is the time of the last that it has.
	pending  *orderFence
	passedAt domain.Time
}

func (e *earlyPayments) run(ctx context.Context) error {
	for pause := idlePoll; ; pause = min(2*pause, idlePoll) {
		began := time.Now()
		decided, err := e.round(ctx)
		if err != nil {
			return err
		}
		if decided {
			pause = earlyPoll
		}
		// A long round leaves the database as much time again.
		if sleep(ctx, max(earlyPoll, time.Since(began))) != nil {
			return nil
		}
		select {
		case <-e.paymentDeferred:
			pause = earlyPoll / 2
		case <-time.After(pause - earlyPoll):
		case <-ctx.Done():
			return nil
		}
	}
}

// round reports whether it has decided any payment.
func (e *earlyPayments) round(ctx context.Context) (decided bool, err error) {
	if waiting, err := e.ledger.AnyEarlyPayment(ctx); err != nil || !waiting {
		return false, err
	}
	if err := e.moveFence(ctx); err != nil {
		return false, err
	}
	for {
		ready, err := e.ledger.EarlyPayments(ctx, e.passedAt.Add(-orderGrace), e.config.MaxBatch)
		if err == nil {
			err = e.resume(ctx, work{lane: broker.ControlLane, ordersDecided: true}, ready)
		}
		if decided = decided || len(ready) > 0; err != nil || len(ready) < e.config.MaxBatch {
			return decided, err
		}
	}
}

func (e *earlyPayments) moveFence(ctx context.Context) error {
	now, err := e.config.Store.Now(ctx)
	if err != nil {
		return err
	}
	if e.pending == nil {
		ends, err := e.ends(ctx, broker.OrderLane)
		if err != nil {
			return err
		}
		e.pending = &orderFence{now, ends}
	}
	passed, err := e.hasPassed(ctx, broker.OrderLane, e.pending.ends, true)
	if err != nil || !passed {
		return err
	}
	if known, err := e.config.Outages.knownUpTo(ctx, e.pending.at); err != nil || !known {
		return err
	}
	hold, err := e.ledger.ExpiryHold(ctx)
	if err == nil && !hold.Held {
		e.passedAt = e.pending.at
	}
	e.pending = nil
	return err
}
