package engine

import "github.com/pintuan-go/pintuan/domain"

// Request is a valid command, and how it came.
type Request struct {
	Command domain.Command
	// QueuedAt is zero for a command that did not come through the log.
	QueuedAt domain.Time
	// HeldFor is how long the request was made to wait on purpose, which does not make it too old.
	HeldFor domain.Duration
	// MayWait is true if a payment's order may still be in the log. If there is no such order yet, the payment is domain.Deferred.
	MayWait bool
	// Discard is an operator's decision to give up on a parked command that has an id. The command still gets
	// an outcome, which a replay then finds: a payment is recorded and refunded, a request for an order is
	// rejected, and anything else is refused. A command that has been decided meanwhile keeps its outcome.
	Discard bool
}

// step is a request and its rule.
type step struct {
	Request
	rule rule
}

func newStep(request Request) step {
	rule := ruleOf(request.Command)
	if once, hasID := rule.(onceRule); hasID && request.Discard {
		rule = discard{request.Command, once}
	}
	return step{request, rule}
}

// Batch decides a run of commands against one locked reading of the stored data. The results
// are those of deciding the commands one by one at State.Now. A Batch is used once.
type Batch struct {
	State State
	// Replaying is true if the commands were decided before, in commits that are lost.
	Replaying bool

	// steps is the commands that the next Decide takes. later is those that Split has left for later parts.
	steps, later []step
	partSize     int
	// queuedAt, heldFor and mayWait are those of the request being decided. queuedAt is never after State.Now.
	queuedAt domain.Time
	heldFor  domain.Duration
	mayWait  bool
	agenda   *agenda
	offers   map[domain.ActivityID]offers
	changes  Changes
}

// NewBatch takes requests in the order of the log. It stops before the first whose route differs. No order is
// then placed and paid in one batch, so all the rows that it needs can be loaded before anything is decided.
func NewBatch(requests []Request) *Batch {
	steps := make([]step, 0, len(requests))
	for _, request := range requests {
		if domain.RouteOf(request.Command) != domain.RouteOf(requests[0].Command) {
			break
		}
		steps = append(steps, newStep(request))
	}
	return &Batch{
		State: newState(len(steps)), steps: steps, offers: map[domain.ActivityID]offers{},
		changes: Changes{Results: make([]domain.Result, 0, len(steps)), Events: make([]domain.Event, 0, len(steps))},
	}
}

// Decide loads the rows that the commands need, and applies the commands in order. Write the changes in the
// transaction that load reads in. To keep its work bounded it may stop early: Changes.Results covers the
// commands that are finished. Pass the rest to another batch. A batch of one command always makes progress.
//
// It panics with a *domain.BadRowError if a command other than Expire needs a row that is missing or damaged.
func (b *Batch) Decide(load Loader) (*Changes, error) {
	if err := b.prefetch(load); err != nil {
		return nil, err
	}
	b.changes.Now = b.State.Now
	for i := range b.steps {
		result := b.decide(&b.steps[i])
		if result == unfinished {
			b.expireAhead(b.steps[i+1:])
			b.later = nil
			break
		}
		b.changes.Results = append(b.changes.Results, result)
	}
	return &b.changes, nil
}

func (b *Batch) decide(next *step) domain.Result {
	if once, hasID := next.rule.(onceRule); hasID {
		if result, decided := b.State.recall(once); decided {
			if result.Verdict == domain.Conflict {
				b.reportConflict(once)
			}
			return result
		}
		failOn(b.State.badRowOfOrder(b.State.Orders[once.names().order]))
	}
	b.queuedAt, b.heldFor, b.mayWait = b.State.Now, next.HeldFor, next.MayWait
	if next.QueuedAt > 0 {
		b.queuedAt = min(next.QueuedAt, b.State.Now)
	}
	return next.rule.decide(b)
}

// Split has a batch of placements decided in parts of about size, so that one part's new orders can be written
// while the next is loaded. Call Decide for each part, and Next between them. Every part adds to the same Changes.
// Split leaves any other batch whole.
//
// Only the first part asks for locks. The others read the rows as they were before the
// batch, since State has all that it has changed. That does not work for the list of
// groups to match with, so the first part includes every request up to the last that matches.
func (b *Batch) Split(size int) {
	if len(b.steps) <= size || domain.RouteOf(b.steps[0].Command) != domain.RouteOrders {
		return
	}
	first := len(b.steps)
	for first > size && !b.steps[first-1].rule.effects().matches {
		first--
	}
	b.steps, b.later, b.partSize = b.steps[:first], b.steps[first:], size
}

// Next moves on from a part that is decided, and is false if there is no other.
func (b *Batch) Next() bool {
	size := min(b.partSize, len(b.later))
	b.steps, b.later = b.later[:size], b.later[size:]
	// The orders so far may have been written, so a change to one must list it again.
	clear(b.changes.Orders.listed)
	return size > 0
}

func (b *Batch) isFirstPart() bool { return len(b.changes.Results) == 0 }

// stopBefore leaves a command, and all behind it, to another batch.
func (b *Batch) stopBefore(index int) { b.steps, b.later = b.steps[:index], nil }
