package store

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// coalescer serves a crowd of look-ups with one query at a time. A caller joins
// only a query that has not started, so it never sees data older than its call.
type coalescer[K comparable, V any] struct {
	query func(context.Context, []K) (map[K]*V, error)

	mu      sync.Mutex
	next    *lookUps[K, V]
	running bool
	// restUntil belongs to the goroutine that is running.
	restUntil time.Time
}

type lookUps[K comparable, V any] struct {
	keys    []K
	callers int
	found   map[K]*V
	// badRows fails the keys that need a bad row, and err all of them.
	badRows map[K]error
	err     error
	done    chan struct{}
}

// A crowd's query is followed by a rest, so that however many poll, they keep one connection busy a fraction of the time.
const (
	restPerCaller = 100 * time.Microsecond
	longestRest   = 100 * time.Millisecond
)

// get returns a copy whose slices other callers share.
func (c *coalescer[K, V]) get(ctx context.Context, key K) (*V, error) {
	joined := c.join(key)
	select {
	case <-joined.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch {
	case joined.err != nil:
		return nil, joined.err
	case joined.badRows[key] != nil:
		return nil, joined.badRows[key]
	case joined.found[key] == nil:
		return nil, ErrNotFound
	}
	return new(*joined.found[key]), nil
}

func (c *coalescer[K, V]) join(key K) *lookUps[K, V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		c.next = &lookUps[K, V]{found: map[K]*V{}, badRows: map[K]error{}, done: make(chan struct{})}
	}
	if _, asked := c.next.found[key]; !asked {
		c.next.found[key], c.next.keys = nil, append(c.next.keys, key)
	}
	c.next.callers++
	if !c.running {
		c.running = true
		go c.run()
	}
	return c.next
}

func (c *coalescer[K, V]) run() {
	for c.wanted() {
		time.Sleep(time.Until(c.restUntil))
		taken := c.take()
		ctx, cancel := context.WithTimeout(context.Background(), sqldb.Timeout)
		taken.err = sqldb.IsolateBadRows(taken.keys, func(keys []K) error {
			found, err := c.query(ctx, keys)
			maps.Copy(taken.found, found)
			return err
		}, func(key K, err error) { taken.badRows[key] = err })
		cancel()
		c.restUntil = time.Now().Add(min(time.Duration(taken.callers-1)*restPerCaller, longestRest))
		close(taken.done)
	}
}

// wanted reports whether any look-ups have gathered. If not, the goroutine must end.
func (c *coalescer[K, V]) wanted() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = c.next != nil
	return c.running
}

func (c *coalescer[K, V]) take() *lookUps[K, V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.next
	c.next = nil
	return taken
}
