package consumer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

const (
	unblockPoll = 500 * time.Millisecond
	// adoptPoll is how soon a consumer finds the commands that another has parked.
	adoptPoll = 3 * time.Second
	// longestBatchLock outlasts any transaction of Pintuan's own, even that of a frozen process.
	longestBatchLock = 11 * time.Second
)

// mayBeAnotherBatch reports whether the lock that a batch has waited for may be another batch's. Parking would then only add to the load.
func mayBeAnotherBatch(locked error, waited time.Duration) bool {
	row, isNamed := errors.AsType[*domain.BadRowError](locked)
	return waited < longestBatchLock && (!isNamed || engine.IsSharedRow(row))
}

// blockade is the activities of one lane whose commands wait for a row that stays locked, as by an
// operator's open transaction. Their commands are parked in order, so that the rest of the lane goes on.
type blockade struct {
	// turn guards blocked. It is also held while the last of an activity's parked commands are worked off, so that the lane adds none meanwhile.
	turn    *semaphore.Weighted
	blocked blockages
}

// blockages names partitions as well as activities. An activity's commands may be in several consumers' partitions,
// and if each consumer parked behind what the others have parked, they would keep one another blocked for good.
type blockages map[ledger.Blockage]bool

func blockageOf(e entry) ledger.Blockage {
	return ledger.Blockage{ActivityID: e.command.Activity(), Partition: e.record.Position.Partition}
}

func (b blockages) activities() (sorted []domain.ActivityID) {
	for blockage := range b {
		sorted = append(sorted, blockage.ActivityID)
	}
	slices.Sort(sorted)
	return slices.Compact(sorted)
}

func newBlockade() *blockade {
	return &blockade{turn: semaphore.NewWeighted(1), blocked: blockages{}}
}

// inTurn calls use with what is blocked.
func (b *blockade) inTurn(ctx context.Context, use func(blocked blockages) error) error {
	if err := b.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer b.turn.Release(1)
	return use(b.blocked)
}

// block takes every activity of a batch that has waited in vain. Those that are not at fault are unblocked at the next poll.
func (c *Consumer) block(ctx context.Context, failed work) error {
	return c.blockades[failed.lane].inTurn(ctx, func(blocked blockages) error {
		for _, next := range failed.entries {
			blocked[blockageOf(next)] = true
		}
		_, err := c.parkEach(ctx, failed, blocked)
		return err
	})
}

// parkBlocked parks the commands of blocked activities, and returns the others.
func (c *Consumer) parkBlocked(ctx context.Context, w work) (free []entry, err error) {
	err = c.blockades[w.lane].inTurn(ctx, func(blocked blockages) error {
		free, err = c.parkEach(ctx, w, blocked)
		return err
	})
	return free, err
}

func (c *Consumer) parkEach(ctx context.Context, w work, blocked blockages) (free []entry, err error) {
	if len(blocked) == 0 {
		return w.entries, nil
	}
	var messages []*ledger.Parked
	for _, next := range w.entries {
		if blocked[blockageOf(next)] {
			messages = append(messages, waitingForLock(w.lane, next))
		} else {
			free = append(free, next)
		}
	}
	return free, c.park(ctx, messages)
}

func waitingForLock(lane broker.Lane, blocked entry) *ledger.Parked {
	message := blocked.parkedFor(lane, sqldb.ErrLocked)
	message.WaitsFor = ledger.WaitForLock
	return message
}

// unblock tries the commands of each blocked activity again, whichever consumer has parked them.
func (c *Consumer) unblock(ctx context.Context, lane broker.Lane) error {
	var adopted time.Time
	return every(ctx, unblockPoll, func(ctx context.Context) (err error) {
		var stored []ledger.Blockage
		var activities []domain.ActivityID
		if time.Since(adopted) >= adoptPoll {
			if stored, err = c.ledger.Blockages(ctx, lane); err != nil {
				return err
			}
			adopted = time.Now()
		}
		// This consumer's own may have no messages left, if another has worked them off.
		err = c.blockades[lane].inTurn(ctx, func(blocked blockages) error {
			for _, blockage := range stored {
				blocked[blockage] = true
			}
			activities = blocked.activities()
			return nil
		})
		if err != nil || len(activities) == 0 {
			return err
		}
		// Several consumers at once would apply the same commands, and wait for each other's locks.
		return c.ledger.DB.Exclusively(ctx, "unblock "+string(lane), func(ctx context.Context) error { return c.workOff(ctx, lane, activities) })
	})
}

// workOff gives the activities a batch each in turn, so that one with a long backlog holds up no other.
func (c *Consumer) workOff(ctx context.Context, lane broker.Lane, activities []domain.ActivityID) error {
	for ; len(activities) > 0; activities = activities[1:] {
		full, err := c.resumeBlocked(ctx, lane, activities[0])
		if err == nil && full {
			activities = append(activities, activities[0])
		} else if err == nil {
			err = c.finishBlocked(ctx, lane, activities[0])
		}
		if err != nil && !errors.Is(err, sqldb.ErrLocked) {
			return err
		}
	}
	return nil
}

// finishBlocked stops the lane for the last of the activity's commands, and unblocks it.
func (c *Consumer) finishBlocked(ctx context.Context, lane broker.Lane, activity domain.ActivityID) error {
	return c.blockades[lane].inTurn(ctx, func(blocked blockages) (err error) {
		for full := true; full; {
			if full, err = c.resumeBlocked(ctx, lane, activity); err != nil {
				return err
			}
		}
		maps.DeleteFunc(blocked, func(b ledger.Blockage, _ bool) bool { return b.ActivityID == activity })
		return nil
	})
}

// resumeBlocked applies one batch of an activity's parked commands, and reports whether it was a full one.
func (c *Consumer) resumeBlocked(ctx context.Context, lane broker.Lane, activity domain.ActivityID) (full bool, err error) {
	limit := c.batchSize(lane)
	messages, err := c.ledger.BlockedMessages(ctx, lane, activity, limit)
	if err != nil || len(messages) == 0 {
		return false, err
	}
	if err := c.pace(ctx, lane, len(messages)); err != nil {
		return false, err
	}
	err = c.resume(ctx, work{lane: lane}, messages)
	if first := messages[0]; errors.Is(err, sqldb.ErrLocked) && first.Problem != err.Error() {
		c.config.Logger.WarnContext(ctx, "an activity's commands wait for a lock; see pintuan messages", "activity", activity, "lane", lane, "problem", err)
		return false, cmp.Or(c.ledger.ExplainWait(ctx, first.ID, err.Error()), err)
	}
	return len(messages) == limit, err
}
