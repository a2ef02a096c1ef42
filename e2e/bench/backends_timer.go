package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// The orders whose lateness is measured.
const (
	briefOrders, briefRate = 1500, 250
	briefActivities        = 20
	briefProduct           = "brief"
	briefTimeout           = 2 * domain.Second
	// giveUpAfter is how long a timer may take after the last deadline.
	giveUpAfter = 30 * time.Second
)

func briefActivity(number int) domain.ActivityID {
	return domain.ActivityID(fmt.Sprint("brief-", number%briefActivities))
}

func (p *pipeline) openBriefActivities(ctx context.Context) error {
	now := domain.TimeOf(time.Now())
	requests := []engine.Request{{Command: domain.AdjustStock{ProductID: briefProduct, AdjustmentID: "opening", Delta: 1_000_000}}}
	for number := range briefActivities {
		requests = append(requests, engine.Request{Command: domain.PutActivity{ActivityID: briefActivity(number), Settings: domain.Settings{
			StartsAt: now.Add(-domain.Hour), EndsAt: now.Add(domain.Day), GroupSize: 2, GroupTTL: domain.Day, PayTimeout: briefTimeout,
			Items: []domain.Item{{ProductID: briefProduct, Price: new(price)}},
		}}})
	}
	_, err := ledger.Of(p.store).Apply(ctx, requests)
	return err
}

// measureTimer lets an order time out first, so that the consumer's start is not measured.
func (p *pipeline) measureTimer(ctx context.Context, name string) (measured figures, err error) {
	url, err := p.useBackEnd(name)
	if err != nil {
		return nil, err
	}
	flags, label := []string{"--timer=" + url}, "timer-"+name
	if name != "scan" {
		flags = append(flags, "--sweep-every=0")
	}
	err = p.whileServing(ctx, flags, func() error {
		if _, _, err := p.timeOut(ctx, "first-"+name, 1); err != nil {
			return err
		}
		wakeups, err := p.setWaiting(ctx, url)
		if err != nil {
			return err
		}
		lateness, open, err := p.timeOut(ctx, label, p.sale.options.scaled(briefOrders))
		if err != nil {
			return err
		}
		measured = percentiles(label, lateness)
		measured["detail-"+label+"-wakeups"] = float64(wakeups)
		if open > 0 {
			measured[label+"-never-closed"] = float64(open)
		}
		return nil
	})
	return measured, err
}

// setWaiting sets the wake-ups of the sale's orders. A consumer gives none that far ahead to a timer in memory.
func (p *pipeline) setWaiting(ctx context.Context, url string) (int, error) {
	opened, err := p.openBackEnds(ctx, backend.Config{Timer: url})
	if err != nil {
		return 0, err
	}
	if _, volatile := opened.Timer.(interface{ Volatile() }); volatile || opened.Timer == nil {
		return 0, nil
	}
	var deadlines []domain.Deadline
	horizon := domain.TimeOf(time.Now()).Add(2 * domain.Hour)
	err = ledger.Of(p.store).Deadlines(ctx, 0, horizon, func(deadline domain.Deadline) { deadlines = append(deadlines, deadline) })
	if err != nil {
		return 0, err
	}
	// Orders of one activity that are due in the same millisecond share an entry of deadlines.
	waiting, err := p.count(ctx, "SELECT COUNT(*) FROM orders WHERE due_at > 0 AND due_at <= ?", horizon)
	if err != nil || waiting < int64(len(p.sale.requests)) {
		return 0, errors.Join(err, fmt.Errorf("%d deadlines are waiting, of %d", waiting, len(p.sale.requests)))
	}
	wakeups := broker.WakeupsFor(deadlines)
	for chunk := range slices.Chunk(wakeups, 1000) {
		if err := opened.Timer.Set(ctx, domain.TimeOf(time.Now()), chunk); err != nil {
			return 0, err
		}
	}
	return len(wakeups), nil
}

// timeOut places orders at a steady rate, and gives how late each closed. One that is still open counts with its lateness so far.
func (p *pipeline) timeOut(ctx context.Context, label string, count int) (lateness []time.Duration, open int64, err error) {
	_, err = openLoop(ctx, count, briefRate, func(i int) error {
		id := fmt.Sprint(label, "-", i)
		return enqueue(ctx, p.log, []domain.Place{{
			OrderID: domain.OrderID(id), UserID: domain.UserID(id), ActivityID: briefActivity(i), ProductID: briefProduct, Quantity: 1,
		}})
	})
	if err != nil {
		return nil, 0, err
	}
	giveUp := time.Now().Add(briefTimeout.Std() + giveUpAfter)
	err = p.until(ctx, func() (bool, error) {
		closed, err := p.count(ctx, "SELECT COUNT(*) FROM orders WHERE order_id LIKE ? AND closed_at > 0", label+"-%")
		open = int64(count) - closed
		return open == 0 || time.Now().After(giveUp), err
	})
	if err == nil {
		lateness, err = p.readLateness(ctx, label)
	}
	if err == nil && (len(lateness) != count || slices.Min(lateness) < 0) {
		err = fmt.Errorf("%d of %d orders were placed, or one closed early", len(lateness), count)
	}
	return lateness, open, err
}

func (p *pipeline) readLateness(ctx context.Context, label string) (lateness []time.Duration, err error) {
	rows, err := p.db.QueryContext(ctx, "SELECT COALESCE(NULLIF(closed_at, 0), ?) - pay_by FROM orders WHERE order_id LIKE ?", domain.TimeOf(time.Now()), label+"-%")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var late domain.Duration
		if err := rows.Scan(&late); err != nil {
			return nil, err
		}
		lateness = append(lateness, late.Std())
	}
	return lateness, rows.Err()
}
