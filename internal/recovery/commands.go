package recovery

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// entry is a record of the gap that the database has not decided.
type entry struct {
	lane   broker.Lane
	record broker.Record
	// command is nil if the record cannot be decoded, and problem then says why.
	command domain.OnceCommand
	problem error
	when    moment
	// estimated is true if no event gave the moment.
	estimated bool
	// overtook is true for an order that was accepted before a record ahead of it was decided.
	overtook bool
}

func (r *run) scan(ctx context.Context, part span) iter.Seq2[[]broker.Record, error] {
	return r.Log.Scan(ctx, part.lane, part.partition, part.from, part.to)
}

// undecided yields a partition's entries in the order of the log, a few at a time.
//
// It leaves out the expires: the events say which of them closed anything, and when.
// Past the group's offset it takes only what was announced, and leaves the rest to the consumers.
func (r *run) undecided(ctx context.Context, p partition) iter.Seq2[[]*entry, error] {
	return func(yield func([]*entry, error) bool) {
		var latest moment
		for records, err := range r.scan(ctx, p.unread()) {
			var entries []*entry
			for _, record := range records {
				if next := r.entryOf(p.lane, record, latest); next != nil && (!next.estimated || record.Position.Offset < p.resume) {
					next.overtook = p.lane == broker.OrderLane && next.when.compare(latest) < 0
					entries, latest = append(entries, next), later(latest, next.when)
				}
			}
			if err == nil {
				entries, err = r.withoutDecided(ctx, entries)
			}
			if !yield(entries, err) || err != nil {
				return
			}
		}
	}
}

// inTurn yields a partition's entries but for those that overtook.
func (r *run) inTurn(ctx context.Context, p partition) iter.Seq2[[]*entry, error] {
	return func(yield func([]*entry, error) bool) {
		for entries, err := range r.undecided(ctx, p) {
			if !yield(slices.DeleteFunc(entries, func(e *entry) bool { return e.overtook }), err) {
				return
			}
		}
	}
}

// overtakers yields all at once the orders that overtook. One that passed a flood lies too far ahead for the schedule to find it in time.
func (r *run) overtakers(ctx context.Context, p partition) iter.Seq2[[]*entry, error] {
	return func(yield func([]*entry, error) bool) {
		if p.lane != broker.OrderLane {
			return
		}
		var all []*entry
		for entries, err := range r.undecided(ctx, p) {
			if err != nil {
				yield(nil, err)
				return
			}
			all = append(all, slices.DeleteFunc(entries, func(e *entry) bool { return !e.overtook })...)
		}
		yield(all, nil)
	}
}

// parkedCommands yields the commands that were parked in the backup, and that events show as
// decided since. Their records are before the gap. The consumers end their wait afterwards, as that of a repeat.
func (r *run) parkedCommands(ctx context.Context) iter.Seq2[[]*entry, error] {
	return func(yield func([]*entry, error) bool) {
		messages, err := ledger.Of(r.Store).ParkedCommands(ctx)
		var entries []*entry
		for _, message := range messages {
			if next := r.entryOf(message.Lane, message.Record, moment{}); next != nil && !next.estimated {
				entries = append(entries, next)
			}
		}
		slices.SortStableFunc(entries, func(a, b *entry) int { return a.when.compare(b.when) })
		if err == nil {
			entries, err = r.withoutDecided(ctx, entries)
		}
		yield(entries, err)
	}
}

// entryOf is nil for a record that needs no replay. latest is the moment of the records before it in its partition.
func (r *run) entryOf(lane broker.Lane, record broker.Record, latest moment) *entry {
	next := &entry{lane: lane, record: record, estimated: true, when: later(latest, moment{record.Time, controlTurn})}
	decoded, err := broker.DecodeCommand(lane, record.Value)
	if err != nil {
		next.problem = err
		return next
	}
	var hasID bool
	if next.command, hasID = decoded.(domain.OnceCommand); !hasID {
		return nil
	}
	place, isPlace := decoded.(domain.Place)
	if isPlace && r.announced.wasRejected(place.OrderID) {
		return nil
	}
	subject := domain.KeyOf(next.command).Subject
	if when, known := r.announced.momentOf(next.command, latest); known {
		next.when, next.estimated = when, false
	} else if isPlace {
		next.when.turn = ordersTurn
	} else {
		// Nothing overtakes the order or the refund that it is about.
		for _, kind := range []domain.CommandKind{domain.KindPlace, domain.KindRefund} {
			next.when = later(next.when, moment{r.announced.decided[r.announced.about(kind, subject)].at, afterExpiryTurn})
		}
	}
	return next
}

// withoutDecided drops the repeats with a few queries, where replaying them might take a transaction each.
func (r *run) withoutDecided(ctx context.Context, entries []*entry) (kept []*entry, err error) {
	var commands []domain.OnceCommand
	for _, next := range entries {
		if next.command != nil {
			commands = append(commands, next.command)
		}
	}
	answers, err := r.Store.Answers(ctx, commands)
	if _, damaged := errors.AsType[*domain.BadRowError](err); damaged {
		return entries, nil // The replay parks the command that needs the row.
	} else if err != nil {
		return nil, err
	}
	for _, next := range entries {
		var answer domain.Answer
		if next.command != nil {
			answer, answers = answers[0], answers[1:]
		}
		if !answer.Decided || answer.Verdict == domain.Conflict {
			kept = append(kept, next)
		}
	}
	return kept, nil
}
