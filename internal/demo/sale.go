package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/producer"
)

const (
	activity domain.ActivityID = "lychee-sale"
	product  domain.ProductID  = "lychees"
	price    domain.Money      = 2990
	stock    domain.Units      = 2800

	buyers  = 30_000
	leaders = 1000
	// inFlight is how many requests the shop's web tier sends at once.
	inFlight = 2000

	groupSize  = 3
	payTimeout = 3 * domain.Second
	groupTTL   = 4 * domain.Second
)

type sale struct {
	out      io.Writer
	parts    *backend.Backend
	producer *producer.Producer
	began    time.Time
	speaking sync.Mutex
}

// request is what a buyer asks for. The first buyers open groups, and all others try to join one.
func request(buyer int) domain.Place {
	place := domain.Place{OrderID: orderOf(buyer), ActivityID: activity, ProductID: product, UserID: domain.UserID(fmt.Sprint(buyer)), Quantity: 1}
	if buyer >= leaders {
		place.GroupID = domain.GroupID(orderOf(buyer % leaders))
	}
	return place
}

func orderOf(buyer int) domain.OrderID { return domain.OrderID(fmt.Sprintf("order-%05d", buyer)) }

// run takes one step after another, so that nothing depends on which goroutine is quicker.
func (s *sale) run(ctx context.Context, clock *pausedClock) error {
	if err := s.open(ctx, clock.now()); err != nil {
		return err
	}
	winners, err := s.spike(ctx)
	if err != nil {
		return err
	}
	s.say("Every request has its outcome. Most winners pay; some cancel, walk away, or pay late or twice.")
	if err := s.reactTo(ctx, domain.EventOrderPlaced, winners); err != nil {
		return err
	}
	s.say("The payments are in. The sale's clock, which has waited for the buyers, now runs.")
	if err := clock.runWhile(func() error { return s.awaitCounts(ctx, allSettled) }); err != nil {
		return err
	}
	s.say("The deadlines have passed: every group has formed or failed.")
	// Only those who pay late react to this, and their orders are all closed.
	return s.reactTo(ctx, domain.EventOrderClosed, winners)
}

func (s *sale) open(ctx context.Context, now domain.Time) error {
	fmt.Fprintf(s.out, "A group buy: %d boxes of lychees at %s, in groups of %d. Buyers have %v to pay, and groups %v to form.\n",
		stock, yuan(price), groupSize, payTimeout, groupTTL)
	fmt.Fprint(s.out, "It runs on the embedded default: SQLite, a table as the queue, and timers in memory.\n\n")
	return s.execute(ctx,
		domain.AdjustStock{ProductID: product, AdjustmentID: "harvest", Delta: stock},
		domain.PutActivity{ActivityID: activity, Settings: domain.Settings{
			StartsAt: now.Add(-domain.Minute), EndsAt: now.Add(domain.Hour), GroupSize: groupSize, GroupTTL: groupTTL, PayTimeout: payTimeout,
			TurnAway: true,
			Items:    []domain.Item{{ProductID: product, Price: new(price)}},
		}},
	)
}

func (s *sale) execute(ctx context.Context, commands ...domain.Command) error {
	for _, command := range commands {
		if _, err := s.parts.Store.Execute(ctx, command); err != nil {
			return err
		}
	}
	return nil
}

// spike returns the orders that were placed. As many buyers as there are boxes are queued first, so the same ones always win.
func (s *sale) spike(ctx context.Context) (winners []*domain.Order, err error) {
	tickets := make([]producer.Ticket, stock)
	if err := s.send(ctx, tickets, 0, leaders); err != nil {
		return nil, err
	}
	s.say("%d buyers open groups, and %d more rush to join them.", leaders, buyers-leaders)
	if err := s.send(ctx, tickets, leaders, int(stock)); err != nil {
		return nil, err
	}
	winners = make([]*domain.Order, stock)
	err = forEachBuyer(ctx, 0, len(winners), func(ctx context.Context, buyer int) error {
		answer, err := tickets[buyer].Wait(ctx)
		winners[buyer] = answer.Order
		return err
	})
	if err == nil {
		err = forEachBuyer(ctx, len(winners), buyers, s.comeTooLate)
	}
	s.say("The boxes are gone. The door has turned %d buyers away, with nothing queued or stored.", s.producer.TurnedAway()[domain.SoldOut])
	return winners, err
}

// comeTooLate waits for the refusal of a request that the door lets through, as it does when it is unsure.
func (s *sale) comeTooLate(ctx context.Context, buyer int) error {
	ticket, err := s.producer.Place(ctx, request(buyer))
	if _, turnedAway := errors.AsType[*producer.TurnedAwayError](err); turnedAway {
		return nil
	}
	if err == nil {
		_, err = ticket.Wait(ctx)
	}
	return err
}

func (s *sale) send(ctx context.Context, tickets []producer.Ticket, from, to int) error {
	return forEachBuyer(ctx, from, to, func(ctx context.Context, buyer int) (err error) {
		tickets[buyer], err = s.producer.Place(ctx, request(buyer))
		return err
	})
}

// forEachBuyer makes up to inFlight calls at once.
func forEachBuyer(ctx context.Context, from, to int, call func(ctx context.Context, buyer int) error) error {
	calls, ctx := errgroup.WithContext(ctx)
	for worker := range inFlight {
		calls.Go(func() (err error) {
			for buyer := from + worker; buyer < to && err == nil; buyer += inFlight {
				err = call(ctx, buyer)
			}
			return err
		})
	}
	return calls.Wait()
}

// reactTo has the buyer of each order hear of event, and waits until all that they do is decided.
func (s *sale) reactTo(ctx context.Context, event domain.EventType, orders []*domain.Order) error {
	acting, ctx := errgroup.WithContext(ctx)
	for _, order := range orders {
		(&crowd{s, acting}).react(ctx, event, order)
	}
	return acting.Wait()
}

// orderCounts is how many of the sale's orders are in each status.
type orderCounts = map[domain.OrderStatus]int64

func allSettled(orders orderCounts) bool {
	return orders[domain.OrderUnpaid]+orders[domain.OrderPaid] == 0
}

// awaitCounts polls until reached is true. A count reads every order, so it rests for several times as long as one took.
func (s *sale) awaitCounts(ctx context.Context, reached func(orderCounts) bool) error {
	for {
		began := time.Now()
		stats, err := s.parts.Store.ActivityStats(ctx, activity)
		if err != nil || reached(stats.Orders) {
			return err
		}
		time.Sleep(max(tick, 3*time.Since(began)))
	}
}

// say tells of a step as it happens.
func (s *sale) say(format string, counts ...any) {
	s.speaking.Lock()
	defer s.speaking.Unlock()
	fmt.Fprintf(s.out, "%5.1fs  %s\n", time.Since(s.began).Seconds(), fmt.Sprintf(format, counts...))
}

func yuan(fen domain.Money) string { return fmt.Sprintf("¥%d.%02d", fen/100, fen%100) }
