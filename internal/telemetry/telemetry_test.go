package telemetry

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/status"
)

func scrape(t *testing.T, collector prometheus.Collector, wanted ...string) string {
	t.Helper()
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range wanted {
		if !strings.Contains(text.String(), want+"\n") {
			t.Errorf("no %s in:\n%s", want, &text)
		}
	}
	return text.String()
}

func TestGaugesAreCachedAndAbsentWhenTheyCannotBeRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reading := status.Reading{Queue: &status.Lanes{Order: status.LaneReading{Backlog: 7, AgeMs: 1500}}}
		gauges := NewGauges(func() status.Reading { return reading })
		first := scrape(t, gauges, `backlog_records{lane="order"} 7`, `backlog_age_seconds{lane="order"} 1.5`, `readable{server="database"} 0`)
		reading = status.Reading{Database: &ledger.Status{Parked: ledger.ParkedCounts{Failed: 2}}}
		if strings.Contains(first, "parked") || scrape(t, gauges) != first {
			t.Errorf("the first scrape has the database's gauges, or was not kept:\n%s", first)
		}
		time.Sleep(2 * readingLife)
		if text := scrape(t, gauges, `parked_messages{state="failed"} 2`, `readable{server="queue"} 0`); strings.Contains(text, "backlog") {
			t.Errorf("the backlog outlived its server:\n%s", text)
		}
	})
}

func TestLatenessCountsOnlyTimeoutsFromTheEndOfTheirGrace(t *testing.T) {
	const now = 10_000_000
	closed := func(order domain.Order) domain.Event {
		return domain.Event{Type: domain.EventOrderClosed, Time: now, Order: &order}
	}
	failed := func(group domain.Group) domain.Event {
		return domain.Event{Type: domain.EventGroupFailed, Time: now, Group: &group}
	}
	batches := NewBatches()
	batches.Observe(consumer.Batch{Lane: broker.ControlLane, Changes: &engine.Changes{Events: []domain.Event{
		closed(domain.Order{Reason: domain.PayTimeout, PayBy: now - 5000, Grace: 4000}),
		closed(domain.Order{Reason: domain.NotShipped, ShipBy: now - 2_000_000}),
		closed(domain.Order{Reason: domain.Cancelled, PayBy: now - 5000}),
		failed(domain.Group{Reason: domain.DeadlinePassed, EndsAt: now - 5000, Grace: 3000, Members: []domain.Member{{}}}),
		failed(domain.Group{Reason: domain.DeadlinePassed, EndsAt: now - 5000, Grace: 3000, Members: []domain.Member{{Paid: true}}}),
		failed(domain.Group{Reason: domain.FailedByOperator, EndsAt: now - 5000}),
		{Type: domain.EventRefundDue},
	}}})
	const name = "pintuan_close_lateness_seconds"
	scrape(t, batches, name+`_bucket{le="0.5"} 0`, name+`_bucket{le="1"} 1`, name+`_bucket{le="1800"} 3`, name+"_count 4", name+"_sum 2008")
}

func BenchmarkCountingAnOrder(b *testing.B) {
	batch, batches := consumer.Batch{Lane: broker.OrderLane, Changes: new(engine.Changes)}, NewBatches()
	for range consumer.DefaultMaxBatch {
		batch.Requests = append(batch.Requests, engine.Request{Command: domain.Place{OrderID: "order", ActivityID: "sale"}})
		batch.Changes.Results = append(batch.Changes.Results, domain.Result{Verdict: domain.Applied})
	}
	for b.Loop() {
		batches.Observe(batch)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(batch.Requests)), "ns/order")
}
