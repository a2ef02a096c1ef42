package ledger_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// relayAll empties the outbox into a queue that refuses the events of the order named tooLarge. It returns the others' subjects.
func relayAll(s dbtest.Shop, tooLarge string) (subjects []string, parked []*ledger.Parked) {
	s.Helper()
	send := func(_ context.Context, records []broker.Record) error {
		if slices.ContainsFunc(records, func(r broker.Record) bool { return bytes.Contains(r.Value, []byte(`"subject":"`+tooLarge+`"`)) }) {
			return broker.ErrTooLarge
		}
		for _, record := range records {
			event, err := broker.DecodeEvent(record)
			dbtest.Check(s.T, err)
			subjects = append(subjects, string(event.Order.OrderID))
		}
		return nil
	}
	for more, err := true, error(nil); more; {
		more, err = s.Ledger.RelayEventsWithReport(s.Context(), send, func(message *ledger.Parked) { parked = append(parked, message) })
		dbtest.Check(s.T, err)
	}
	return subjects, parked
}

type outboxRow struct {
	OutboxID string
	Payload  []byte
}

// spoilOutbox places three orders, and spoils the row that holds the events of the first two. It returns those rows as they were.
func spoilOutbox(s dbtest.Shop) []outboxRow {
	s.Do("stock delta=9", "activity")
	for _, id := range []string{"a", "b", "c"} {
		dbtest.Check(s.T, dbtest.ErrorOf(s.Ledger.Apply(s.Context(), s.Parse("place orderId="+id))))
		s.Do("advance 1ms")
	}
	var rows []outboxRow
	dbtest.Check(s.T, s.Ledger.DB.Reader(s.Context()).Gorm.Table("outbox").Where("destination = 'events'").Order("outbox_id").Limit(2).Scan(&rows).Error)
	s.Exec("UPDATE outbox SET payload = ? WHERE outbox_id IN (?, ?)", []byte("spoiled"), rows[0].OutboxID, rows[1].OutboxID)
	return rows
}

func TestSpoiledOutboxRowIsParkedAndTheRestFlow(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	rows := spoilOutbox(s)
	sent, parked := relayAll(s, "")
	dbtest.Same(t, "the events sent", []string{"c"}, sent)
	dbtest.Same(t, "the numbers parked", 2, len(parked))
	for i, reported := range parked {
		message, err := s.Ledger.ParkedMessage(t.Context(), reported.ID)
		dbtest.Check(t, err)
		dbtest.Same(t, "the messages", "failed event spoiled", string(message.State)+" "+string(message.Lane)+" "+string(message.Record.Value))
		dbtest.ExpectError(t, errors.New(message.Problem), `row "`+rows[i].OutboxID+`" of table outbox is damaged`)
	}
	found, err := dbtest.Violations(t.Context(), s.Store, 0)
	dbtest.Check(t, err)
	dbtest.Same(t, "the rows that the audit names", []string{rows[0].OutboxID, rows[1].OutboxID}, slices.Sorted(slices.Values(sqldb.Map(found, func(v audit.Violation) string { return v.ID }))))
}

func expectReplay(s dbtest.Shop, id string, want ledger.ParkedState) {
	s.Helper()
	message, err := s.Ledger.ReplayParked(s.Context(), id)
	dbtest.Check(s.T, err)
	dbtest.Same(s.T, "the states after the replay", want, message.State)
}

func TestParkedOutboxRowIsPublishedOnceMendedOrIsDiscarded(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	rows := spoilOutbox(s)
	_, parked := relayAll(s, "")
	dbtest.Check(t, dbtest.ErrorOf(s.Ledger.DiscardParked(t.Context(), parked[1].ID)))
	expectReplay(s, parked[0].ID, ledger.ParkedFailed)
	s.ExpectViolations("outbox/" + rows[0].OutboxID)

	s.Exec("UPDATE parked_messages SET record_value = ? WHERE message_id = ?", rows[0].Payload, parked[0].ID)
	expectReplay(s, parked[0].ID, ledger.ParkedApplied)
	sent, _ := relayAll(s, "")
	dbtest.Same(t, "the events sent", []string{"a"}, sent)
	s.ExpectViolations("")
}

func TestEventThatTheQueueRefusesIsParkedAlone(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=9", "activity")
	dbtest.Check(t, dbtest.ErrorOf(s.Ledger.Apply(t.Context(), s.Parse("place orderId=a; place orderId=b; place orderId=large; place orderId=c; place orderId=d"))))
	sent, parked := relayAll(s, "large")
	dbtest.Same(t, "the events sent", []string{"a", "b", "c", "d"}, sent)
	dbtest.Same(t, "the numbers parked", 1, len(parked))
	s.ExpectViolations("/" + parked[0].ID)

	expectReplay(s, parked[0].ID, ledger.ParkedApplied)
	relayAll(s, "large")
	s.ExpectViolations("/" + parked[0].ID)

	expectReplay(s, parked[0].ID, ledger.ParkedApplied)
	sent, _ = relayAll(s, "")
	dbtest.Same(t, "the events sent once the queue takes them", []string{"large"}, sent)
	s.ExpectViolations("")
}
