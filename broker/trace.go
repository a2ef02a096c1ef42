package broker

import (
	"bytes"
	"slices"
)

// TraceHeader names the W3C trace context, as a header and as a member of a command's JSON.
const TraceHeader = "traceparent"

const tracePrefix = `{"` + TraceHeader + `":"`

// Traced adds a W3C traceparent to a record made by EncodeCommand. Some logs have no headers, so it is
// also inserted as the first member of the JSON value, where it is not treated as part of the command.
func (r Record) Traced(traceParent string) Record {
	r.TraceParent = []byte(traceParent)
	if value := slices.Concat([]byte(tracePrefix), r.TraceParent, []byte(`",`), r.Value[1:]); len(value) <= MaxCommandBytes {
		r.Value = value
	}
	return r
}

// Trace returns the traceparent that the command's sender added, or nil. It is not validated.
func (r Record) Trace() []byte {
	if len(r.TraceParent) > 0 {
		return r.TraceParent
	}
	rest, traced := bytes.CutPrefix(r.Value, []byte(tracePrefix))
	if !traced {
		return nil
	}
	traceParent, _, _ := bytes.Cut(rest, []byte(`"`))
	return traceParent
}
