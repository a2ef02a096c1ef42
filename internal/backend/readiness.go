package backend

import (
	"context"
	"errors"
	"fmt"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tablelog"
)

// publishPatience outlasts the replacement of a partition's leader.
const publishPatience = 15 * domain.Second

// unreadyError is a failed check whose cause /readyz may show to anyone.
type unreadyError struct {
	error
	cause string
}

func (e unreadyError) Unwrap() error       { return e.error }
func (e unreadyError) PublicCause() string { return e.cause }

// Readiness has a check for each part that can be down, under the name of its flag.
// The queue always has one. It passes whenever commands can be queued, so it asks the database only if the log is in it.
func (b *Backend) Readiness() map[string]func(context.Context) error {
	checks := map[string]func(context.Context) error{}
	for _, dependency := range b.dependencies {
		checks[dependency.Name] = dependency.Check
	}
	checks["database"] = inTurn(checks["database"], b.checkWritable)
	if _, local := b.Log.(*tablelog.Log); local {
		checks["queue"] = b.checkWritable
	}
	checks["queue"] = inTurn(b.checkLeaders, checks["queue"])
	checks["continuity"] = b.checkContinuity
	return checks
}

func inTurn(first, second func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := first(ctx); err != nil {
			return err
		}
		return second(ctx)
	}
}

// checkLeaders asks for a backlog, which only the partitions' leaders know. Topics may be described from a cache.
func (b *Backend) checkLeaders(ctx context.Context) error {
	_, err := b.Log.Backlog(ctx, broker.ControlLane, broker.ConsumerGroup)
	return err
}

func (b *Backend) checkWritable(ctx context.Context) error {
	err := ledger.Of(b.Store).DB.CheckWritable(ctx)
	for _, cause := range []error{sqldb.ErrReadOnly, sqldb.ErrDiskFull} {
		if errors.Is(err, cause) {
			return unreadyError{err, cause.Error()}
		}
	}
	return err
}

// CheckPublishing fails while events wait in the outbox for longer than a working relay leaves them there.
func (b *Backend) CheckPublishing(ctx context.Context) error {
	waited, err := ledger.Of(b.Store).UnpublishedFor(ctx)
	if err != nil || waited <= publishPatience {
		return err
	}
	return unreadyError{
		fmt.Errorf("an event has waited %v to be published; the event relay logs why", waited.Std()),
		"events are not being published",
	}
}
