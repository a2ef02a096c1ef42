package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// ErrWrongQueue means that a database and a log do not belong together. It wraps broker.ErrFatal.
var ErrWrongQueue = fmt.Errorf("%w: the database and the queue do not belong together", broker.ErrFatal)

// Pairing is a database and the log that it is about to be used with.
type Pairing struct {
	Store *store.Store
	Log   broker.Log
	// Group is the consumers' group. Empty is DefaultGroup.
	Group string
	// Move lets the database leave the log that it is bound to, and whatever still waits there.
	Move bool

	// running is true if a consumer asks, whose process beats the database's pulse.
	running bool
}

// Bind makes the database and the log each other's, or fails with ErrWrongQueue. It changes nothing if they already are,
// or if the log is not broker.Named. It is safe to run twice at once. A Consumer calls it by itself: see CheckLog.
func (p Pairing) Bind(ctx context.Context) error {
	_, err := p.bind(ctx)
	return err
}

// CheckName is the part of Bind that asks no server but the database, and so can run before the log is created.
func (p Pairing) CheckName(ctx context.Context) error {
	named, is := p.Log.(broker.Named)
	if !is {
		return nil
	}
	was, err := ledger.Of(p.Store).Binding(ctx)
	if err == nil {
		_, err = p.formerQueue(ctx, was, named.Name())
	}
	return err
}

func (p Pairing) bind(ctx context.Context) (ledger.Binding, error) {
	for {
		was, next, err := p.examine(ctx)
		if err == nil && next.leavesLocal {
			err = p.unlessRebound(ctx, was, p.checkLocalUnused(ctx))
		}
		if err == nil {
			err = p.take(ctx, was, next)
		}
		if done := next.Binding == was; done && err == nil || err != nil && !errors.Is(err, ledger.ErrRebound) {
			return was, err
		}
	}
}

// bindingStep is the next change on the way to a bound pair. It changes nothing once they are bound.
type bindingStep struct {
	ledger.Binding
	// positions replaces those of the lanes that it has.
	positions ledger.Positions
	// claims has the log store its owner first.
	claims bool
	// leavesLocal is allowed only if the log in the database is not in use.
	leavesLocal bool
}

func (p Pairing) take(ctx context.Context, was ledger.Binding, next bindingStep) error {
	if owned, is := p.Log.(broker.Owned); is && next.claims {
		if err := owned.SetOwner(ctx, next.Owner()); err != nil {
			return err
		}
	}
	if next.Binding == was {
		return nil
	}
	return ledger.Of(p.Store).Rebind(ctx, was, next.Binding, next.positions)
}

// examine changes nothing.
func (p Pairing) examine(ctx context.Context) (was ledger.Binding, next bindingStep, err error) {
	if was, err = ledger.Of(p.Store).Binding(ctx); err != nil {
		return was, next, err
	}
	named, is := p.Log.(broker.Named)
	if !is {
		return was, bindingStep{Binding: was}, nil
	}
	next, err = p.nextStep(ctx, was, named.Name())
	return was, next, p.unlessRebound(ctx, was, err)
}

// unlessRebound withdraws a refusal that may rest on what another process, with the same settings, has done meanwhile.
func (p Pairing) unlessRebound(ctx context.Context, was ledger.Binding, refusal error) error {
	if !errors.Is(refusal, ErrWrongQueue) {
		return refusal
	}
	now, err := ledger.Of(p.Store).Binding(ctx)
	switch {
	case err != nil:
		return err
	case now != was:
		return ledger.ErrRebound
	}
	return refusal
}

func (p Pairing) nextStep(ctx context.Context, was ledger.Binding, name string) (bindingStep, error) {
	former, err := p.formerQueue(ctx, was, name)
	if err != nil {
		return bindingStep{}, err
	}
	var owner broker.Owner
	if owned, is := p.Log.(broker.Owned); is {
		if owner, err = owned.Owner(ctx); err != nil {
			return bindingStep{}, err
		}
	} else if was.Queue == name {
		return bindingStep{Binding: was}, nil
	}
	switch foreign := owner.Database != "" && owner.Database != was.Database; {
	case foreign && was.Queue == "" && former == name, !foreign && owner.Epoch > was.Epoch:
		return p.rejoin(ctx, name, owner)
	case foreign:
		return bindingStep{}, errTaken(name)
	case was.Queue == name:
		return p.confirm(ctx, was, owner)
	case former == name, p.Move:
		return p.enter(ctx, was, name)
	}
	return p.leaveLocal(ctx, was, name, owner)
}

