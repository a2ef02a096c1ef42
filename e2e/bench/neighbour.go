package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

const neighbourEvery = 20 * time.Millisecond

// neighbour is a small activity's orders, on the partition of one with 300,000 queued.
func neighbour(o options) []contestant {
	ours := onDemand("pintuan", func() contestant { return onStack("pintuan", newSale(o, hot, drainRequests), besideAFlood) })
	return []contestant{ours, hotDrain(o).reporting("pintuan", "drain-hot")}
}

func besideAFlood(ctx context.Context, p *pipeline) (figures, error) {
	small, err := p.openNeighbour(ctx)
	if err != nil {
		return nil, err
	}
	if err := enqueue(ctx, p.log, p.sale.requests); err != nil {
		return nil, err
	}
	var waits []time.Duration
	drained, err := p.timeConsumers(ctx, p.firstPlaced, func(ctx context.Context) (err error) {
		if err = p.awaitHeld(ctx, 1); err == nil {
			waits, err = p.buyUntilDrained(ctx, small)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(waits)
	_, err = p.auditSoFar(ctx, audit.DefaultGrace)
	return figures{
		"pintuan": perSecond(len(p.sale.requests), drained.elapsed), "p99-ms": waits[len(waits)*99/100].Seconds() * 1000, "drain": drained.elapsed.Seconds() * 1000,
	}, err
}

// openNeighbour finds an id that has the flood's partition.
func (p *pipeline) openNeighbour(ctx context.Context) (domain.ActivityID, error) {
	ends, err := p.log.(broker.Tracker).Ends(ctx, broker.OrderLane) //nolint:forcetypeassert // every back end is one
	if err != nil {
		return "", err
	}
	partitions := slices.Sorted(maps.Keys(ends))
	partitionOf := func(id domain.ActivityID) int {
		return kafkago.Murmur2Balancer{Consistent: true}.Balance(kafkago.Message{Key: []byte(id)}, partitions...)
	}
	small := domain.ActivityID("small")
	for n := 0; partitionOf(small) != partitionOf(p.sale.requests[0].ActivityID); n++ {
		small = domain.ActivityID(fmt.Sprint("small-", n))
	}
	now := p.now()
	return small, p.apply(ctx, []domain.Command{
		domain.AdjustStock{ProductID: "small", AdjustmentID: "opening", Delta: 1_000_000},
		domain.PutActivity{ActivityID: small, Settings: domain.Settings{
			StartsAt: now.Add(-domain.Hour), EndsAt: now.Add(domain.Day), GroupSize: 2, GroupTTL: domain.Hour, PayTimeout: domain.Hour,
			Items: []domain.Item{{ProductID: "small", Price: new(price)}},
		}},
	})
}

// buyUntilDrained orders on a fixed schedule, and returns how long each order waited for its answer.
func (p *pipeline) buyUntilDrained(ctx context.Context, activity domain.ActivityID) ([]time.Duration, error) {
	client, err := p.producer()
	if err != nil {
		return nil, err
	}
	drained := make(chan error, 1)
	go func() { drained <- p.awaitDecided(ctx) }()
	var buyers errgroup.Group
	var waits []*time.Duration
	for ticks := time.Tick(neighbourEvery); ; {
		id, waited := fmt.Sprint("small-", len(waits)), new(time.Duration)
		waits = append(waits, waited)
		buyers.Go(func() error {
			began := time.Now()
			ticket, err := client.Place(ctx, domain.Place{OrderID: domain.OrderID(id), ActivityID: activity, ProductID: "small", UserID: domain.UserID(id), Quantity: 1})
			if err == nil {
				_, err = ticket.Wait(ctx)
			}
			*waited = time.Since(began)
			return err
		})
		select {
		case <-ticks:
		case err := <-drained:
			err = errors.Join(err, buyers.Wait())
			return sqldb.Map(waits, func(waited *time.Duration) time.Duration { return *waited }), err
		}
	}
}
