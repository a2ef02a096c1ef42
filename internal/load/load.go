// Package load drives a spike of orders at a running system over HTTP, in a sale of its own.
package load

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/status"
	"github.com/pintuan-go/pintuan/store"
)

// Bounds of a Config.
const (
	MostOrders     = 1_000_000
	MostClients    = 1000
	LongestTimeout = 30 * time.Minute
)

const (
	// Prefix starts every id that a run makes.
	Prefix    = "load-test-"
	pollEvery = 100 * time.Millisecond
)

// Config describes a run. Every field is required.
type Config struct {
	URL   *url.URL
	Token string
	// Orders are sent by Clients at once, each as soon as its last was answered, for Stock units.
	Orders, Clients, Stock int
	// Timeout bounds the whole run.
	Timeout time.Duration
	// Progress hears of steps as they are done, from any goroutine. An order is two: sent and decided.
	Progress func(steps int)
}

type spike struct {
	Config
	client client
	id     string
	tally  *tally
}

// Run returns a summary once anything was sent, also with an error.
func Run(ctx context.Context, config Config) (*Summary, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, config.Timeout, fmt.Errorf("--timeout of %v ran out", config.Timeout))
	defer cancel()
	s := spike{Config: config, id: Prefix + ulid.Make().String()}
	s.client = client{config.URL, config.Token, &http.Transport{MaxIdleConnsPerHost: config.Clients}}
	defer s.client.transport.CloseIdleConnections()
	err := s.openSale(ctx)
	if err == nil {
		s.tally, err = newTally(s.id)
	}
	if err != nil {
		return nil, err
	}
	s.sendAll(ctx)
	if err = s.awaitOutcomes(ctx); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	summary := s.tally.summary()
	if summary.Failed > 0 {
		err = errors.Join(err, fmt.Errorf("%d requests failed, the first with: %w", summary.Failed, s.tally.firstFailure))
	}
	return summary, err
}

func (s *spike) status(ctx context.Context) (status.Reading, error) {
	reading, err := get[status.Reading](ctx, s.client, "status", nil)
	if err == nil && (reading.Database == nil || reading.Queue == nil) {
		err = fmt.Errorf("the system is not whole; unavailable: %q", reading.Unavailable)
	}
	return reading, err
}

// openSale makes a sale that ends by itself. Nobody pays, so no refund ever comes of it.
func (s *spike) openSale(ctx context.Context) error {
	reading, err := s.status(ctx)
	if err != nil {
		return err
	}
	now, product := reading.Database.Time, domain.ProductID(s.id)
	stock := &domain.AdjustStock{ProductID: product, AdjustmentID: "first", Delta: domain.Units(s.Stock)}
	if _, err := call[struct{}](ctx, s.client, http.MethodPost, "products/"+s.id+"/stock", "", stock); err != nil {
		return err
	}
	// Stock that came back during the run would be sold again, and blur the outcomes.
	lasts := domain.DurationOf(s.Timeout) + domain.Second
	_, err = call[struct{}](ctx, s.client, http.MethodPut, "activities/"+s.id, "", &domain.Settings{
		StartsAt: now.Add(-domain.Minute), EndsAt: now.Add(lasts + domain.Minute), GroupSize: domain.MinGroupSize, GroupTTL: lasts, PayTimeout: lasts,
		TurnAway: true,
		Items:    []domain.Item{{ProductID: product, Price: new(domain.Money(100))}},
	})
	return err
}

func (s *spike) sendAll(ctx context.Context) {
	var clients sync.WaitGroup
	var taken atomic.Int64
	for range s.Clients {
		clients.Go(func() {
			for n := taken.Add(1); n <= int64(s.Orders) && ctx.Err() == nil; n = taken.Add(1) {
				s.place(ctx, s.id+"-"+strconv.FormatInt(n, 10))
			}
		})
	}
	clients.Wait()
	s.tally.sentIn = time.Since(s.tally.began)
}

func (s *spike) place(ctx context.Context, id string) {
	began := time.Now()
	code, _, err := send(ctx, s.client, http.MethodPost, "orders", "", &domain.Place{
		OrderID: domain.OrderID(id), UserID: domain.UserID(id), ActivityID: domain.ActivityID(s.id), ProductID: domain.ProductID(s.id), Quantity: 1,
	})
	if err == nil || ctx.Err() == nil {
		s.tally.answered(code, err, time.Since(began))
		s.Progress(1)
	}
}

// awaitOutcomes watches the lane, which is cheap, and lists the orders only when that has passed the last of them.
func (s *spike) awaitOutcomes(ctx context.Context) error {
	var last, shown int64
	for {
		reading, err := s.status(ctx)
		if err != nil {
			return err
		}
		lane := reading.Queue.Order
		if last == 0 {
			last = lane.Appended
		}
		done := max(shown, int64(s.Orders)-max(0, last-lane.Decided()))
		s.Progress(int(done - shown))
		if shown = done; lane.Decided() >= last {
			s.tally.decidedIn = time.Since(s.tally.began)
			if err := s.countOutcomes(ctx); err != nil || s.tally.counts.Decided >= s.tally.counts.Accepted {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

func (s *spike) countOutcomes(ctx context.Context) error {
	type outcome struct {
		Status domain.OrderStatus `json:"status"`
		Reason domain.Reason      `json:"reason"`
	}
	counts := &s.tally.counts
	counts.Decided, counts.Placed, counts.Rejected = 0, 0, map[domain.Reason]int{}
	query := url.Values{"activityId": {s.id}, "limit": {strconv.Itoa(store.MaxPageSize)}}
	for {
		page, err := get[store.Page[outcome]](ctx, s.client, "orders", query)
		for _, order := range page.Items {
			counts.Decided++
			if order.Status == domain.OrderRejected {
				counts.Rejected[order.Reason]++
			} else {
				counts.Placed++
			}
		}
		if err != nil || page.NextCursor == "" {
			return err
		}
		query.Set("cursor", page.NextCursor)
	}
}
