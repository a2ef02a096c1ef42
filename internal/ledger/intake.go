package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Intake is commands from one lane of the log.
type Intake struct {
	Lane     broker.Lane
	Requests []engine.Request
	// Records has the record of each request.
	Records []broker.Record
	// Reached is stored as the lane's positions if all the requests are finished.
	Reached broker.Offsets
	// Resumes has the id of each record's message, if the records come from messages that have been waiting.
	// Each that is finished is deleted.
	Resumes []string
	// ProbeLocks makes a locked row fail the batch with a *domain.BadRowError that names it.
	// The batch then waits only for the rows that other batches lock too.
	ProbeLocks bool
	// Replay is nil unless the commands were decided before, in commits that are lost.
	Replay *Replay
}

// Replay has commands decided as they were the first time. Holds and the wait after an outage do not apply to it.
type Replay struct {
	// At takes the place of the database's clock.
	At domain.Time
	// Awaits, if set, names the orders that expiry must leave open.
	Awaits func(domain.OrderID) bool
	// Announce, if set, chooses the events to publish.
	Announce func(*domain.Event) bool
}

// Taken is what came of an Intake that has been committed.
type Taken struct {
	*engine.Changes
	// Parked lists the messages that it has parked, and that were not parked before.
	Parked []*Parked
}

// ApplyIntake is Apply for commands from the log. In the same transaction it stores the lane's positions, and parks
// a payment that must wait for its order, a payment whose id is taken, and a notice of each bad row that expiry meets.
// It fails with ErrLostCommits if the stored positions have gone back, and with ErrLocked.
func (l *Ledger) ApplyIntake(ctx context.Context, intake Intake) (taken Taken, err error) {
	err = l.transact(ctx, func(tx session) error {
		taken, err = tx.take(intake)
		return tx.markLocked(err)
	})
	if err != nil {
		l.seen.checkedAt.Store(nil)
		return Taken{}, err
	}
	if len(taken.Results) == len(intake.Requests) {
		l.seen.raise(intake.Lane, intake.Reached)
	}
	return taken, nil
}

func (s session) take(intake Intake) (taken Taken, err error) {
	stored, err := s.recentPositions()
	if err != nil {
		return taken, err
	}
	if s.replay = intake.Replay; s.replay != nil {
		s.Session = s.At(s.replay.At)
	}
	if taken.Changes, err = s.apply(intake.Requests, intake.ProbeLocks, s.advance(intake.Lane, stored[intake.Lane], intake.Reached)); err != nil {
		return taken, err
	}
	if intake.Resumes != nil {
		if err := s.endWaits(intake, taken.Changes); err != nil {
			return taken, err
		}
	}
	taken.Parked, err = s.park(intake.leftovers(taken.Changes), 0)
	return taken, err
}

// leftovers returns the messages to park after a batch.
func (in Intake) leftovers(changes *engine.Changes) (messages []*Parked) {
	for i, result := range changes.Results {
		if message := unapplied(in.Requests[i].Command, result); message != nil {
			message.Lane, message.Record = in.Lane, in.Records[i]
			messages = append(messages, message)
		}
	}
	for _, bad := range changes.BadRows {
		at := slices.IndexFunc(in.Requests, func(request engine.Request) bool {
			expire, is := request.Command.(domain.Expire)
			return is && expire.ActivityID == bad.ActivityID
		})
		messages = append(messages, ParkedFor(in.Lane, in.Records[at], bad.BadRowError))
	}
	return messages
}

// unapplied returns a message for a payment that has neither paid its order nor been refunded. Otherwise it returns nil.
func unapplied(command domain.Command, result domain.Result) *Parked {
	pay, is := command.(domain.Pay)
	switch {
	case is && result.Verdict == domain.Deferred:
		return &Parked{WaitsFor: WaitForOrder, Problem: fmt.Sprintf("order %q has not been decided yet", pay.OrderID)}
	case is && result.Verdict == domain.Conflict:
		return &Parked{Problem: fmt.Sprintf("payment %q is already recorded, with another order or amount: "+
			"if this is a payment too, send it again under an id of its own; then discard this message", pay.PaymentID)}
	}
	return nil
}

// markLocked hides the server's error, for which transact would wait again.
func (s session) markLocked(err error) error {
	if s.Dialect.IsLockTimeout(err) {
		return sqldb.ErrLocked
	}
	return err
}
