package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/rabbitmq"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/stacktest"
	"github.com/pintuan-go/pintuan/subscriber"
)

// closing is how late timeouts come at a steady rate, and how long a mass of them takes. The sweep is off.
func closing(o options) []contestant {
	steady := hot
	// No leader may time out before its group has been joined.
	steady.payTimeout = 4 * domain.Second
	return []contestant{onStack("late", newSale(o, steady, 9000), closeSteadily), onStack("burst", newSale(o, hot, 100_000), closeAtOnce)}
}

// closeSteadily measures from each order's deadline until a subscriber hears that it has closed. The audit shows that none closed early.
func closeSteadily(ctx context.Context, p *pipeline) (figures, error) {
	client, err := p.startWithProducer(ctx, "--sweep-every=0")
	if err != nil {
		return nil, err
	}
	requests := p.sale.unordered()
	var lateness []time.Duration
	listening, heardAll := context.WithTimeout(ctx, time.Minute)
	defer heardAll()
	events, err := subscriber.New(subscriber.Config{
		Log: p.log, Group: "bench", Types: []domain.EventType{domain.EventOrderClosed},
		Handle: func(_ context.Context, event domain.Event) error {
			if lateness = append(lateness, time.Since(event.Order.PayBy.Std())); len(lateness) == len(requests) {
				heardAll()
			}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	var listener errgroup.Group
	listener.Go(func() error { return events.Run(listening) })
	_, err = openLoop(ctx, len(requests), 1000, func(i int) error {
		_, err := client.Place(ctx, requests[i])
		return err
	})
	if err = errors.Join(err, listener.Wait()); err != nil || len(lateness) < len(requests) {
		return nil, errors.Join(err, fmt.Errorf("heard of %d closes, of %d", len(lateness), len(requests)))
	}
	_, err = p.audit(ctx, audit.DefaultGrace)
	return percentiles("late", lateness), err
}

// closeAtOnce gives every order the same deadline, which no command can, and measures from then until the stock is back.
func closeAtOnce(ctx context.Context, p *pipeline) (figures, error) {
	if err := enqueue(ctx, p.log, p.sale.requests); err != nil {
		return nil, err
	}
	if _, err := p.serve(ctx, "--role=consumer", "--sweep-every=0"); err != nil {
		return nil, err
	}
	if err := p.awaitDecided(ctx); err != nil {
		return nil, err
	}
	deadline := domain.TimeOf(time.Now()).Add(domain.Duration(len(p.sale.requests)/20) + domain.Second)
	if _, err := p.db.ExecContext(ctx, "UPDATE orders SET pay_by = ?, due_at = ?", deadline, deadline); err != nil {
		return nil, err
	}
	if err := p.wakeAt(ctx, deadline); err != nil {
		return nil, err
	}
	if late := time.Since(deadline.Std()); late > 0 {
		return nil, fmt.Errorf("setting the deadline took until %v after it", late)
	}
	if err := errors.Join(p.awaitSettled(ctx), p.awaitDelivered(ctx)); err != nil {
		return nil, err
	}
	measured := figures{"burst-s": time.Since(deadline.Std()).Seconds()}
	_, err := p.audit(ctx, 0)
	return measured, err
}

func (p *pipeline) wakeAt(ctx context.Context, at domain.Time) error {
	url, err := stacktest.RabbitMQ.URL()
	if err != nil {
		return err
	}
	timer, err := rabbitmq.Open(ctx, rabbitmq.Config{URL: url, Namespace: p.namespace})
	if err != nil {
		return err
	}
	p.closeLater(timer)
	activity, _ := p.sale.offer(0)
	return timer.Set(ctx, domain.TimeOf(time.Now()), []broker.Wakeup{{At: at, Activities: []domain.ActivityID{activity}}})
}
