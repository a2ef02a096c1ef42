package httpapi

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/producer"
)

// maxWait is what a longer ?wait is cut to.
const maxWait = 30 * time.Second

// Queued says that a command is durable in the log, and not known to be decided.
type Queued struct {
	OrderID  domain.OrderID  `json:"orderId,omitzero"`
	RefundID domain.RefundID `json:"refundId,omitzero"`
	GroupID  domain.GroupID  `json:"groupId,omitzero"`
	Status   string          `json:"status" enum:"queued"`
}

func (q Queued) respond(w http.ResponseWriter) error {
	q.Status = "queued"
	return respond(w, http.StatusAccepted, &q)
}

// submit queues a command and, if the request asks for it, waits for its answer.
func submit[C validator](a *API, r *http.Request, send func(context.Context, C) (producer.Ticket, error), command C) (domain.Answer, error) {
	wait, err := waitOf(r)
	if err != nil {
		return domain.Answer{}, err
	}
	ticket, err := bounded(r, send, command)
	if err != nil || wait == 0 {
		return domain.Answer{}, err
	}
	return a.await(r.Context(), ticket, wait), nil
}

// await never fails: whatever ends the wait, the command is queued.
func (a *API) await(ctx context.Context, ticket producer.Ticket, wait time.Duration) domain.Answer {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	defer context.AfterFunc(a.stopping, cancel)()
	answer, _ := ticket.Wait(ctx)
	return answer
}

func waitOf(r *http.Request) (time.Duration, error) {
	if r.URL.RawQuery == "" {
		return 0, nil
	}
	// Nearly every request has this form, which needs no parsing of the query.
	if wait, err := time.ParseDuration(strings.TrimPrefix(r.URL.RawQuery, "wait=")); err == nil && wait >= 0 && r.URL.RawQuery[0] == 'w' {
		return min(wait, maxWait), nil
	}
	query, err := queryOf(r, []*huma.Param{{Name: "wait"}})
	if err != nil || query.Get("wait") == "" {
		return 0, err
	}
	wait, err := time.ParseDuration(query.Get("wait"))
	if err != nil || wait < 0 {
		return 0, &Problem{Status: http.StatusBadRequest, Field: "wait", Detail: "wait must be a duration such as 2s or 500ms"}
	}
	return min(wait, maxWait), nil
}
