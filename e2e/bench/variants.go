package main

import (
	"fmt"
	"strings"
)

// variations show that the rate of drain-hot does not depend on its input.
var variations = []struct {
	name   string
	change func(*options)
}{
	{"next-seed", func(o *options) { o.Seed++ }},
	{"uuid", func(o *options) { o.IDs = uuids }},
	{"snowflake", func(o *options) { o.IDs = snowflakes }},
	{"groups-of-2", func(o *options) { o.GroupSize = 2 }},
	{"groups-of-50", func(o *options) { o.GroupSize = 50 }},
	{"metadata-500", func(o *options) { o.Metadata = 500 }},
}

func drainVariants(o options) (contestants []contestant) {
	for _, variation := range variations {
		varied := o
		variation.change(&varied)
		ours, theirs := hotDrain(varied).reporting("pintuan", variation.name), hotGate(varied).reporting("redis-gate", "redis-gate-"+variation.name)
		ours.sharedAs, theirs.sharedAs = "", ""
		contestants = append(contestants, ours, theirs)
	}
	return contestants
}

func variantTargets() (targets []target) {
	for _, variation := range variations {
		targets = append(targets, measureOf(variation.name, variation.name, ordersPerSecond).against("redis-gate-"+variation.name))
	}
	return targets
}

var consumerCounts = []int{1, 2, 4}

func consumersName(count int) string { return fmt.Sprint("consumers-", count) }

// drainByConsumers is drain-wide with each number of consumers. It keeps the CPU seconds per 100,000 orders.
func drainByConsumers(o options) (contestants []contestant) {
	for _, o.Consumers = range consumerCounts {
		fleet, name := o, consumersName(o.Consumers)
		c := onDemand(name, func() contestant { return drainOnStack(newSale(fleet, wide, drainRequests)) })
		c.pick = func(measured figures) figures {
			kept := figures{name: measured["pintuan"]}
			for figure, value := range measured {
				if strings.HasPrefix(figure, "cpu-") {
					kept[name+"-"+figure] = value
				}
			}
			return kept
		}
		contestants = append(contestants, c)
	}
	return contestants
}

func consumerTargets() (targets []target) {
	for _, count := range consumerCounts[1:] {
		targets = append(targets, measureOf(fmt.Sprint(count, " processes"), consumersName(count), ordersPerSecond).against(consumersName(1)))
	}
	return targets
}
