package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// ErrClosed is wrapped by the error of an Append after Close.
var ErrClosed = errors.New("the log is closed")

// errSplit is added to the error of a combined write that was too large. Each call then tries again in smaller parts.
var errSplit = errors.New("append again, in smaller writes")

// Gatherer implements group commit for a back end's Append. Calls that arrive during a write are combined
// into the next write. It adds no delay of its own, so a single caller waits for one round trip.
type Gatherer struct {
	write func(context.Context, []Record) error
	// maxBytes shrinks when a write turns out to be too large.
	maxBytes atomic.Int64
	ctx      context.Context //nolint:containedctx // a shared write outlives any one caller
	abort    context.CancelFunc
	// arrived wakes the writer goroutine. That runs from the first Append until Close,
	// because a new goroutine for each write would have to grow its stack each time.
	arrived chan struct{}

	mu      sync.Mutex
	waiting []*pendingAppend
	started bool
	closed  bool
	writer  sync.WaitGroup
}

type pendingAppend struct {
	records []Record
	done    chan error
}

// NewGatherer returns a Gatherer that calls write, one call at a time, with at most maxBytes of records or with a
// single larger record. write must have its own timeout. It may return ErrNotQueued only if none of the records can
// have reached the log. After ErrTooLarge, it is given smaller writes.
func NewGatherer(maxBytes int, write func(context.Context, []Record) error) *Gatherer {
	ctx, abort := context.WithCancel(context.Background())
	g := &Gatherer{write: write, ctx: ctx, abort: abort, arrived: make(chan struct{}, 1)}
	g.maxBytes.Store(int64(maxBytes))
	return g
}

// Append has the contract of Appender.Append, for one partition.
func (g *Gatherer) Append(ctx context.Context, records []Record) error {
	maybeWritten := false
	for written := 0; written < len(records); {
		count := countThatFit(records[written:], int(g.maxBytes.Load()))
		switch err := g.appendPart(ctx, records[written:written+count]); {
		case err == nil:
			written, maybeWritten = written+count, true
		case errors.Is(err, errSplit):
			maybeWritten = maybeWritten || !errors.Is(err, ErrNotQueued)
		case maybeWritten:
			return MaybeQueued(err)
		default:
			return err
		}
	}
	return nil
}

// MaybeQueued removes ErrNotQueued from an error, and keeps ErrTooLarge. Use it
// when one part of an Append has failed and other parts may have been written.
func MaybeQueued(err error) error {
	if errors.Is(err, ErrNotQueued) {
		return writtenInPartError{err}
	}
	return err
}

// writtenInPartError has no Unwrap, so that it hides its cause's ErrNotQueued.
type writtenInPartError struct{ cause error }

func (e writtenInPartError) Error() string { return "written in part: " + e.cause.Error() }

func (e writtenInPartError) Is(target error) bool {
	return target == ErrTooLarge && errors.Is(e.cause, target)
}

// Close fails the calls that have not returned, and waits for the write under way to stop.
func (g *Gatherer) Close() {
	g.mu.Lock()
	g.closed = true
	for _, call := range g.waiting {
		call.done <- NotQueued(ErrClosed)
	}
	g.waiting = nil
	g.mu.Unlock()
	g.abort()
	g.writer.Wait()
}

func (g *Gatherer) appendPart(ctx context.Context, records []Record) error {
	if err := ctx.Err(); err != nil {
		return NotQueued(err)
	}
	call := &pendingAppend{records: records, done: make(chan error, 1)}
	if !g.enqueue(call) {
		return NotQueued(ErrClosed)
	}
	select {
	case err := <-call.done:
		return err
	case <-ctx.Done():
		if g.withdraw(call) {
			return NotQueued(ctx.Err())
		}
		return ctx.Err()
	}
}

func (g *Gatherer) enqueue(call *pendingAppend) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return false
	}
	g.waiting = append(g.waiting, call)
	if !g.started {
		g.started = true
		g.writer.Go(g.keepWriting)
	}
	select {
	case g.arrived <- struct{}{}:
	default:
	}
	return true
}

func (g *Gatherer) withdraw(call *pendingAppend) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	at := slices.Index(g.waiting, call)
	if at >= 0 {
		g.waiting = slices.Delete(g.waiting, at, at+1)
	}
	return at >= 0
}

func (g *Gatherer) keepWriting() {
	for {
		select {
		case <-g.arrived:
			g.writeAll()
		case <-g.ctx.Done():
			return
		}
	}
}

func (g *Gatherer) writeAll() {
	for calls := g.take(); len(calls) > 0; calls = g.take() {
		records := make([]Record, 0, len(calls))
		for _, call := range calls {
			records = append(records, call.records...)
		}
		err := g.write(g.ctx, records)
		if errors.Is(err, ErrTooLarge) && len(records) > 1 {
			// The log's limit is below this size, so halving the size never goes below half of the limit.
			g.maxBytes.Store(min(g.maxBytes.Load(), int64(sizeOf(records)/2)))
			err = errors.Join(errSplit, err)
		}
		for _, call := range calls {
			call.done <- err
		}
	}
}

// take removes from the queue, and returns, the calls that fit in the next write.
func (g *Gatherer) take() []*pendingAppend {
	g.mu.Lock()
	defer g.mu.Unlock()
	count, bytes := 0, 0
	for _, call := range g.waiting {
		bytes += sizeOf(call.records)
		if count > 0 && int64(bytes) > g.maxBytes.Load() {
			break
		}
		count++
	}
	calls := slices.Clone(g.waiting[:count])
	g.waiting = slices.Delete(g.waiting, 0, count)
	return calls
}

// countThatFit returns how many of the first records fit in maxBytes. It is at least 1.
func countThatFit(records []Record, maxBytes int) int {
	for i, record := range records {
		if maxBytes -= record.size(); maxBytes < 0 {
			return max(i, 1)
		}
	}
	return len(records)
}

func sizeOf(records []Record) (bytes int) {
	for _, record := range records {
		bytes += record.size()
	}
	return bytes
}

// size estimates a record's size in a write, including a back end's framing.
func (r Record) size() int { return len(r.Key) + len(r.Value) + len(r.TraceParent) + 32 }

// NotQueued returns an error that wraps both ErrNotQueued and cause.
func NotQueued(cause error) error { return fmt.Errorf("%w: %w", ErrNotQueued, cause) }

// CheckSizes returns an error that wraps ErrTooLarge and ErrNotQueued if any record is over MaxRecordBytes.
func CheckSizes(records []Record) error {
	for _, record := range records {
		if len(record.Value) > MaxRecordBytes {
			return NotQueued(fmt.Errorf("%w: a record of %d bytes is over the limit of %d", ErrTooLarge, len(record.Value), MaxRecordBytes))
		}
	}
	return nil
}
