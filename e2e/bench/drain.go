package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/e2e/rig"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/tablelog"
)

func drainOnStack(sale *sale) contestant {
	const name = "pintuan"
	return onStack(name, sale, func(ctx context.Context, p *pipeline) (figures, error) { return p.measureDrain(ctx, name) })
}

func (p *pipeline) measureDrain(ctx context.Context, name string) (figures, error) {
	drained, err := p.drain(ctx)
	if err != nil {
		return nil, err
	}
	_, err = p.audit(ctx, audit.DefaultGrace)
	return drained.figures(name, len(p.sale.requests)), err
}

// spell is a stretch of work by consumers.
type spell struct {
	elapsed time.Duration
	cpu     figures
	// peakRSS is that of the largest consumer, in bytes.
	peakRSS int64
}

// figures has details only for the workload's one "pintuan", since their names tell no contestant from another.
func (s spell) figures(name string, orders int) figures {
	measured := figures{name: perSecond(orders, s.elapsed)}
	if name == "pintuan" {
		maps.Copy(measured, s.cpu)
		measured["detail-rss-mb"] = float64(s.peakRSS) / 1e6
	}
	return measured
}

// drain queues the whole sale, and times the consumers on it.
func (p *pipeline) drain(ctx context.Context) (spell, error) {
	if err := enqueue(ctx, p.log, p.sale.requests); err != nil {
		return spell{}, err
	}
	return p.timeConsumers(ctx, p.firstPlaced, p.awaitDecided)
}

// firstPlaced looks only at the first request of each activity, since the table may hold millions of older orders.
func (p *pipeline) firstPlaced(ctx context.Context) (int64, error) {
	var ids []any
	for _, request := range onePerActivity(slices.All(p.sale.requests)) {
		ids = append(ids, string(request.OrderID))
	}
	return p.count(ctx, "SELECT MIN(placed_at) FROM orders WHERE order_id IN (?"+strings.Repeat(",?", len(ids)-1)+")", ids...)
}

// timeConsumers starts the consumers, and stops them afterwards. The clock runs from their
// first transaction, whose time began gives, until done returns and the outbox is empty.
func (p *pipeline) timeConsumers(ctx context.Context, began func(context.Context) (int64, error), done func(context.Context) error) (timed spell, err error) {
	meter := startCPUMeter()
	servers, err := p.serveMany(ctx, p.sale.options.Consumers, "--role=consumer")
	if err != nil {
		return timed, err
	}
	if err := done(ctx); err != nil {
		return timed, err
	}
	if err := p.awaitDelivered(ctx); err != nil {
		return timed, err
	}
	end := time.Now()
	var pids []int
	for _, server := range servers {
		peak, err := server.PeakRSS()
		if err != nil {
			return timed, err
		}
		pids, timed.peakRSS = append(pids, server.PID()), max(timed.peakRSS, peak)
	}
	timed.cpu = meter.per100k(len(p.sale.requests), pids...)
	start, err := began(ctx)
	timed.elapsed = end.Sub(domain.Time(start).Std())
	return timed, errors.Join(err, p.stopServers())
}

// peakMemory is a consumer's peak RSS in megabytes while it decides the first requests of its queue.
func peakMemory(name string, sale *sale, first int) contestant {
	return onStack(name, sale, func(ctx context.Context, p *pipeline) (figures, error) {
		if err := enqueue(ctx, p.log, sale.requests); err != nil {
			return nil, err
		}
		server, err := p.serve(ctx, "--role=consumer")
		if err != nil {
			return nil, err
		}
		if err := p.awaitHeld(ctx, min(first, len(sale.requests))); err != nil {
			return nil, err
		}
		peak, err := server.PeakRSS()
		if err = errors.Join(err, p.stopServers()); err != nil {
			return nil, err
		}
		_, err = p.auditSoFar(ctx, audit.DefaultGrace)
		return figures{name: float64(peak) / 1e6}, err
	})
}

func drainEmbedded(sale *sale) contestant {
	const name = "pintuan"
	return onEmbedded(name, sale, func(ctx context.Context, p *pipeline) (figures, error) { return p.measureDrain(ctx, name) })
}

// onEmbedded is the default set-up: SQLite, the log in a table and timers in memory.
func onEmbedded(name string, sale *sale, measure measurement) contestant {
	return contestant{name: name, run: func(ctx context.Context, _ int) (figures, error) {
		s := &shop{sale: sale}
		return s.visit(ctx, s.openFile, func(*shop) (figures, error) {
			log := tablelog.New(ledger.Of(s.store))
			s.closeLater(log)
			p := &pipeline{shop: s, log: log, options: rig.Options{Flags: []string{"--data-dir=" + s.url}}}
			return measure(ctx, p)
		})
	}}
}
