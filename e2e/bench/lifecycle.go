package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
)

func lifecycle(o options) []contestant {
	theirs := hot
	theirs.payTimeout = domain.MinTimeout
	return []contestant{ourLifecycle(o, false), lifecycleBehindGate(newSale(o, theirs, redisGateRequests/2))}
}

func drainTiers(o options) []contestant {
	return []contestant{ourLifecycle(o, true), ourLifecycle(o, false).reporting("pintuan", "lifecycle")}
}

func ourLifecycle(o options, tiers bool) contestant {
	shape := hot
	// No order may time out before the last is placed.
	shape.payTimeout, shape.tiers = domain.Duration(o.scaled(6000))+3*domain.Second, tiers
	return lifecycleOnStack(newSale(o, shape, 90_000))
}

// pays reports whether a group's members pay. One group in five never does.
func pays(group int) bool { return group%5 != 0 }

func (s *sale) payment(request int) domain.Pay {
	order := s.requests[request]
	return domain.Pay{
		PaymentID: domain.PaymentID(fmt.Sprintf("4200%024d", request)), OrderID: order.OrderID, ActivityID: order.ActivityID,
		Amount: price * domain.Money(order.Quantity), Channel: "wechat",
	}
}

// payments are in the order of their requests.
func (s *sale) payments() []domain.Pay {
	paying := make([]bool, len(s.requests))
	for group, members := range s.groups {
		for _, member := range members {
			paying[member] = pays(group)
		}
	}
	var payments []domain.Pay
	for request := range s.requests {
		if paying[request] {
			payments = append(payments, s.payment(request))
		}
	}
	return payments
}

// lifecycleOnStack adds up two spells of work: placing every order, and then
// paying, forming and timing out. The consumer is stopped while the deadlines
// pass, so that neither spell has any waiting in it.
func lifecycleOnStack(sale *sale) contestant {
	return onStack("pintuan", sale, func(ctx context.Context, p *pipeline) (figures, error) {
		// The stop between the spells is no outage to wait for.
		p.options = p.options.With("--outage-grace=0")
		placing, err := p.drain(ctx)
		if err != nil {
			return nil, err
		}
		allDue := time.Now().Add(sale.payTimeout.Std())
		if held, err := p.held(ctx); err != nil || held != int64(len(sale.requests)) {
			return nil, errors.Join(err, fmt.Errorf("placing took so long that only %d of %d orders are left to pay", held, len(sale.requests)))
		}
		if err := enqueue(ctx, p.log, sale.payments()); err != nil {
			return nil, err
		}
		time.Sleep(time.Until(allDue))
		settling, err := p.timeConsumers(ctx, p.firstPaid, p.awaitSettled)
		if err != nil {
			return nil, err
		}
		measured := figures{
			"pintuan":      perSecond(len(sale.requests), placing.elapsed+settling.elapsed),
			"detail-place": placing.elapsed.Seconds(), "detail-settle": settling.elapsed.Seconds(),
		}
		return measured, p.auditLifecycle(p.audit(ctx, audit.DefaultGrace))
	})
}

func (s *shop) firstPaid(ctx context.Context) (int64, error) {
	return s.count(ctx, "SELECT MIN(received_at) FROM payments")
}

// awaitSettled returns once no stock is held.
func (s *shop) awaitSettled(ctx context.Context) error {
	return s.until(ctx, func() (bool, error) {
		held, err := s.held(ctx)
		return held == 0, err
	})
}

func (s *shop) auditLifecycle(summary audit.Summary, err error) error {
	paid := len(s.sale.payments())
	if err == nil && (summary.Orders[domain.OrderConfirmed] != paid || summary.Orders[domain.OrderClosed] != len(s.sale.requests)-paid) {
		err = fmt.Errorf("%d orders should be confirmed and the rest closed, but they are %v", paid, summary.Orders)
	}
	if err == nil && s.sale.tiers && summary.Refunds != paid {
		err = fmt.Errorf("each of %d members should have a refund, but there are %d", paid, summary.Refunds)
	}
	return err
}
