package server

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/status"
	"github.com/pintuan-go/pintuan/internal/telemetry"
	"github.com/pintuan-go/pintuan/producer"
)

// watch is how a process is observed. What is off is nil.
type watch struct {
	traces     trace.TracerProvider
	collectors []prometheus.Collector
	batch      func(consumer.Batch)
	request    func(http.ResponseWriter, *http.Request, http.Handler)
}

func (c Config) newWatch(ctx context.Context, parts *backend.Backend, traces trace.TracerProvider) watch {
	answers := telemetry.NewAnswers(traces)
	w := watch{traces: traces, request: answers.Observe}
	if c.NoMetrics {
		return w
	}
	w.collectors = []prometheus.Collector{answers, telemetry.NewGauges(func() status.Reading {
		reading, err := status.Read(ctx, parts.Store, parts.Log)
		if err != nil {
			c.Backend.Logger.DebugContext(ctx, "some gauges are absent", "error", err)
		}
		return reading
	})}
	if c.Role != API {
		batches := telemetry.NewBatches()
		w.collectors, w.batch = append(w.collectors, batches), batches.Observe
	}
	return w
}

// offeringTo also gives each batch of orders to those who wait for them in this process.
func (w watch) offeringTo(ctx context.Context, client *producer.Producer) watch {
	measure := w.batch
	w.batch = func(batch consumer.Batch) {
		if batch.Lane == broker.OrderLane {
			client.Offer(ctx, batch)
		}
		if measure != nil {
			measure(batch)
		}
	}
	return w
}
