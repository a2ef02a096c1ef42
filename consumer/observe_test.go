package consumer

import (
	"fmt"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
)

func batchSentBy(traceParents ...string) (Batch, []entry) {
	batch, entries := Batch{Lane: broker.OrderLane, Changes: new(engine.Changes)}, []entry{}
	for _, traceParent := range traceParents {
		entries = append(entries, entry{record: broker.Record{TraceParent: []byte(traceParent)}})
		batch.Requests = append(batch.Requests, engine.Request{Command: domain.Place{}})
		batch.Changes.Results = append(batch.Changes.Results, domain.Result{Verdict: domain.Applied})
	}
	return batch, entries
}

func sender(number, flags int) string {
	return fmt.Sprintf("00-%032x-%016x-%02x", number, number, flags)
}

func TestTracingAllocatesNothingWhenOffOrWhenNoRequestIsTraced(t *testing.T) {
	for traceParent, config := range map[string]Config{sender(1, 1): {}, "": {TracerProvider: sdktrace.NewTracerProvider()}} {
		batch, entries := batchSentBy(traceParent, traceParent)
		c, ctx := &Consumer{config: config}, t.Context()
		if count := testing.AllocsPerRun(100, func() { c.observe(ctx, batch, entries) }); count != 0 {
			t.Errorf("a batch from %q costs %v allocations", traceParent, count)
		}
	}
}

func TestABatchFollowsABoundedNumberOfSampledSenders(t *testing.T) {
	senders := []string{"", "nonsense", sender(9999, 0)}
	for i := range 2 * mostTraced {
		senders = append(senders, sender(i+1, 1))
	}
	exporter := tracetest.NewInMemoryExporter()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter), sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.NeverSample())))
	batch, entries := batchSentBy(senders...)
	(&Consumer{config: Config{TracerProvider: provider}}).observe(t.Context(), batch, entries)

	spans := exporter.GetSpans()
	if len(spans) != 1+mostTraced || spans[0].Name != "batch order" || len(spans[0].Links) != mostTraced {
		t.Fatalf("got %d spans", len(spans))
	}
	for i, span := range spans[1:] {
		if span.Name != "decide place" || span.Parent.SpanID().String() != fmt.Sprintf("%016x", i+1) ||
			!span.Parent.Equal(spans[0].Links[i].SpanContext) || !span.Links[0].SpanContext.Equal(spans[0].SpanContext) {
			t.Fatalf("span %d is %+v", i, span)
		}
	}
}
