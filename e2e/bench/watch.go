package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// auditSoFar fails unless the promises hold.
func (s *shop) auditSoFar(ctx context.Context, grace domain.Duration) (audit.Summary, error) {
	var first audit.Violation
	summary, err := audit.Run(ctx, ledger.Of(s.store).DB, grace, func(violation audit.Violation) { first = cmp.Or(first, violation) })
	if err == nil && summary.Violations > 0 {
		err = fmt.Errorf("the audit found %d violations, first %v", summary.Violations, first)
	}
	return summary, err
}

// audit also fails unless every request has become an order row, and all that had stock were accepted.
func (s *shop) audit(ctx context.Context, grace domain.Duration) (audit.Summary, error) {
	summary, err := s.auditSoFar(ctx, grace)
	if err != nil {
		return summary, err
	}
	accepted, want := decided(summary)-summary.Orders[domain.OrderRejected], min(len(s.sale.requests), int(s.sale.stock))
	if decided(summary) != len(s.sale.requests) || accepted != want {
		return summary, fmt.Errorf("of %d requests, %d should be accepted, but the orders are %v", len(s.sale.requests), want, summary.Orders)
	}
	return summary, nil
}

func decided(summary audit.Summary) (orders int) {
	for _, count := range summary.Orders {
		orders += count
	}
	return orders
}

func (s *shop) count(ctx context.Context, query string, args ...any) (count int64, err error) {
	err = s.db.QueryRowContext(ctx, query, args...).Scan(&count)
	return count, err
}

func (s *shop) held(ctx context.Context) (int64, error) {
	return s.count(ctx, "SELECT SUM(held) FROM products")
}

// awaitHeld returns once orders hold at least so many units.
func (s *shop) awaitHeld(ctx context.Context, units int) error {
	return s.until(ctx, func() (bool, error) {
		held, err := s.held(ctx)
		return held >= int64(units), err
	})
}

// until polls a condition, gently enough not to disturb what is measured. It gives up if a server has ended.
func (s *shop) until(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if err := s.serversRun(); err != nil {
			return err
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *shop) serversRun() error {
	for _, server := range s.servers {
		select {
		case <-server.Exited():
			return fmt.Errorf("pintuan serve has ended\n%s", server.Output())
		default:
		}
	}
	return nil
}

func perSecond(count int, elapsed time.Duration) float64 { return float64(count) / elapsed.Seconds() }
