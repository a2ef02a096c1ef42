package telemetry

import (
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pintuan-go/pintuan/domain"
)

var latenessBounds = [...]float64{.05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 1800}

// lateness is a histogram that takes a whole batch under one lock.
type lateness struct {
	description *prometheus.Desc

	mu sync.Mutex
	// counts are not cumulative. The last is above every bound.
	counts  [len(latenessBounds) + 1]uint64
	seconds float64
}

func newLateness() *lateness {
	return &lateness{description: prometheus.NewDesc("pintuan_close_lateness_seconds", "How long after its deadline an order closed or a group failed.", nil, nil)}
}

func (l *lateness) observe(events []domain.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range events {
		if deadline := deadlineOf(&events[i]); deadline != 0 {
			seconds := max(0, events[i].Time.Sub(deadline).Std().Seconds())
			bucket, _ := slices.BinarySearch(latenessBounds[:], seconds)
			l.counts[bucket]++
			l.seconds += seconds
		}
	}
}

// deadlineOf is zero unless the event is about a timeout.
func deadlineOf(event *domain.Event) domain.Time {
	switch order, group := event.Order, event.Group; {
	case event.Type == domain.EventOrderClosed && order.Reason == domain.PayTimeout:
		return order.PayBy.Add(order.Grace)
	case event.Type == domain.EventOrderClosed && order.Reason == domain.NotShipped:
		return order.ShipBy
	case event.Type != domain.EventGroupFailed || group.Reason != domain.DeadlinePassed:
		return 0
	case group.PaidSeats() < len(group.Members):
		return group.EndsAt.Add(group.Grace)
	default:
		return group.EndsAt
	}
}

func (l *lateness) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- l.description }

func (l *lateness) Collect(metrics chan<- prometheus.Metric) {
	l.mu.Lock()
	counts, seconds := l.counts, l.seconds
	l.mu.Unlock()
	buckets, total := map[float64]uint64{}, uint64(0)
	for i, bound := range latenessBounds {
		total += counts[i]
		buckets[bound] = total
	}
	metrics <- prometheus.MustNewConstHistogram(l.description, total+counts[len(latenessBounds)], seconds, buckets)
}