// formerQueue returns the name of the log that the database has been used with. A new database counts as the local log's.
// It fails if that is a server's log other than name, unless the database may move.
func (p Pairing) formerQueue(ctx context.Context, was ledger.Binding, name string) (string, error) {
	former := was.Queue
	if former == "" {
		pinned, err := ledger.Of(p.Store).FormerQueues(ctx)
		if err != nil || slices.Contains(pinned, name) {
			return name, err
		}
		former = append(pinned, broker.LocalName)[0]
	}
	if former != name && former != broker.LocalName && !p.Move {
		return former, errOtherQueue(former, name)
	}
	return former, nil
}

// confirm is for a log that has the name that the database knows, and no other database.
func (p Pairing) confirm(ctx context.Context, was ledger.Binding, owner broker.Owner) (bindingStep, error) {
	next := bindingStep{Binding: was, claims: owner != was.Owner()}
	if next.Claimed = true; !next.claims || !was.Claimed {
		return next, nil
	}
	if owner.Database == "" {
		// A server may expire the offsets that hold the owner, and an operator may take them for litter.
		if same, err := p.holdsPositions(ctx); err != nil || same {
			return next, err
		}
	}
	if p.Move {
		return p.enter(ctx, was, was.Queue)
	}
	return bindingStep{}, errForgotten(was.Queue)
}

// holdsPositions reports whether the log has records, among them all that the database has read.
func (p Pairing) holdsPositions(ctx context.Context) (bool, error) {
	tracker, is := p.Log.(broker.Tracker)
	if !is {
		return false, nil
	}
	stored, err := ledger.Of(p.Store).Positions(ctx)
	if stored == nil {
		return false, err
	}
	empty := true
	for _, lane := range commandLanes {
		ends, err := tracker.Ends(ctx, lane)
		if err != nil || !ends.Reaches(stored[lane]) {
			return false, err
		}
		empty = empty && ends.AtStart()
	}
	return !empty, nil
}

// enter takes the group's word for what the database has read. The log is claimed in the step after it.
func (p Pairing) enter(ctx context.Context, was ledger.Binding, name string) (bindingStep, error) {
	marks, err := p.marks(ctx)
	next := bindingStep{Binding: ledger.Binding{Database: was.Database, Queue: name, Epoch: was.Epoch + 1}, positions: ledger.Positions{}}
	for _, lane := range commandLanes {
		next.positions[lane] = marks[lane].Resume
	}
	return next, err
}

// rejoin is for a database that was restored from before it was bound to its log, and has lost all commits since.
func (p Pairing) rejoin(ctx context.Context, name string, owner broker.Owner) (bindingStep, error) {
	members, err := p.members(ctx)
	if err == nil && members > 0 {
		err = errOlderCopy(name)
	}
	return bindingStep{
		Binding:   ledger.Binding{Database: owner.Database, Epoch: owner.Epoch, Queue: name, Claimed: true, PositionsUnknown: true},
		positions: ledger.Positions{broker.OrderLane: nil, broker.ControlLane: nil},
	}, err
}

// leaveLocal refuses a log that has no owner only because its consumers are of a release before bindings.
func (p Pairing) leaveLocal(ctx context.Context, was ledger.Binding, name string, owner broker.Owner) (bindingStep, error) {
	next, err := p.enter(ctx, was, name)
	if next.leavesLocal = true; err != nil || owner.Database != "" {
		return next, err
	}
	members, err := p.members(ctx)
	unread := next.positions[broker.OrderLane].AtStart() && next.positions[broker.ControlLane].AtStart()
	if err == nil && (members > 0 || !unread) {
		err = errTaken(name)
	}
	return next, err
}

// members counts the consumers that are reading the log. It is 0 if the log is no broker.Archive, or the one who asks may be among them.
func (p Pairing) members(ctx context.Context) (most int, err error) {
	archive, is := p.Log.(broker.Archive)
	if !is || p.running {
		return 0, nil
	}
	for _, lane := range commandLanes {
		members, err := archive.Members(ctx, lane, p.group())
		if err != nil {
			return 0, err
		}
		most = max(most, members)
	}
	return most, nil
}

func (p Pairing) group() string {
	return cmp.Or(p.Group, DefaultGroup)
}

// marks is empty if the log is no broker.Tracker.
func (p Pairing) marks(ctx context.Context) (marks map[broker.Lane]broker.Marks, err error) {
	marks = map[broker.Lane]broker.Marks{}
	if tracker, is := p.Log.(broker.Tracker); is {
		for _, lane := range commandLanes {
			if marks[lane], err = tracker.Marks(ctx, lane, p.group()); err != nil {
				return nil, err
			}
		}
	}
	return marks, nil
}
