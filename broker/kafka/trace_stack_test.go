//go:build e2e

package kafka

import (
	"slices"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
)

func TestATraceHeaderComesBackFromKafka(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	must(t, log.Append(t.Context(), broker.OrderLane, []broker.Record{{Value: []byte("{}"), TraceParent: []byte("one")}, {Value: []byte("{}")}, {Value: []byte("{}"), TraceParent: []byte("two")}}))
	var got []string
	must(t, read(t, log, 3, func(record broker.Record) { got = append(got, string(record.TraceParent)) }))
	if !slices.Equal(got, []string{"one", "", "two"}) {
		t.Errorf("read %q", got)
	}
}
