package recovery

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

var commandLanes = []broker.Lane{broker.OrderLane, broker.ControlLane}

// span is the records of one partition from one offset up to, but not including, another.
type span struct {
	lane      broker.Lane
	partition int
	from, to  int64
}

// partition is where the database, the consumers' group and the log stand in one partition of commands.
type partition struct {
	lane broker.Lane
	id   int
	// position is the database's. resume and committed are the group's: see broker.Marks.
	position, resume, committed int64
	start, end                  int64
}

// rewound reports whether the log ends before records that it once had.
func (p partition) rewound() bool { return max(p.position, p.resume, p.committed) > p.end }

// unread runs to the log's end, since a consumer that was killed had decided more than it had committed.
func (p partition) unread() span { return span{p.lane, p.id, max(p.position, p.start), p.end} }

// gap is what lies between the database and the log.
type gap struct {
	binding    ledger.Binding
	partitions []partition
}

func measureGap(ctx context.Context, db *store.Store, log broker.Archive) (*gap, error) {
	g := new(gap)
	for _, lane := range commandLanes {
		// In this order, consumers that are running can show neither a gap nor a loss.
		starts, startsErr := log.Starts(ctx, lane)
		marks, marksErr := log.Marks(ctx, lane, consumer.DefaultGroup)
		stored, storedErr := ledger.Of(db).Positions(ctx)
		ends, endsErr := log.Ends(ctx, lane)
		if err := errors.Join(startsErr, marksErr, storedErr, endsErr); err != nil {
			return nil, err
		}
		known := broker.Offsets{}
		for _, offsets := range []broker.Offsets{ends, stored[lane], marks.Committed} {
			known.Raise(offsets)
		}
		for _, id := range slices.Sorted(maps.Keys(known)) {
			g.partitions = append(g.partitions, partition{lane, id, stored[lane][id], marks.Resume[id], marks.Committed[id], starts[id], ends[id]})
		}
	}
	var err error
	g.binding, err = ledger.Of(db).Binding(ctx)
	return g, err
}

// behind reports whether the database has lost commits.
func (g *gap) behind() bool {
	return g.binding.PositionsUnknown || g.binding.RecoveringSince != 0 ||
		slices.ContainsFunc(g.partitions, func(p partition) bool { return p.position < p.committed })
}

// Loss is records of one partition that the log no longer has.
type Loss struct {
	Lane      broker.Lane `json:"lane"`
	Partition int         `json:"partition"`
	// From and To are the first offset and the one after the last. They are zero if the log cannot tell.
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

func (l Loss) String() string {
	if l.To == 0 {
		return fmt.Sprintf("records of partition %d of the %s lane", l.Partition, l.Lane)
	}
	return fmt.Sprintf("offsets %d to %d of partition %d of the %s lane", l.From, l.To-1, l.Partition, l.Lane)
}

func (g *gap) losses() (losses []Loss) {
	// A database that does not know its positions may well have all that the log has deleted, unless that is everything.
	keepsSome := slices.ContainsFunc(g.partitions, func(p partition) bool { return p.start < p.committed })
	trustsPositions := !g.binding.PositionsUnknown || !keepsSome
	for _, p := range g.partitions {
		switch {
		case p.rewound():
			losses = append(losses, Loss{p.lane, p.id, p.end, max(p.position, p.resume, p.committed)})
		case trustsPositions && p.position < min(p.start, p.committed):
			losses = append(losses, Loss{p.lane, p.id, p.position, p.start})
		case p.resume < p.start:
			losses = append(losses, Loss{p.lane, p.id, p.resume, p.start})
		}
	}
	return losses
}

// unlisted returns a Loss for each of a lane's partitions that has none yet.
func unlisted(listed []Loss, lane broker.Lane, partitions []int) (losses []Loss) {
	for _, id := range partitions {
		if !slices.ContainsFunc(listed, func(loss Loss) bool { return loss.Lane == lane && loss.Partition == id }) {
			losses = append(losses, Loss{Lane: lane, Partition: id})
		}
	}
	return losses
}

// closed returns the positions of a database that has caught up with the group.
func (g *gap) closed(ctx context.Context, log broker.Tracker) (ledger.Positions, error) {
	positions := ledger.Positions{}
	for _, lane := range commandLanes {
		marks, err := log.Marks(ctx, lane, consumer.DefaultGroup)
		if err != nil {
			return nil, err
		}
		positions[lane] = broker.Offsets{}
		positions[lane].Raise(marks.Resume)
		positions[lane].Raise(marks.Committed)
	}
	return positions, nil
}
