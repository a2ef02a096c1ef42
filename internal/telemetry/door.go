package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/pintuan-go/pintuan/domain"
)

// TurnedAway returns a collector for each reason of a door, whose totals count gives.
func TurnedAway(count func() map[domain.Reason]int64) (collectors []prometheus.Collector) {
	for _, reason := range domain.DoorReasons() {
		collectors = append(collectors, prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "pintuan_turned_away_total", Help: "Requests for orders that were turned away at the door.", ConstLabels: prometheus.Labels{"reason": string(reason)},
		}, func() float64 { return float64(count()[reason]) }))
	}
	return collectors
}
