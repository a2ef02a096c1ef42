// Package broker defines what Pintuan needs of a message system: a durable,
// partitioned Log and a best-effort Timer. It also holds the wire format.
// Each back end is a subpackage, and passes the suites in brokertest.
package broker

import (
	"context"
	"errors"

	"github.com/pintuan-go/pintuan/domain"
)

// Lane is one of a log's independent streams.
type Lane string

// The lanes. New orders have a lane of their own, so that a flood of them never delays a payment.
const (
	OrderLane   Lane = "order"
	ControlLane Lane = "control"
	EventLane   Lane = "event"
)

// MaxRecordBytes bounds a record's value. It is below Kafka's default limit of 1 MiB.
const MaxRecordBytes = 900 << 10

// Record is one entry of a lane.
type Record struct {
	// Key picks the partition. Pintuan writes the activity's id, but other producers may write anything.
	Key   []byte
	Value []byte
	// TraceParent is the value of the header TraceHeader. A log without headers drops it. See Traced and Trace.
	TraceParent []byte
	// Time is when the record was appended. The log sets it.
	Time domain.Time
	// Position is the record's place in its lane. The log sets it.
	Position Position
}

// Position identifies a record within its lane. Offsets increase within a partition, and may have gaps.
type Position struct {
	Partition int
	Offset    int64
}

var (
	// ErrNotQueued means that none of an Append's records reached the log.
	ErrNotQueued = errors.New("not queued")
	// ErrTooLarge means that the log refuses one of an Append's records even on its own, so a retry will
	// not help. The call's other records may have been written, unless the error is also ErrNotQueued.
	ErrTooLarge = errors.New("too large for the log")
	// ErrFatal marks a failure that retrying cannot fix, such as an offset
	// that retention has deleted. The caller should stop and report it.
	ErrFatal = errors.New("needs an operator")
)

// Appender is the writing half of a Log.
type Appender interface {
	// Append returns nil once every record is durable. It is safe for concurrent use, and concurrent calls share round trips.
	// Records with the same key keep their order within a call, and come after those of every call that has already returned nil.
	//
	// After an error that is not ErrNotQueued, any of the records may be in the
	// log, or reach it later. Append may keep the records' bytes: never reuse them.
	Append(ctx context.Context, lane Lane, records []Record) error
}

// DefaultNamespace is the default prefix of a back end's topics, queues and keys.
const DefaultNamespace = "group-buying"

// ConsumerGroup is the default name of the group of readers that decides commands.
const ConsumerGroup = "consumers"

// Backlog describes the records of a lane that a group has not committed. A commit may take a moment to show.
type Backlog struct {
	Records int64
	// Age is how long the oldest of them has waited, on the log's own clock.
	Age domain.Duration
	// Appended counts every record ever appended to the lane, including those committed or deleted. Its
	// growth gives the arrival rate, and the growth of Appended − Records gives the processing rate.
	Appended int64
}

// Gauge is the part of a Log that measures its backlog.
type Gauge interface {
	// Backlog takes a few round trips. The caller need not be a member of the group.
	Backlog(ctx context.Context, lane Lane, group string) (Backlog, error)
}

// Log is a durable, partitioned, at-least-once log.
type Log interface {
	Appender
	Gauge

	// Consume joins the named group of readers, whose members divide the lane's partitions among them. A new group starts at
	// the oldest record. If the first records of a command lane have been deleted, a back end may return ErrFatal instead.
	//
	// Consume calls work with a Reader of this member's partitions. At a rebalance it cancels work's context, waits for work to
	// return, and calls it again. Reading then resumes after the last commit. For a moment, two members may read the same partition.
	//
	// Consume returns nil once ctx has ended, work has returned, all commits are stored and the member has left the group. Otherwise
	// it returns the error that stopped it, which may be work's. Unless that is ErrFatal, the caller should call Consume again.
	Consume(ctx context.Context, lane Lane, group string, work func(context.Context, Reader) error) error
}

// Reader reads the partitions of a lane that are assigned to one
// member. One goroutine may call Fetch while another calls Commit.
type Reader interface {
	// Fetch waits for a record, then returns the available records, up to limit, without waiting for more.
	// Each partition's records come in order, and no partition starves another. The caller owns the records.
	Fetch(ctx context.Context, limit int) ([]Record, error)

	// Commit marks records as done. Pass each partition's records in the order that Fetch
	// returned them, with none left out. Commit may return before the commit is stored: if it is
	// lost, the records are only delivered again. It still works after work's context has ended.
	Commit(ctx context.Context, records []Record) error
}
