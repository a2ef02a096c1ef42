package door

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/domain"
)

const (
	flushAfter   = time.Second
	flushTimeout = 5 * time.Second
)

type countKey struct {
	activity domain.ActivityID
	reason   domain.Reason
}

// counts is the requests that a door has turned away. They are stored a second later, in one write.
type counts struct {
	source Source

	mu       sync.Mutex
	unstored map[countKey]int64
	totals   map[domain.Reason]int64
	// timer is nil unless a flush is due.
	timer *time.Timer
}

func newCounts(source Source) *counts {
	return &counts{source: source, unstored: map[countKey]int64{}, totals: map[domain.Reason]int64{}}
}

// add needs mu to be held.
func (c *counts) add(activity domain.ActivityID, reason domain.Reason) {
	c.unstored[countKey{activity, reason}]++
	c.totals[reason]++
	if c.timer == nil {
		c.timer = time.AfterFunc(flushAfter, func() {
			ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
			defer cancel()
			_ = c.flush(ctx) // the door's own looks report a database that fails
		})
	}
}

// flush does not try again, since a write that failed may have been stored. The stored counts can therefore fall short, but never count twice.
func (c *counts) flush(ctx context.Context) error {
	c.mu.Lock()
	var all []domain.TurnedAway
	for key, requests := range c.unstored {
		all = append(all, domain.TurnedAway{ActivityID: key.activity, Reason: key.reason, Requests: requests})
	}
	if clear(c.unstored); c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
	c.mu.Unlock()
	for some := range slices.Chunk(all, domain.MaxDoorQuery) {
		if _, err := c.source.Door(ctx, domain.DoorQuery{TurnedAway: some}); err != nil {
			return err
		}
	}
	return nil
}

func (c *counts) totalsByReason() map[domain.Reason]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.totals)
}
