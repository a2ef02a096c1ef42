//go:build linux

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/e2e/chaos/books"
)

const (
	tick = 25 * time.Millisecond
	// mostPending holds new buyers back while the API does not answer.
	mostPending = 800
	// mostUndecided does so while the consumers are far behind, so that a slow machine builds no endless backlog.
	mostUndecided = 1500
)

// trade starts work until open ends, and returns once all of it is acknowledged or ctx ends.
func (s *shop) trade(ctx, open context.Context, rate int, seed uint64) {
	var working sync.WaitGroup
	defer working.Wait()
	working.Go(func() {
		for Pause(open, 500*time.Millisecond) {
			s.supply(ctx, scarce, int64(rate/60+1))
		}
	})
	working.Go(func() {
		for reported := map[string]bool{}; Pause(open, 250*time.Millisecond); {
			s.sendRefunds(ctx, reported)
		}
	})
	ticks := time.NewTicker(tick)
	defer ticks.Stop()
	// A buyer sends about two commands, so the load makes up for a stall at about one and a half times its rate.
	perTick := max(1, int(0.75*float64(rate)*tick.Seconds()))
	for began, buyers := time.Now(), uint64(0); open.Err() == nil; <-ticks.C {
		behind := int(time.Since(began).Seconds()*float64(rate)) - int(s.commands.Load())
		for range min(perTick, behind/10, mostPending-int(s.pending.Load()), mostUndecided-int(s.undecided.Load())) {
			buyers++
			number := buyers
			working.Go(func() { s.buy(ctx, number, rand.New(rand.NewPCG(seed, number))) })
		}
	}
}

func (s *shop) buy(ctx context.Context, number uint64, random *rand.Rand) {
	sale := pick(random, s.sales)
	order := books.Request{
		OrderID: s.newID("o"), Activity: sale.id, User: fmt.Sprint("u", number/10+random.Uint64N(20)), Quantity: 1 + random.Int64N(2),
		Product: pick(random, []string{plentiful, plentiful, plentiful, plentiful, plentiful, plentiful, plentiful, scarce, scarce, rationed}),
	}
	select {
	case order.Group = <-sale.invitations:
	default:
		order.Match = random.IntN(4) == 0
	}
	race := random.IntN(50)
	if race <= 2 && sale.turnsAway {
		// These buyers go on without an answer, so theirs must not be a refusal at the door.
		order.Product = plentiful
	}
	switch race {
	case 0:
		// The lanes race: this cancel may overtake its order.
		s.place(ctx, order, 0, false)
		s.cancel(ctx, order, 0)
		return
	case 1: // So may this payment.
		s.place(ctx, order, 0, false)
		s.payAnyhow(ctx, order, prices[order.Product]*order.Quantity, random)
		return
	case 2: // This one is ahead for certain.
		s.payAnyhow(ctx, order, prices[order.Product]*order.Quantity, random)
		s.place(ctx, order, 0, false)
		return
	}
	switch d := s.awaitOutcome(ctx, order); {
	case d == nil:
	case d.Status == turnedAway:
		return
	case d.Status != "rejected":
		if d.Group == order.OrderID {
			sale.invite(d.Group)
		}
		s.settle(ctx, order, d, random)
	case random.IntN(20) == 0:
		s.pay(ctx, order, 990, 0)
	}
	if random.IntN(20) == 0 {
		s.place(ctx, order, time.Second, true)
	}
}

// awaitOutcome places an order, and repeats it a few times to learn the outcome.
func (s *shop) awaitOutcome(ctx context.Context, order books.Request) *decision {
	s.undecided.Add(1)
	defer s.undecided.Add(-1)
	d := s.place(ctx, order, time.Second, false)
	for pause := time.Second; d == nil && pause < 10*time.Second && Pause(ctx, pause); pause *= 2 {
		d = s.place(ctx, order, time.Second, true)
	}
	return d
}

// settle does what a buyer may do with a placed order.
func (s *shop) settle(ctx context.Context, order books.Request, d *decision, random *rand.Rand) {
	upTo := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
	Pause(ctx, upTo(time.Second))
	switch roll := random.IntN(100); {
	case roll < 50:
		s.payAnyhow(ctx, order, d.Amount, random)
	case roll < 58: // The provider repeats its notice.
		s.pay(ctx, order, d.Amount, 1)
	case roll < 70: // At the last moment.
		Pause(ctx, time.Until(d.PayBy)-upTo(200*time.Millisecond))
		s.payAnyhow(ctx, order, d.Amount, random)
	case roll < 76: // Late.
		Pause(ctx, time.Until(d.PayBy)+upTo(2*time.Second))
		s.pay(ctx, order, d.Amount, 0)
	case roll < 80: // Twice.
		s.pay(ctx, order, d.Amount, 0)
		s.pay(ctx, order, d.Amount, 0)
	case roll < 84:
		s.pay(ctx, order, d.Amount-1, 0)
	case roll < 88:
		s.pay(ctx, order, d.Amount, 0)
		Pause(ctx, upTo(time.Second))
		s.cancel(ctx, order, 0)
	case roll < 92:
		s.cancel(ctx, order, 0)
	}
}

// sendRefunds reports the oldest due refunds as done.
func (s *shop) sendRefunds(ctx context.Context, reported map[string]bool) {
	answer, answered := s.call(ctx, http.MethodGet, "/refunds?status=due&limit=100", nil)
	if !answered {
		return
	}
	var page struct {
		Items []struct {
			ID       string `json:"refundId"`
			Activity string `json:"activityId"`
		} `json:"items"`
	}
	s.surprise(json.Unmarshal(answer, &page))
	var sending sync.WaitGroup
	defer sending.Wait()
	for _, refund := range page.Items {
		if reported[refund.ID] {
			continue
		}
		reported[refund.ID] = true
		sending.Go(func() {
			s.command(ctx, "/refunds/"+refund.ID+"/done", fmt.Appendf(nil, `{"activityId":%q,"commandId":"done"}`, refund.Activity),
				func(h *books.History) { h.RefundsDone = append(h.RefundsDone, refund.ID) })
		})
	}
}
