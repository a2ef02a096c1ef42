package producer

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// tracerOf returns nil when tracing is off, because even a no-op tracer allocates.
func tracerOf(provider trace.TracerProvider) trace.Tracer {
	if provider == nil {
		return nil
	}
	return provider.Tracer("github.com/pintuan-go/pintuan/producer")
}

func (p *Producer) submit(ctx context.Context, command domain.OnceCommand) (Ticket, error) {
	if p.tracer == nil {
		return p.send(ctx, command)
	}
	ctx, span := p.tracer.Start(ctx, "send "+string(broker.KindOf(command)), trace.WithSpanKind(trace.SpanKindProducer))
	defer span.End()
	ticket, err := p.send(ctx, command)
	if err != nil {
		// The error's text is left out, because it may contain a server's address or a buyer's input.
		span.SetStatus(codes.Error, "not acknowledged")
		return ticket, err
	}
	span.SetAttributes(attribute.String("pintuan.activity.id", string(command.Activity())))
	return ticket, nil
}

// traced adds the trace context to record, if the request is sampled.
func (p *Producer) traced(ctx context.Context, record broker.Record) broker.Record {
	if p.tracer == nil || !trace.SpanContextFromContext(ctx).IsSampled() {
		return record
	}
	headers := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, headers)
	return record.Traced(headers[broker.TraceHeader])
}
