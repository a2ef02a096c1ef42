package consumer

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// The pause between looks at a lane's progress grows, since the wait is either one batch or a long backlog.
const (
	firstProgressPause   = 2 * time.Millisecond
	longestProgressPause = 100 * time.Millisecond
)

// progress is how far each lane is known to be decided or parked, by all consumers together.
type progress struct {
	mu     sync.Mutex
	passed ledger.Positions
}

func (p *progress) raise(lane broker.Lane, offsets broker.Offsets) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.passed[lane].Raise(offsets)
}

func (p *progress) reaches(lane broker.Lane, ends broker.Offsets) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.passed[lane].Reaches(ends)
}

// ends is empty for a log that cannot tell them, and so is passed at once.
func (c *Consumer) ends(ctx context.Context, lane broker.Lane) (broker.Offsets, error) {
	if tracker, is := c.config.Log.(broker.Tracker); is {
		return tracker.Ends(ctx, lane)
	}
	return nil, nil
}

// hasPassed reports whether every record of the lane below ends is decided or parked.
// The stored positions tell that first. Only the log's marks pass offsets that hold no record.
func (c *Consumer) hasPassed(ctx context.Context, lane broker.Lane, ends broker.Offsets, askLog bool) (bool, error) {
	if c.progress.reaches(lane, ends) {
		return true, nil
	}
	stored, err := c.ledger.Positions(ctx)
	if err != nil {
		return false, err
	}
	c.progress.raise(lane, stored[lane])
	if tracker, is := c.config.Log.(broker.Tracker); is && askLog && !c.progress.reaches(lane, ends) {
		marks, err := tracker.Marks(ctx, lane, c.config.Group)
		if err == nil {
			// Marks that are ahead because commits were lost must not count.
			stored, err = c.ledger.Positions(ctx)
			err = cmp.Or(err, ledger.CheckPositions(lane, stored[lane], marks.Committed))
		}
		if err != nil {
			return false, err
		}
		c.progress.raise(lane, marks.Resume)
	}
	return c.progress.reaches(lane, ends), nil
}

// awaitPayments returns once every command that is in the control lane now has been decided or parked, in whichever partition.
// It holds up no lane, and waits only for records that are there already, so two such waits cannot block each other.
func (c *Consumer) awaitPayments(ctx context.Context) error {
	var ends broker.Offsets
	err := c.retry(ctx, "expiry", func(ctx context.Context) (err error) {
		ends, err = c.ends(ctx, broker.ControlLane)
		return err
	})
	for pause, passed := firstProgressPause, false; err == nil; pause = min(pause*3/2, longestProgressPause) {
		err = c.retry(ctx, "expiry", func(ctx context.Context) (err error) {
			passed, err = c.hasPassed(ctx, broker.ControlLane, ends, pause == longestProgressPause)
			return err
		})
		if err != nil || passed {
			break
		}
		err = sleep(ctx, pause)
	}
	return err
}
