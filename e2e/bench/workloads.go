package main

import (
	"context"
	"slices"
)

// workload has either contestants or staged.
type workload struct {
	name        string
	contestants func(options) []contestant
	// staged is for a workload that has work to do before and after its rounds.
	staged func(context.Context, *referee) (figures, error)
	// hot workloads take their rounds together, since they have contestants in common.
	hot bool
	// optional workloads run only if they are named.
	optional bool
	targets  []target
}

const (
	ordersPerSecond = "orders/s"
	callsPerSecond  = "calls/s"
)

func workloads() []workload {
	ours := measureOf("", "pintuan", ordersPerSecond)
	answers := measureOf("", "pintuan", answersPerSecond)
	return []workload{
		{name: "drain-hot", contestants: drainHot, hot: true, targets: []target{
			ours.against("redis-gate").atLeast(20), ours.against("bare-insert").atLeast(0.6), ours.against("row-lock"),
		}},
		{name: "drain-sold-out", contestants: drainSoldOut, hot: true, targets: []target{ours.against("drain-hot").atLeast(2)}},
		{name: "neighbour", contestants: neighbour, hot: true, targets: []target{
			measureOf("p99", "p99-ms", "ms").against("drain").atMost(0.1), measureOf("the flood", "pintuan", ordersPerSecond).against("drain-hot").atLeast(0.9),
		}},
		{name: "embedded", contestants: embedded, hot: true, targets: []target{ours.against("redis-gate").atLeast(5)}},
		{name: "memory", contestants: memory, hot: true, targets: []target{
			measureOf("300,000 queued", "mb-300k", "MB").under(256), measureOf("3,000,000 queued", "mb-3m", "MB").under(256),
			measureOf("growth", "mb-3m", "MB").against("mb-300k").between(1/1.2, 1.2),
		}},
		{name: "flash-http", contestants: flashHTTP, targets: []target{
			answers.against("gate-front").atLeast(1.5), answers.against("flag-front").atLeast(0.8), measureOf("restock, p99", "restock-p99-ms", "ms").under(200),
		}},
		{name: "flash-go", contestants: flashGo, targets: []target{answers.against("gate-front").atLeast(10)}},
		{name: "drain-wide", contestants: drainWide, targets: []target{ours.against("redis-gate").atLeast(15)}},
		{name: "lifecycle", contestants: lifecycle, targets: []target{ours.against("redis-gate").atLeast(15)}},
		{name: "drain-cart", contestants: drainCart, targets: []target{ours.against("redis-gate").atLeast(10)}},
		{name: "drain-tiers", contestants: drainTiers, targets: []target{ours.against("lifecycle").atLeast(0.7)}},
		{name: "submit-go", contestants: submitGo, targets: []target{
			measureOf("1 caller", "pintuan-1", callsPerSecond).against("writer-1").atLeast(1),
			measureOf("1,000 callers", "pintuan-1000", callsPerSecond).against("writer-1000").atLeast(1),
		}},
		{name: "submit-http", contestants: submitHTTP, targets: []target{
			ours.against("redis-gate").atLeast(11), measureOf("with `?wait`", "with-wait", ordersPerSecond).against("pintuan").atLeast(0.75),
		}},
		{name: "latency", contestants: latency, targets: []target{
			measureOf("loaded, p99", "loaded-p99-ms", "ms").under(25), measureOf("idle, p99", "idle-p99-ms", "ms").under(10),
		}},
		{name: "pay-in-flood", contestants: payInFlood, targets: []target{measureOf("p99", "pay-p99-ms", "ms").under(250)}},
		{name: "close", contestants: closing, targets: []target{
			measureOf("lateness, p99", "late-p99-ms", "ms").under(200), measureOf("100,000 at once", "burst-s", "s").under(3.5),
		}},
		{name: "grown", staged: grown, targets: grownTargets()},
		{name: "flash-variants", contestants: flashVariants, optional: true, targets: []target{
			measureOf("200 activities, HTTP", "wide-http", answersPerSecond).against("gate-front"),
			measureOf("200 activities, Go", "wide-go", answersPerSecond).against("gate-front-go"),
			measureOf("the embedded default, HTTP", "embedded-http", answersPerSecond).against("gate-front"),
		}},
		{name: "variants", contestants: drainVariants, optional: true, targets: variantTargets()},
		{name: "consumers", contestants: drainByConsumers, optional: true, targets: consumerTargets()},
		{name: "backends", contestants: backends, optional: true},
	}
}

// heats are the chosen workloads, in sets that take their rounds together.
func heats(only []string) (sets [][]workload) {
	for _, w := range workloads() {
		switch chosen := slices.Contains(only, w.name) || len(only) == 0 && !w.optional; {
		case !chosen:
		case w.hot && len(sets) > 0 && sets[0][0].hot:
			sets[0] = append(sets[0], w)
		default:
			sets = append(sets, []workload{w})
		}
	}
	return sets
}
