package ledger_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/scenario"
	"github.com/pintuan-go/pintuan/store"
)

func TestParkedRecordKeepsItsBytesAndIsParkedOnce(t *testing.T) {
	for name, record := range map[string]broker.Record{
		"binary": {Key: []byte{0xff, 0}, Value: []byte("\x00\xff'\\"), Time: 5, Position: broker.Position{Partition: 3, Offset: 1 << 40}},
		"empty":  {},
		"large":  {Value: bytes.Repeat([]byte{0}, 2<<20)},
	} {
		t.Run(name, func(t *testing.T) {
			dbtest.WithShop(t, func(s dbtest.Shop) {
				for range 2 {
					_, err := s.Ledger.Park(s.Context(), []*ledger.Parked{{Lane: broker.OrderLane, Record: record, Problem: "not JSON"}}, 3)
					dbtest.Check(s.T, err)
					s.Do("advance 1s")
				}
				parked, err := s.Ledger.ParkedMessages(s.Context(), "", store.Paging{})
				dbtest.Check(s.T, err)
				dbtest.Same(s.T, "the numbers parked", 1, len(parked.Items))
				whole, err := s.Ledger.ParkedMessage(s.Context(), parked.Items[0].ID)
				dbtest.Check(s.T, err)
				got := *whole
				dbtest.Same(s.T, "the values", string(record.Value), string(got.Record.Value))
				got.Record.Value = record.Value
				if len(record.Value) < 100 {
					dbtest.Same(s.T, "the messages", ledger.Parked{ID: got.ID, State: ledger.ParkedFailed, Lane: broker.OrderLane, Record: record, Problem: "not JSON", ParkedAt: scenario.Start}, got)
				}
			})
		})
	}
}

func TestRecordWithALongProblemIsStillParked(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		_, err := s.Ledger.Park(s.Context(), []*ledger.Parked{{Lane: broker.ControlLane, Problem: "bad: " + strings.Repeat("😀", 5000)}}, 3)
		dbtest.Check(s.T, err)
		parked, err := s.Ledger.ParkedMessages(s.Context(), ledger.ParkedFailed, store.Paging{})
		if err != nil || len(parked.Items) != 1 || !strings.HasPrefix(parked.Items[0].Problem, "bad: 😀") {
			s.Errorf("got %d messages: %v", len(parked.Items), err)
		}
	})
}
