package status

import (
	"context"
	"errors"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// HaltCause is why the consumers decide and expire nothing, though every server answers.
type HaltCause string

// The causes of a halt.
const (
	LostCommits HaltCause = "lost_commits"
	LostRecords HaltCause = "lost_records"
	WrongQueue  HaltCause = "wrong_queue"
)

// HaltCauses lists every cause.
func HaltCauses() []HaltCause { return []HaltCause{LostCommits, LostRecords, WrongQueue} }

var halts = map[HaltCause]struct {
	err     error
	summary string
}{
	LostCommits: {ledger.ErrLostCommits, "the database has lost commits: run pintuan recover"},
	LostRecords: {consumer.ErrLostRecords, "the queue has lost records: run pintuan recover --skip-lost"},
	WrongQueue:  {consumer.ErrWrongQueue, "the database and the queue do not belong together"},
}

// Summary is a few fixed words, which anyone may be shown.
func (c HaltCause) Summary() string { return halts[c].summary }

// Halt is a disagreement between the database and the queue that needs an operator.
type Halt struct {
	Cause HaltCause `json:"cause"`
	// Detail says what was found, and what to do. It names no address.
	Detail string `json:"detail"`
}

// ReadHalt returns nil if the database and the log agree. Its error is that of a server.
func ReadHalt(ctx context.Context, db *store.Store, log broker.Log) (*Halt, error) {
	err := consumer.Pairing{Store: db, Log: log}.Check(ctx)
	for cause, halt := range halts {
		if errors.Is(err, halt.err) {
			return &Halt{cause, err.Error()}, nil
		}
	}
	return nil, err
}
