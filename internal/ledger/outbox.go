package ledger

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/oklog/ulid/v2"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/pack"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// destination is where an outbox row is bound. Each is relayed on its own, so that one being down holds up no other.
type destination string

const (
	toEvents destination = "events"
	toTimer  destination = "timer"
)

// outboxRow holds a pack of events, or a JSON array of deadlines. It is deleted once delivered.
type outboxRow struct {
	destination destination
	id          string
	writtenAt   domain.Time
	payload     []byte
}

var outboxTable = sqldb.Table[outboxRow]{Name: "outbox", Columns: []sqldb.Column[outboxRow]{
	sqldb.Text("destination", func(r *outboxRow) *destination { return &r.destination }),
	sqldb.Text("outbox_id", func(r *outboxRow) *string { return &r.id }),
	sqldb.Int("written_at", func(r *outboxRow) *domain.Time { return &r.writtenAt }),
	sqldb.Bytes("payload", func(r *outboxRow) *[]byte { return &r.payload }),
}}

// events decodes a row that is bound for the event lane.
func (r *outboxRow) events() ([]broker.Record, *domain.BadRowError) {
	records, _, err := pack.Unpack(r.payload)
	if err != nil {
		return nil, &domain.BadRowError{Table: outboxTable.Name, ID: r.id, Fault: domain.RowDamaged, Detail: err.Error()}
	}
	return records, nil
}

// packers saves growing a megabyte buffer for every batch.
var packers = sync.Pool{New: func() any { return new(pack.Packer) }}

// outboxRowsOf gives the events their ids, and packs them and the deadlines.
func outboxRowsOf(now domain.Time, events []domain.Event, deadlines []domain.Deadline) ([]*outboxRow, error) {
	batch, err := newBatchID(now)
	if err != nil {
		return nil, err
	}
	var rows []*outboxRow
	add := func(to destination, payload []byte) {
		rows = append(rows, &outboxRow{to, fmt.Sprintf("%s-%04d", batch, len(rows)), now, payload})
	}
	if err := packEvents(events, batch.String(), func(packed []byte) { add(toEvents, packed) }); err != nil {
		return nil, err
	}
	if len(deadlines) > 0 {
		payload, err := json.Marshal(broker.WakeupsFor(deadlines))
		if err != nil {
			return nil, err
		}
		add(toTimer, payload)
	}
	return rows, nil
}

func packEvents(events []domain.Event, batch string, emit func(packed []byte)) error {
	packed, _ := packers.Get().(*pack.Packer)
	var encoded bytes.Buffer
	for i := range events {
		event := &events[i]
		event.ID = batch + "-" + strconv.Itoa(i)
		encoded.Reset()
		if err := broker.WriteEvent(&encoded, event); err != nil {
			return fmt.Errorf("%w: encode a %s event: %w", sqldb.ErrPoison, event.Type, err)
		}
		packed.Add([]byte(event.ActivityID), encoded.Bytes())
		if packed.Full() || i == len(events)-1 {
			emit(packed.Take())
		}
	}
	packers.Put(packed)
	return nil
}

// batchCounter starts at a random number, and goes up by one for each batch of this process.
var batchCounter = &ulid.LockedMonotonicReader{MonotonicReader: ulid.Monotonic(rand.Reader, 1)}

// newBatchID sorts by time, and within a millisecond in the order of the calls.
func newBatchID(now domain.Time) (ulid.ULID, error) {
	// The library starts its count anew whenever the time differs from the last, so it always gets the same.
	id, err := ulid.New(1, batchCounter)
	if err == nil {
		err = id.SetTime(uint64(now))
	}
	return id, err
}
