package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
)

func grownTargets() []target {
	return []target{
		measureOf("drain", "pintuan", ordersPerSecond).against("empty").atLeast(0.7),
		measureOf("the API's worst query", "api:", "ms").against("small-api:").atMost(1.3),
		measureOf("the console's worst query", "console:", "ms").against("small-console:").atMost(1.3),
		measureOf("the sweep", "sweep:", "ms").against("small-sweep:").atMost(1.3),
		measureOf("table scans", "scans", "statements").none(),
	}
}

// grown compares a database of 5,000,000 orders with a small one for queries, and with an empty one for drain-hot.
// It is filled once and audited once, after the last round, when it holds the orders of every round too.
func grown(ctx context.Context, r *referee) (_ figures, err error) {
	h := newHistory(r.options)
	defer func() { err = errors.Join(err, h.close(ctx)) }()
	measured, err := h.fill(ctx)
	if err != nil {
		return nil, fmt.Errorf("fill: %w", err)
	}
	drained := 0
	// The queries come first, while the large database holds nothing but copies of the small one.
	for _, contestants := range [][]contestant{{h.queries()}, h.drains(&drained)} {
		e := &entry{name: "grown", contestants: contestants}
		if r.compete(ctx, e); e.err != nil {
			return nil, e.err
		}
		maps.Copy(measured, e.medians)
	}
	printQueries(measured)
	scans, err := h.large.scans(ctx, h.tables)
	if err != nil {
		return nil, err
	}
	measured["scans"] = float64(scans)
	return measured, h.large.auditHolds(ctx, copies*len(h.seed.sale.requests)+drained)
}

// drains gives each round a sale of its own, later than the one before, and counts the orders that the large database gains.
func (h *history) drains(drained *int) []contestant {
	o, shape := h.seed.sale.options, hot
	// No order may fall due before the audit.
	shape.payTimeout = domain.Hour
	var sale *sale
	empty := onDemand("empty", func() contestant {
		o.Seed, shape.day, shape.prefix = o.Seed+1, shape.day+1, fmt.Sprint("day-", shape.day+1, "-")
		sale = newSale(o, shape, drainRequests)
		return drainOnStack(sale)
	})
	large := contestant{name: "pintuan", run: func(ctx context.Context, _ int) (figures, error) {
		if sale == nil {
			return nil, errors.New("the empty database cannot be skipped")
		}
		s := &shop{sale: sale, url: h.large.url}
		*drained += len(sale.requests)
		return s.visit(ctx, s.connect, func(*shop) (figures, error) { return s.drainAmongOthers(ctx) })
	}}
	return []contestant{empty.reporting("pintuan", "empty"), large}
}

// drainAmongOthers leaves the audit to its caller, and checks only that every request was accepted.
func (s *shop) drainAmongOthers(ctx context.Context) (figures, error) {
	p, err := s.openPipeline(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.addTimer(ctx); err != nil {
		return nil, err
	}
	drained, err := p.drain(ctx)
	if err != nil {
		return nil, err
	}
	product, err := s.store.Product(ctx, s.sale.requests[0].ProductID)
	if err == nil && int(product.Held) != len(s.sale.requests) {
		err = fmt.Errorf("%d of %d requests were accepted", product.Held, len(s.sale.requests))
	}
	return drained.figures("pintuan", len(s.sale.requests)), err
}

// auditHolds fails unless the audit passes, and has seen so many orders.
func (s *shop) auditHolds(ctx context.Context, orders int) error {
	start := time.Now()
	summary, err := s.auditSoFar(ctx, audit.DefaultGrace)
	if err != nil {
		return err
	}
	if decided(summary) != orders {
		return fmt.Errorf("there should be %d orders, but they are %v", orders, summary.Orders)
	}
	fmt.Printf("  the audit passed in %.1f s: orders %v, groups %v, payments %d\n", time.Since(start).Seconds(), summary.Orders, summary.Groups, summary.Payments)
	return nil
}
