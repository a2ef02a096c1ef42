package consumer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// ErrLostRecords means that the log ends before records that the database has read. It wraps broker.ErrFatal.
var ErrLostRecords = fmt.Errorf("%w: the queue has lost records, or was created anew", broker.ErrFatal)

// endsPatience is short, so that a partition with no leader holds up no other.
const endsPatience = 500 * time.Millisecond

// CheckLog binds the database and the log to each other if they are new, and fails unless they agree:
// with ErrWrongQueue, ErrLostRecords or ledger.ErrLostCommits. Any other error is a server's.
func CheckLog(ctx context.Context, db *store.Store, log broker.Log, group string) error {
	pairing := Pairing{Store: db, Log: log, Group: group, running: true}
	binding, err := pairing.bind(ctx)
	if err != nil {
		return err
	}
	return pairing.checkPositions(ctx, binding)
}

// Check fails as CheckLog would, but changes nothing. It is for a process that only watches.
func (p Pairing) Check(ctx context.Context) error {
	for {
		binding, next, err := p.examine(ctx)
		switch {
		case errors.Is(err, ledger.ErrRebound):
			continue
		case err != nil:
			return err
		case next.positions != nil:
			// The stored positions are not this log's, and are about to be replaced.
			return checkRecovered(next.Binding)
		}
		return p.checkPositions(ctx, binding)
	}
}

func checkRecovered(binding ledger.Binding) error {
	switch {
	case binding.RecoveringSince != 0:
		return fmt.Errorf("%w: a recovery has begun, and has not finished", ledger.ErrLostCommits)
	case binding.PositionsUnknown:
		return fmt.Errorf("%w: it is from before it was bound to this queue", ledger.ErrLostCommits)
	}
	return nil
}

// checkPositions reads the marks, the positions and the ends in that order, which is the reverse of that in which they grow.
func (p Pairing) checkPositions(ctx context.Context, binding ledger.Binding) error {
	if err := checkRecovered(binding); err != nil {
		return err
	}
	marks, err := p.marks(ctx)
	if err != nil {
		return err
	}
	stored, err := p.positions(ctx)
	if err != nil {
		return err
	}
	for _, lane := range commandLanes {
		if err := ledger.CheckPositions(lane, stored[lane], marks[lane].Committed); err != nil {
			return err
		}
	}
	return p.checkEnds(ctx, stored)
}

// positions lets a watcher go by the log's marks alone, if it has any. What its process
// has seen before says nothing once a recovery has moved the positions back on purpose.
func (p Pairing) positions(ctx context.Context) (ledger.Positions, error) {
	stored, err := ledger.Of(p.Store).Positions(ctx)
	if _, vouches := p.Log.(broker.Archive); vouches && !p.running && errors.Is(err, ledger.ErrLostCommits) {
		err = nil
	}
	return stored, err
}

// checkEnds passes over a lane whose ends cannot be read at the moment. The next check asks again.
func (p Pairing) checkEnds(ctx context.Context, stored ledger.Positions) error {
	archive, is := p.Log.(broker.Archive)
	if !is {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, endsPatience)
	defer cancel()
	for _, lane := range commandLanes {
		ends, err := archive.Ends(ctx, lane)
		if err != nil {
			continue
		}
		for _, partition := range slices.Sorted(maps.Keys(stored[lane])) {
			if stored[lane][partition] > ends[partition] {
				return fmt.Errorf("%w: the database has read partition %d of the %s lane up to offset %d, but it ends at %d; "+
					"stop the consumers and run `pintuan recover --skip-lost`", ErrLostRecords, partition, lane, stored[lane][partition], ends[partition])
			}
		}
	}
	return nil
}
