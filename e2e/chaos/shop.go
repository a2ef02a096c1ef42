//go:build linux

package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/e2e/chaos/books"
	"github.com/pintuan-go/pintuan/e2e/rig"
)

// shop is the client. It keeps the history of what was acknowledged.
type shop struct {
	api   *Node
	sales []*sale
	// foreign is nil if the deployment has no Kafka.
	foreign *foreignProducer

	ids atomic.Int64
	// commands counts the distinct ones that were acknowledged, and retries the attempts that were not.
	commands, retries atomic.Int64
	turnedAway        atomic.Int64
	// pending counts the requests that have no answer yet, and undecided the buyers who have no outcome yet.
	pending, undecided atomic.Int64

	mu      sync.Mutex
	history books.History
	// surprises are answers that no sound request should get.
	surprises []error
}

func (s *shop) newID(prefix string) string { return fmt.Sprint(prefix, s.ids.Add(1)) }

func (s *shop) note(write func(*books.History)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	write(&s.history)
}

// call sends the same request until it is acknowledged or ctx ends. The answer is nil for a 202.
func (s *shop) call(ctx context.Context, method, path string, body []byte) (answer []byte, acknowledged bool) {
	answer, _, acknowledged = s.callTimed(ctx, method, path, body)
	return answer, acknowledged
}

// callTimed also tells when its attempts failed.
func (s *shop) callTimed(ctx context.Context, method, path string, body []byte) (answer []byte, failure books.Failure, acknowledged bool) {
	answer, err := s.retry(ctx, func() ([]byte, error) {
		sentAt := time.Now().UnixMilli()
		status, answer, err := s.api.Client().Do(ctx, method, "/v1"+path, body)
		if err != nil || status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests {
			failure.FirstSentAt, failure.LastFailedAt = cmp.Or(failure.FirstSentAt, sentAt), time.Now().UnixMilli()
			return nil, errors.New("the outcome is unknown")
		}
		if failure.FirstSentAt != 0 {
			failure.ResentAt = sentAt
		}
		switch status {
		case http.StatusAccepted:
			return nil, nil
		case http.StatusOK:
			return answer, nil
		}
		if status == http.StatusConflict && strings.HasPrefix(path, "/orders?") {
			return []byte(turnedAway), nil
		}
		return nil, backoff.Permanent(&rig.StatusError{Status: status, Body: string(answer)})
	})
	if err != nil && ctx.Err() == nil {
		s.surprise(fmt.Errorf("%s %s: %w", method, path, err))
	}
	return answer, failure, err == nil
}

// retry pauses for at most a second and a half, which is well within outageGrace.
func (s *shop) retry(ctx context.Context, attempt func() ([]byte, error)) ([]byte, error) {
	s.pending.Add(1)
	defer s.pending.Add(-1)
	return backoff.Retry(ctx, attempt, backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(error, time.Duration) { s.retries.Add(1) }),
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second}))
}

func (s *shop) surprise(err error) {
	if err != nil {
		s.note(func(*books.History) { s.surprises = append(s.surprises, err) })
	}
}

// command posts a new command, and notes it once it is acknowledged.
func (s *shop) command(ctx context.Context, path string, body []byte, write func(*books.History)) (answer []byte) {
	answer, acknowledged := s.call(ctx, http.MethodPost, path, body)
	if acknowledged {
		s.commands.Add(1)
		s.note(write)
	}
	return answer
}

// turnedAway is the status of a request that the door has refused, and stands for its 409.
const turnedAway = "turned away"

// decision is what a buyer learns of an order.
type decision struct {
	Status string    `json:"status"`
	Reason string    `json:"reason"`
	Group  string    `json:"groupId"`
	Amount int64     `json:"amount"`
	PayBy  time.Time `json:"payBy"`
}

// place returns nil unless the order is decided within wait.
func (s *shop) place(ctx context.Context, request books.Request, wait time.Duration, repeat bool) (d *decision) {
	body, err := json.Marshal(request)
	s.surprise(err)
	answer, acknowledged := s.call(ctx, http.MethodPost, "/orders?wait="+wait.String(), body)
	if !acknowledged {
		return nil
	}
	if string(answer) == turnedAway {
		if s.turnedAway.Add(1); repeat {
			s.note(func(h *books.History) { h.TurnedAwayRepeats = append(h.TurnedAwayRepeats, request.OrderID) })
		}
		return &decision{Status: turnedAway}
	}
	if !repeat {
		s.commands.Add(1)
	}
	placement := books.Placement{Request: request, Decided: answer != nil, AcknowledgedAt: time.Now().UnixMilli()}
	if placement.Decided {
		d = new(decision)
		if s.surprise(json.Unmarshal(answer, d)); d.Status == "rejected" {
			placement.Refusal = d.Reason
		} else {
			placement.PayBy = d.PayBy.UnixMilli()
		}
	}
	s.note(func(h *books.History) { h.Placements = append(h.Placements, placement) })
	return d
}

func (s *shop) cancel(ctx context.Context, order books.Request, wait time.Duration) (decided bool) {
	id := s.newID("c")
	body := fmt.Appendf(nil, `{"activityId":%q,"commandId":%q}`, order.Activity, id)
	return s.command(ctx, "/orders/"+order.OrderID+"/cancel?wait="+wait.String(), body, func(h *books.History) {
		h.Cancels = append(h.Cancels, books.Cancel{OrderID: order.OrderID, CommandID: id})
	}) != nil
}

func (s *shop) supply(ctx context.Context, product string, units int64) {
	id := s.newID("a")
	s.command(ctx, "/products/"+product+"/stock", fmt.Appendf(nil, `{"adjustmentId":%q,"delta":%d}`, id, units), func(h *books.History) {
		h.Adjustments = append(h.Adjustments, books.Adjustment{ID: id, Product: product, Delta: units})
	})
}
