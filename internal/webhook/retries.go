package webhook

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/pintuan-go/pintuan/domain"
)

const (
	retryFor   = domain.Day
	firstRetry = 5 * time.Second
	pollEvery  = 500 * time.Millisecond
	// lease outlasts a round. It is how long a crash delays the deliveries that were claimed.
	lease = domain.Minute
)

// retries posts the stored deliveries as they fall due. Its brake is its own,
// so that events which are always refused never slow new ones.
type retries struct {
	*Sender
	db    Deliveries
	brake *brake
}

func (r *retries) run(ctx context.Context) error {
	posting, stopPosting := outlasting(ctx)
	defer stopPosting()
	settling, stopSettling := outlasting(posting)
	defer stopSettling()
	for ctx.Err() == nil {
		if !r.brake.admits() {
			rest(ctx, pollEvery)
			continue
		}
		due, err := r.claim(ctx)
		if err != nil {
			return err
		}
		accepted, failed := r.attemptAll(posting, r.withoutDamaged(ctx, due))
		if err := r.db.Settle(settling, accepted, failed, r.rescheduleAloud); err != nil {
			return err
		}
		if err := r.parkUnreached(ctx); err != nil {
			return err
		}
	}
	return nil
}

// claim waits until some deliveries are due.
func (r *retries) claim(ctx context.Context) ([]*Delivery, error) {
	for ; ctx.Err() == nil; rest(ctx, pollEvery) {
		if due, err := r.db.Claim(ctx, concurrency, lease); err != nil || len(due) > 0 {
			return due, err
		}
	}
	return nil, ctx.Err()
}

// withoutDamaged logs and leaves out the deliveries that their claim has parked.
func (r *retries) withoutDamaged(ctx context.Context, claimed []*Delivery) (whole []*Delivery) {
	for _, delivery := range claimed {
		if delivery.ParkedAt == 0 {
			whole = append(whole, delivery)
		} else {
			r.config.Logger.ErrorContext(ctx, "parked a webhook delivery whose row is damaged", "problem", delivery.Problem)
		}
	}
	return whole
}

// parkUnreached gives up on the deliveries that braked rounds have not come to in a day.
func (r *retries) parkUnreached(ctx context.Context) error {
	for r.brake.engaged() {
		parked, err := r.db.ParkOverdue(ctx, retryFor)
		if err != nil || parked == 0 {
			return err
		}
		r.warn(ctx, "parking events, since the webhook has been down for a day; see pintuan webhooks list", "events", strconv.Itoa(parked))
	}
	return nil
}

func (r *retries) attemptAll(ctx context.Context, due []*Delivery) (accepted, failed []*Delivery) {
	var attempts sync.WaitGroup
	for _, delivery := range due {
		attempts.Go(func() { r.attempt(ctx, delivery, r.brake) })
	}
	attempts.Wait()
	for _, delivery := range due {
		if delivery.Problem == "" {
			accepted = append(accepted, delivery)
		} else {
			failed = append(failed, delivery)
		}
	}
	return accepted, failed
}

func (r *retries) rescheduleAloud(delivery Delivery, now domain.Time) Delivery {
	if delivery = reschedule(delivery, now); delivery.ParkedAt != 0 {
		r.warn(context.Background(), "parking events that the webhook has refused for a day; see pintuan webhooks list", "event", delivery.EventID)
	}
	return delivery
}

// reschedule counts a failure. The last retry is at the end of retryFor.
func reschedule(delivery Delivery, now domain.Time) Delivery {
	if delivery.Attempts++; delivery.Attempts == 1 {
		delivery.FailingSince = now
	}
	if last := delivery.FailingSince.Add(retryFor); now < last {
		delivery.DueAt = min(now.Add(pauseAfter(delivery.Attempts)), last)
	} else {
		delivery.DueAt, delivery.ParkedAt = 0, now
	}
	return delivery
}

func pauseAfter(attempts int) (pause domain.Duration) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = firstRetry, 2, time.Hour
	for range attempts {
		pause = domain.DurationOf(pauses.NextBackOff())
	}
	return pause
}
