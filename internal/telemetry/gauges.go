package telemetry

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/status"
)

// readingLife keeps scrapes, which need no token, from loading the servers.
const readingLife = 2 * time.Second

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	readable       = describe("pintuan_status_readable", "1 if this process could read the server's gauges, which are absent otherwise.", "server")
	appended       = describe("pintuan_appended_records_total", "Records that the lane has ever taken.", "lane")
	backlogRecords = describe("pintuan_backlog_records", "Records that the consumers have not finished.", "lane")
	backlogAge     = describe("pintuan_backlog_age_seconds", "How long the oldest unfinished record has waited.", "lane")
	outboxAge      = describe("pintuan_outbox_age_seconds", "Age of the oldest undelivered row of the outbox.", "destination")
	parked         = describe("pintuan_parked_messages", "Parked messages that wait for a retry or, if failed, for an operator.", "state")
	refunds        = describe("pintuan_refunds", "Refunds that wait for the shop.", "status")
	oldestRefund   = describe("pintuan_oldest_due_refund_age_seconds", "Age of the oldest refund that is due.")
	expiryHeld     = describe("pintuan_expiry_held", "1 while an outage or an operator holds all timeouts.")
	halted         = describe("pintuan_halted", "1 while nothing is decided or expired, because the database and the queue disagree.", "cause")
)

// Gauges is a prometheus.Collector of the whole deployment's state, which it reads when scraped.
type Gauges struct {
	read func() status.Reading

	mu     sync.Mutex
	latest status.Reading
	readAt time.Time
}

// NewGauges takes a read that bounds its own time.
func NewGauges(read func() status.Reading) *Gauges { return &Gauges{read: read} }

// Describe implements prometheus.Collector. It declares nothing, since what is collected varies.
func (*Gauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (g *Gauges) Collect(metrics chan<- prometheus.Metric) {
	reading, out := g.reading(), sink(metrics)
	out.flag(readable, reading.Queue != nil, string(status.QueuePart))
	out.flag(readable, reading.Database != nil, string(status.DatabasePart))
	if reading.Queue != nil {
		out.lane(broker.OrderLane, reading.Queue.Order)
		out.lane(broker.ControlLane, reading.Queue.Control)
	}
	if reading.Database != nil {
		out.database(reading.Database)
	}
	if reading.Halt != nil || len(reading.Unavailable) == 0 {
		for _, cause := range status.HaltCauses() {
			out.flag(halted, reading.Halt != nil && reading.Halt.Cause == cause, string(cause))
		}
	}
}

func (g *Gauges) reading() status.Reading {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.readAt) > readingLife {
		g.latest = g.read()
		g.readAt = time.Now()
	}
	return g.latest
}

type sink chan<- prometheus.Metric

func (s sink) lane(lane broker.Lane, reading status.LaneReading) {
	s <- prometheus.MustNewConstMetric(appended, prometheus.CounterValue, float64(reading.Appended), string(lane))
	s.gauge(backlogRecords, float64(reading.Backlog), string(lane))
	s.age(backlogAge, reading.AgeMs, string(lane))
}

func (s sink) database(reading *ledger.Status) {
	s.age(outboxAge, reading.Outbox.EventsAgeMs, "events")
	s.age(outboxAge, reading.Outbox.TimerAgeMs, "timer")
	s.gauge(parked, float64(reading.Parked.Waiting), "waiting")
	s.gauge(parked, float64(reading.Parked.Failed), "failed")
	s.gauge(refunds, float64(reading.Refunds.Due), "due")
	s.gauge(refunds, float64(reading.Refunds.Review), "review")
	s.age(oldestRefund, reading.Refunds.OldestDueAgeMs)
	s.flag(expiryHeld, reading.Expiry.Held)
}

func (s sink) gauge(description *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
}

func (s sink) age(description *prometheus.Desc, milliseconds int64, labels ...string) {
	s.gauge(description, float64(milliseconds)/1000, labels...)
}

func (s sink) flag(description *prometheus.Desc, set bool, labels ...string) {
	value := 0.0
	if set {
		value = 1
	}
	s.gauge(description, value, labels...)
}
