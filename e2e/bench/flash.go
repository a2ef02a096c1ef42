package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/e2e/rig"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/producer"
)

const (
	answersPerSecond = "answers/s"
	flashCallers     = 1000
	flashUnits       = 1000
)

// flashSale has a million requests for a thousand units in all. No one joins a group, since its leader may have lost.
func flashSale(o options, shape saleShape) *sale {
	shape.stock, shape.turnAway = domain.Units(max(1, o.scaled(flashUnits)/shape.products)), true
	s := newSale(o, shape, 1_000_000)
	for i := range s.requests {
		s.requests[i].GroupID = ""
	}
	return s
}

func flashHTTP(o options) []contestant {
	sale := flashSale(o, hot)
	return []contestant{pintuanFlash("pintuan", sale, overHTTP), frontOverHTTP("gate-front", sale, false), frontOverHTTP("flag-front", sale, true)}
}

func flashGo(o options) []contestant {
	sale := flashSale(o, hot)
	return []contestant{pintuanFlash("pintuan", sale, throughGo), frontInGo(sale)}
}

// flashVariants has 200 activities on as many products, and the embedded default.
func flashVariants(o options) []contestant {
	one, many := flashSale(o, hot), flashSale(o, saleShape{activities: 200, products: 200, ids: uuids})
	return []contestant{
		pintuanFlash("wide-http", many, overHTTP), pintuanFlash("wide-go", many, throughGo),
		onEmbedded("embedded-http", one, func(ctx context.Context, p *pipeline) (figures, error) {
			return p.flash(ctx, "embedded-http", overHTTP)
		}),
		frontOverHTTP("gate-front", one, false), frontInGo(one).reporting("gate-front", "gate-front-go"),
	}
}

// crowd sends every request and tells its buyer the answer. It calls won with each that has.
type crowd func(ctx context.Context, p *pipeline, server *rig.Server, won func(*domain.Place)) (time.Duration, error)

func overHTTP(ctx context.Context, p *pipeline, server *rig.Server, won func(*domain.Place)) (time.Duration, error) {
	return p.postFlash(ctx, server.Address, won)
}

func throughGo(ctx context.Context, p *pipeline, _ *rig.Server, won func(*domain.Place)) (time.Duration, error) {
	client, err := p.producer()
	if err != nil {
		return 0, err
	}
	return share(ctx, flashCallers, len(p.sale.requests), func(i int) error {
		ticket, err := client.Place(ctx, *p.sale.start(i))
		if _, turnedAway := errors.AsType[*producer.TurnedAwayError](err); turnedAway {
			return nil
		} else if err != nil {
			return err
		}
		answer, err := ticket.Wait(ctx)
		if answer.Verdict == domain.Applied {
			won(&p.sale.requests[i])
		}
		return err
	})
}

func pintuanFlash(name string, sale *sale, send crowd) contestant {
	return onStack(name, sale, func(ctx context.Context, p *pipeline) (figures, error) { return p.flash(ctx, name, send) })
}

func (p *pipeline) flash(ctx context.Context, name string, send crowd) (figures, error) {
	server, err := p.serve(ctx, "--token="+token)
	if err != nil {
		return nil, err
	}
	client := rig.NewClient(server.URL(), token)
	defer client.Close()
	regrets := regretting(p.sale, func(request *domain.Place) error {
		_, err := client.Waiting(10*time.Second).Cancel(ctx, domain.OrderCommand{OrderID: request.OrderID, ActivityID: request.ActivityID})
		return err
	})
	elapsed, err := send(ctx, p, server, regrets.won)
	if err = errors.Join(err, regrets.finish()); err != nil {
		return nil, err
	}
	summary, err := p.auditSoFar(ctx, audit.DefaultGrace)
	if accepted := decided(summary) - summary.Orders[domain.OrderRejected]; err == nil && accepted != int(regrets.winners.Load()) {
		err = fmt.Errorf("%d buyers were told that they won, but the orders are %v", regrets.winners.Load(), summary.Orders)
	}
	measured := figures{name: perSecond(len(p.sale.requests), elapsed), "detail-stored-refusals": float64(summary.Orders[domain.OrderRejected])}
	if name == "pintuan" && err == nil {
		measured["restock-p99-ms"], err = p.restockP99(ctx)
	}
	return measured, err
}

// restockP99 is from a cancel's transaction until that of the order which took its unit. Letting the request in is part of that.
func (s *shop) restockP99(ctx context.Context) (float64, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT (SELECT MIN(placed_at) FROM orders AS later WHERE status IN ('unpaid', 'closed') AND later.activity_id = gone.activity_id
		AND placed_at >= gone.closed_at) - closed_at AS waited FROM orders AS gone WHERE status = 'closed' HAVING waited IS NOT NULL`)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	var waits []float64
	for rows.Next() {
		var waited float64
		err = errors.Join(err, rows.Scan(&waited))
		waits = append(waits, waited)
	}
	if err = errors.Join(err, rows.Err()); err != nil || len(waits) == 0 {
		return 0, errors.Join(err, errors.New("no unit that came back was sold again"))
	}
	slices.Sort(waits)
	return waits[len(waits)*99/100], nil
}

// regrets has a tenth of the winners cancel, one after the other, evenly over the crowd's first nine tenths.
type regrets struct {
	winners atomic.Int64
	pending chan *domain.Place
	done    chan struct{}
	running sync.WaitGroup
	err     error
}

func regretting(sale *sale, cancel func(*domain.Place) error) *regrets {
	count := max(1, sale.options.scaled(flashUnits)/10)
	r := &regrets{pending: make(chan *domain.Place, count), done: make(chan struct{})}
	sale.started.Store(0)
	r.running.Go(func() {
		for nth := 1; nth <= count && r.err == nil; {
			select {
			case <-r.done:
				return
			case <-time.After(time.Millisecond):
			}
			if len(r.pending) > 0 && int(sale.started.Load()) >= len(sale.requests)*9/10*nth/count {
				r.err, nth = cancel(<-r.pending), nth+1
			}
		}
	})
	return r
}

func (r *regrets) won(request *domain.Place) {
	if r.winners.Add(1)%10 == 0 {
		select {
		case r.pending <- request:
		default:
		}
	}
}

func (r *regrets) finish() error {
	close(r.done)
	r.running.Wait()
	return r.err
}
