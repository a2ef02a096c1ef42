// Package status takes one cheap reading of a whole deployment, for whatever watches it.
package status

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// Timeout is how long Read waits for a server.
const Timeout = 2 * time.Second

// Part is a server that can be down, under the name of its flag.
type Part string

// The parts.
const (
	DatabasePart Part = "database"
	QueuePart    Part = "queue"
)

// Reading is the same from every process of a deployment. A part that did not answer is nil, and named in Unavailable.
type Reading struct {
	Database    *ledger.Status `json:"database,omitzero"`
	Queue       *Lanes         `json:"queue,omitzero"`
	Unavailable []Part         `json:"unavailable,omitempty"`
	// Halt is set while nothing is decided or expired, until an operator has acted.
	Halt *Halt `json:"halt,omitzero"`
}

// Lanes is the two lanes of commands.
type Lanes struct {
	Order   LaneReading `json:"order"`
	Control LaneReading `json:"control"`
}

// LaneReading is a broker.Backlog of the consumers' group.
type LaneReading struct {
	// Appended counts the records that the lane has ever taken.
	Appended int64 `json:"appended"`
	// Backlog counts those that are not yet decided, and AgeMs is how long the oldest has waited.
	Backlog int64 `json:"backlog"`
	AgeMs   int64 `json:"ageMs"`
}

// Decided counts the records that the consumers have finished.
func (l LaneReading) Decided() int64 { return l.Appended - l.Backlog }

var errNotConnected = errors.New("not connected")

// Read asks the database and the log at once, and returns within Timeout. Either may be nil.
// The reading is good also with an error, which says why a part is unavailable, and may name a server.
func Read(ctx context.Context, db *store.Store, log broker.Gauge) (reading Reading, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	database := begin(ctx, func() (ledger.Status, error) { return readDatabase(ctx, db) })
	queue := begin(ctx, func() (Lanes, error) { return readLanes(ctx, log) })
	halt := begin(ctx, func() (*Halt, error) { return readHalt(ctx, db, log) })
	var databaseErr, queueErr error
	reading.Database, databaseErr = database()
	reading.Queue, queueErr = queue()
	err = errors.Join(reading.note(DatabasePart, databaseErr), reading.note(QueuePart, queueErr))
	if found, haltErr := halt(); haltErr == nil {
		reading.Halt = *found
	} else if err == nil {
		err = fmt.Errorf("compare the database with the queue: %w", haltErr)
	}
	return reading, err
}

func (r *Reading) note(part Part, err error) error {
	if err == nil {
		return nil
	}
	r.Unavailable = append(r.Unavailable, part)
	return fmt.Errorf("the %s: %w", part, err)
}

// begin starts ask. Its result waits for the answer until ctx ends, even if ask ignores that.
func begin[T any](ctx context.Context, ask func() (T, error)) func() (*T, error) {
	var (
		answer T
		err    error
		done   = make(chan struct{})
	)
	go func() {
		defer close(done)
		answer, err = ask()
	}()
	return func() (*T, error) {
		select {
		case <-done:
		case <-ctx.Done():
		}
		select {
		case <-done: // an answer wins, also when the other part has used up the time
			if err != nil {
				return nil, err
			}
			return &answer, nil
		default:
			return nil, ctx.Err()
		}
	}
}

func readDatabase(ctx context.Context, db *store.Store) (ledger.Status, error) {
	if db == nil {
		return ledger.Status{}, errNotConnected
	}
	return ledger.Of(db).Status(ctx)
}

func readHalt(ctx context.Context, db *store.Store, gauge broker.Gauge) (*Halt, error) {
	if log, is := gauge.(broker.Log); is && db != nil {
		return ReadHalt(ctx, db, log)
	}
	return nil, nil
}

func readLanes(ctx context.Context, log broker.Gauge) (lanes Lanes, err error) {
	if log == nil {
		return lanes, errNotConnected
	}
	var asking errgroup.Group
	for lane, into := range map[broker.Lane]*LaneReading{broker.OrderLane: &lanes.Order, broker.ControlLane: &lanes.Control} {
		asking.Go(func() error {
			backlog, err := log.Backlog(ctx, lane, broker.ConsumerGroup)
			*into = LaneReading{Appended: backlog.Appended, Backlog: backlog.Records, AgeMs: int64(backlog.Age)}
			return err
		})
	}
	err = asking.Wait()
	return lanes, err
}
