package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/producer"
)

// latency is from a call of Place to its known outcome, at the rate that redis-gate has just reached, and when idle.
func latency(o options) []contestant {
	var rate float64
	gate := hotGate(o)
	measureGate := gate.run
	gate.run = func(ctx context.Context, workers int) (figures, error) {
		measured, err := measureGate(ctx, workers)
		rate = measured[gate.name]
		return measured, err
	}
	return []contestant{gate, placeAtRate("loaded", newSale(o, hot, 24_000), &rate), placeAtRate("idle", newSale(o, hot, 360), new(50.0))}
}

// placeAtRate leaves out the first sixth of the requests, during which connections open and the broker's code warms up.
func placeAtRate(name string, sale *sale, rate *float64) contestant {
	return onStack(name, sale, func(ctx context.Context, p *pipeline) (figures, error) {
		client, err := p.startWithProducer(ctx)
		if err != nil {
			return nil, err
		}
		requests := sale.unordered()
		times, err := openLoop(ctx, len(requests), *rate, func(i int) error { return outcomeOf(ctx, client.Place, requests[i]) })
		if err != nil {
			return nil, err
		}
		_, err = p.audit(ctx, audit.DefaultGrace)
		return percentiles(name, times[len(times)/6:]), err
	})
}

// unordered is the sale's requests for a sender that keeps no order: a join that could overtake its leader opens a group instead.
func (s *sale) unordered() []domain.Place {
	requests := slices.Clone(s.requests)
	for _, members := range s.groups {
		for _, member := range members {
			if member-members[0] < joinSpread/4 {
				requests[member].GroupID = ""
			}
		}
	}
	return requests
}

// payInFlood is from a call of Pay to its order being paid, while the same activity has a million requests queued.
func payInFlood(o options) []contestant {
	const payments, rate = 1500, 150
	return []contestant{onStack("pay", newSale(o, hot, 1_000_000), func(ctx context.Context, p *pipeline) (figures, error) {
		if err := enqueue(ctx, p.log, p.sale.requests); err != nil {
			return nil, err
		}
		client, err := p.startWithProducer(ctx)
		if err != nil {
			return nil, err
		}
		if err := p.awaitHeld(ctx, payments); err != nil {
			return nil, err
		}
		times, err := openLoop(ctx, payments, rate, func(i int) error { return outcomeOf(ctx, client.Pay, p.sale.payment(i)) })
		if err != nil {
			return nil, err
		}
		backlog, err := p.log.Backlog(ctx, broker.OrderLane, broker.ConsumerGroup)
		if err != nil || backlog.Records == 0 {
			return nil, errors.Join(err, errors.New("the flood was over before the payments were"))
		}
		// The rest of the flood would only slow the audit.
		if err := p.stopServers(); err != nil {
			return nil, err
		}
		summary, err := p.auditSoFar(ctx, audit.DefaultGrace)
		if paid := summary.Orders[domain.OrderPaid] + summary.Orders[domain.OrderConfirmed]; err == nil && paid != payments {
			err = fmt.Errorf("%d payments paid %d orders", payments, paid)
		}
		return percentiles("pay", times), err
	})}
}

// startWithProducer starts a consumer, and returns a producer in this process.
func (p *pipeline) startWithProducer(ctx context.Context, flags ...string) (*producer.Producer, error) {
	if _, err := p.serve(ctx, append(flags, "--role=consumer")...); err != nil {
		return nil, err
	}
	return p.producer()
}

func outcomeOf[C domain.Command](ctx context.Context, send func(context.Context, C) (producer.Ticket, error), command C) error {
	ticket, err := send(ctx, command)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_, err = ticket.Wait(ctx)
	return err
}

// openLoop starts calls on a fixed schedule, whatever becomes of the earlier
// ones. Each is timed from when it was due, so that a stall is not hidden.
func openLoop(ctx context.Context, calls int, perSecond float64, call func(i int) error) ([]time.Duration, error) {
	if perSecond <= 0 {
		return nil, errors.New("no rate has been measured to send at")
	}
	times := make([]time.Duration, calls)
	group, ctx := errgroup.WithContext(ctx)
	for i, start := 0, time.Now(); i < calls && ctx.Err() == nil; i++ {
		due := start.Add(time.Duration(float64(i) / perSecond * float64(time.Second)))
		time.Sleep(time.Until(due))
		group.Go(func() error {
			err := call(i)
			times[i] = time.Since(due)
			return err
		})
	}
	return times, group.Wait()
}

func percentiles(name string, times []time.Duration) figures {
	slices.Sort(times)
	at := func(percent int) float64 { return times[(len(times)-1)*percent/100].Seconds() * 1000 }
	return figures{name + "-p50-ms": at(50), name + "-p99-ms": at(99)}
}
