package ledger

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// ParkedState is where a parked message stands.
type ParkedState string

// The states of a parked message.
const (
	// ParkedWaiting will be tried again at RetryAt, or when what it WaitsFor has come.
	ParkedWaiting ParkedState = "waiting"
	// ParkedFailed waits for an operator to replay or discard it.
	ParkedFailed    ParkedState = "failed"
	ParkedApplied   ParkedState = "applied"
	ParkedDiscarded ParkedState = "discarded"
)

// ParkedStates lists every state.
func ParkedStates() []ParkedState {
	return []ParkedState{ParkedWaiting, ParkedFailed, ParkedApplied, ParkedDiscarded}
}

// Settled reports whether nothing more will be done with a message in this state.
func (s ParkedState) Settled() bool { return s == ParkedApplied || s == ParkedDiscarded }

// Parked is a record that could not be applied, kept with its bytes so that it stops nothing and is not lost.
type Parked struct {
	// ID follows from the record, so a replay parks nothing new.
	ID     string
	State  ParkedState
	Lane   broker.Lane
	Record broker.Record
	// Problem says why the latest try failed.
	Problem string
	// Retries counts the tries that have failed since it was parked.
	Retries                      int
	ParkedAt, RetryAt, SettledAt domain.Time
	// PaysOrder is the order that expiry skips for the sake of this payment.
	PaysOrder domain.OrderID
	// PlacesOrder is the order that this message asks for. Its payments wait for it.
	PlacesOrder domain.OrderID
	// ActivityID is that of the command, if it can be decoded.
	ActivityID domain.ActivityID
	WaitsFor   Wait
	// BadRow is the row that has failed the command, if it is known. It is not stored, but Problem names it.
	BadRow *domain.BadRowError
	// Replaces is the id of the waiting message that this record has come from, if any. It is not stored either.
	Replaces string
}

// parkedSummaries is the table without the records' bytes, which may be megabytes.
var parkedSummaries = sqldb.Table[Parked]{Name: "parked_messages", Columns: []sqldb.Column[Parked]{
	sqldb.Text("message_id", func(p *Parked) *string { return &p.ID }),
	sqldb.Text("state", func(p *Parked) *ParkedState { return &p.State }).Mutable(),
	sqldb.Text("lane", func(p *Parked) *broker.Lane { return &p.Lane }),
	sqldb.Int("log_partition", func(p *Parked) *int { return &p.Record.Position.Partition }),
	sqldb.Int("log_offset", func(p *Parked) *int64 { return &p.Record.Position.Offset }),
	sqldb.Int("queued_at", func(p *Parked) *domain.Time { return &p.Record.Time }),
	sqldb.Text("problem", func(p *Parked) *string { return &p.Problem }).Mutable(),
	sqldb.Int("retries", func(p *Parked) *int { return &p.Retries }).Mutable(),
	sqldb.Int("parked_at", func(p *Parked) *domain.Time { return &p.ParkedAt }),
	sqldb.Int("retry_at", func(p *Parked) *domain.Time { return &p.RetryAt }).Optional().Mutable(),
	sqldb.Int("settled_at", func(p *Parked) *domain.Time { return &p.SettledAt }).Optional().Mutable(),
	sqldb.Text("pays_order", func(p *Parked) *domain.OrderID { return &p.PaysOrder }).Optional().Mutable(),
	sqldb.Text("places_order", func(p *Parked) *domain.OrderID { return &p.PlacesOrder }).Optional().Mutable(),
	sqldb.Text("activity_id", func(p *Parked) *domain.ActivityID { return &p.ActivityID }),
	sqldb.Text("waits_for", func(p *Parked) *Wait { return &p.WaitsFor }).Optional().Mutable(),
}}

var parkedTable = sqldb.Table[Parked]{Name: parkedSummaries.Name, Columns: append(slices.Clip(parkedSummaries.Columns),
	sqldb.Bytes("record_key", func(p *Parked) *[]byte { return &p.Record.Key }),
	sqldb.Bytes("record_value", func(p *Parked) *[]byte { return &p.Record.Value }),
)}

// ParkedIDBytes is the length of a parked message's id, which is in lower-case hexadecimal.
const ParkedIDBytes = 24

// ParkedMessage looks up a parked message, with its bytes.
func (l *Ledger) ParkedMessage(ctx context.Context, id string) (*Parked, error) {
	return sqldb.First(sqldb.ReadKeys(l.DB.Reader(ctx), parkedTable, []string{id}))
}

var oldestParked = sqldb.Ordering[Parked]{At: "parked_at", ID: "message_id", PlaceOf: func(p *Parked) sqldb.Place {
	return sqldb.Place{At: int64(p.ParkedAt), ID: p.ID}
}}

// ParkedMessages lists the messages in a state, oldest first, without their bytes. An empty state lists those not settled.
func (l *Ledger) ParkedMessages(ctx context.Context, state ParkedState, paging sqldb.Paging) (sqldb.Page[Parked], error) {
	if err := domain.CheckOptionalChoice("state", state, ParkedStates()); err != nil {
		return sqldb.Page[Parked]{}, err
	}
	return sqldb.Query(ctx, l.snapshot, func(view session) (sqldb.Page[Parked], error) {
		return oldestParked.Page(view.Session, parkedSummaries, paging, sqldb.Map(sqldb.OneOrAll(state, []ParkedState{ParkedWaiting, ParkedFailed}), view.parkedIn)...)
	})
}

// ParkedCommands returns every unsettled message of the lanes of commands, with its bytes, in the order of the log.
func (l *Ledger) ParkedCommands(ctx context.Context) ([]*Parked, error) {
	return parkedTable.Read(l.lister(ctx).Gorm.Table(parkedTable.Name).
		Where("state IN (?, ?) AND lane <> ?", ParkedWaiting, ParkedFailed, broker.EventLane).Order("log_offset"))
}

func (s session) parkedIn(state ParkedState) *gorm.DB {
	return s.From(parkedTable.Name, "parked_messages_by_state").Where("state = ?", state)
}

// awaitingPayment is the unpaid orders that a parked message is a payment for.
func (s session) awaitingPayment() *gorm.DB {
	payees := s.From(parkedTable.Name, "parked_messages_by_order").Where("pays_order IS NOT NULL").Select("pays_order")
	return s.From(tables.Orders.Name, sqldb.PrimaryKey).Where("order_id IN (?) AND status = ?", payees, domain.OrderUnpaid)
}
