package consumer

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
)

// mostTraced bounds the requests that are followed in one batch. It is OpenTelemetry's default limit of links.
const mostTraced = 128

// Request is a command, and when it was queued.
type Request = engine.Request

// Changes is all that a batch decided: a result for each request, the changed rows, and the events.
type Changes = engine.Changes

// Batch is a committed transaction, as Config.Observe sees it. Change nothing in it.
type Batch struct {
	Lane broker.Lane
	// Requests are those that it finished, one for each of Changes.Results.
	Requests []Request
	Changes  *Changes
	// Began and Took cover the transaction, with its waits for locks.
	Began time.Time
	Took  time.Duration
}

// Answers implements producer.Outcomes for the orders that the batch has made. It counts any other command as not decided.
func (b Batch) Answers(_ context.Context, commands []domain.OnceCommand) ([]domain.Answer, error) {
	return engine.Answers(commands, func(_ engine.Need, state *engine.State) error {
		for _, order := range b.Changes.Orders.Inserted {
			if _, asked := state.Orders[order.OrderID]; asked {
				// The caller may change its order, while other observers still read the batch's.
				state.Orders[order.OrderID] = new(*order)
			}
		}
		return nil
	})
}

// observe takes the entries that the batch's requests came from.
func (c *Consumer) observe(ctx context.Context, batch Batch, entries []entry) {
	if c.config.Observe != nil {
		c.config.Observe(batch)
	}
	if c.config.TracerProvider != nil {
		traceBatch(ctx, c.config.TracerProvider, batch, sampledOf(ctx, entries[:len(batch.Requests)]))
	}
}

// sampled is a request whose sender is being traced.
type sampled struct {
	at     int
	sender trace.SpanContext
}

func sampledOf(ctx context.Context, entries []entry) (found []sampled) {
	for at := 0; at < len(entries) && len(found) < mostTraced; at++ {
		traceParent := entries[at].record.Trace()
		if len(traceParent) == 0 {
			continue
		}
		sent := propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{broker.TraceHeader: string(traceParent)})
		if sender := trace.SpanContextFromContext(sent); sender.IsRemote() && sender.IsSampled() {
			found = append(found, sampled{at, sender})
		}
	}
	return found
}

// traceBatch makes its spans after the commit, when the locks are free. The batch's
// own is a child of its first sender, so that a sampler that kept that one keeps it too.
func traceBatch(ctx context.Context, provider trace.TracerProvider, batch Batch, requests []sampled) {
	if len(requests) == 0 {
		return
	}
	tracer := provider.Tracer("github.com/pintuan-go/pintuan/consumer")
	record := func(name string, parent trace.SpanContext, links []trace.Link, attributes ...attribute.KeyValue) trace.SpanContext {
		_, span := tracer.Start(trace.ContextWithRemoteSpanContext(ctx, parent), name, trace.WithSpanKind(trace.SpanKindConsumer),
			trace.WithTimestamp(batch.Began), trace.WithLinks(links...), trace.WithAttributes(attributes...))
		span.End(trace.WithTimestamp(batch.Began.Add(batch.Took)))
		return span.SpanContext()
	}
	senders := make([]trace.Link, len(requests))
	for i, request := range requests {
		senders[i].SpanContext = request.sender
	}
	whole := record("batch "+string(batch.Lane), requests[0].sender, senders, attribute.Int("messaging.batch.message_count", len(batch.Requests)))
	for _, next := range requests {
		request, result := batch.Requests[next.at], batch.Changes.Results[next.at]
		record("decide "+string(broker.KindOf(request.Command)), next.sender, []trace.Link{{SpanContext: whole}},
			attribute.String("pintuan.verdict", string(result.Verdict)), attribute.String("pintuan.reason", string(result.Reason)),
			attribute.Bool("pintuan.repeat", result.Repeat), attribute.Int64("pintuan.queued_ms", int64(batch.Changes.Now.Sub(request.QueuedAt))))
	}
}
