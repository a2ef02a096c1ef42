package group

import (
	"bytes"
	"slices"
	"testing"

	"github.com/segmentio/kafka-go/protocol"

	"github.com/pintuan-go/pintuan/broker"
)

func tracesRead(t *testing.T, records protocol.RecordReader) (traces []string) {
	t.Helper()
	var encoded bytes.Buffer
	if _, err := (&protocol.RecordSet{Version: 2, Records: records}).WriteTo(&encoded); err != nil {
		t.Fatal(err)
	}
	b, _, err := cutBatch(encoded.Bytes()[4:])
	if err == nil {
		err = b.each(func(record broker.Record) error {
			traces = append(traces, string(record.Trace()))
			return nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return traces
}

func TestATraceHeaderAppliesOnlyToItsOwnRecord(t *testing.T) {
	traced := func(trace string) protocol.Record {
		return protocol.Record{Headers: []protocol.Header{{Key: broker.TraceHeader, Value: []byte(trace)}}}
	}
	got := tracesRead(t, protocol.NewRecordReader(traced("one"), protocol.Record{}, traced("two")))
	if !slices.Equal(got, []string{"one", "", "two"}) {
		t.Errorf("read %q", got)
	}
}

func TestAForeignProducersTraceIsFoundAmongItsHeaders(t *testing.T) {
	got := tracesRead(t, protocol.NewRecordReader(protocol.Record{Headers: []protocol.Header{
		{Key: "null"}, {Key: "traceparent", Value: []byte("earlier")}, {Key: "traceparent", Value: []byte("last")}, {Key: "tracestate", Value: []byte("a=b")},
	}}))
	if !slices.Equal(got, []string{"last"}) {
		t.Errorf("read %q", got)
	}
}
