package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
)

// Message is a parked message as an operator sees it. A list leaves out its key and value.
type Message struct {
	MessageID string             `json:"messageId"`
	State     ledger.ParkedState `json:"state"`
	Lane      broker.Lane        `json:"lane"`
	Partition int                `json:"partition"`
	Offset    int64              `json:"offset"`
	Problem   string             `json:"problem" doc:"Why the latest try failed."`
	Retries   int                `json:"retries"`
	PaysOrder domain.OrderID     `json:"paysOrder,omitzero" doc:"The order that does not expire while this payment is parked."`
	WaitsFor  ledger.Wait        `json:"waitsFor,omitzero" enum:"order,lock" doc:"Set if the message needs no operator, and is deleted once that has come."`
	ParkedAt  domain.Time        `json:"parkedAt"`
	RetryAt   domain.Time        `json:"retryAt,omitzero"`
	SettledAt domain.Time        `json:"settledAt,omitzero"`
	Key       []byte             `json:"key,omitempty"`
	Value     []byte             `json:"value,omitempty"`
	Text      string             `json:"text,omitzero" doc:"The value, with a backslash escape for each byte that is not printable."`
}

// MessageOf escapes the texts, which hold whatever a producer wrote.
func MessageOf(p *ledger.Parked) *Message {
	return &Message{
		MessageID: p.ID, State: p.State, Lane: p.Lane, Partition: p.Record.Position.Partition, Offset: p.Record.Position.Offset,
		Problem: Printable(p.Problem), Retries: p.Retries, PaysOrder: p.PaysOrder, WaitsFor: p.WaitsFor,
		ParkedAt: p.ParkedAt, RetryAt: p.RetryAt, SettledAt: p.SettledAt,
		Key: p.Record.Key, Value: p.Record.Value, Text: Printable(p.Record.Value),
	}
}

// Printable escapes text as a Go string does, except for its quotes.
func Printable[T ~string | ~[]byte](text T) string {
	quoted := strconv.Quote(string(text))
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

func (a *API) messageEndpoints() []endpoint {
	message := reflect.TypeFor[Message]()
	return []endpoint{listEndpoint(endpoint{
		id: "listMessages", path: "/v1/messages", summary: "List the commands that could not be applied, the oldest first",
		query: []*huma.Param{parameter("state", "Without it, those that are waiting or failed.", enum(ledger.ParkedStates()...))},
	}, a.messagesIn), {
		id: "getMessage", method: http.MethodGet, path: "/v1/messages/{id}", handle: a.onMessage((*ledger.Ledger).ParkedMessage, ""),
		summary: "Read a parked message, with its bytes", answer: message,
	}, {
		id: "replayMessage", method: http.MethodPost, path: "/v1/messages/{id}/replay", handle: a.onMessage((*ledger.Ledger).ReplayParked, ledger.ParkedDiscarded),
		summary: "Try a parked message again now; its state tells how that went", answer: message,
	}, {
		id: "discardMessage", method: http.MethodPost, path: "/v1/messages/{id}/discard", handle: a.onMessage((*ledger.Ledger).DiscardParked, ledger.ParkedApplied),
		summary: "Give up on a parked message: a payment is refunded and an order rejected, unless it cannot be decoded", answer: message,
	}}
}

func (a *API) messagesIn(_ *http.Request, query url.Values) (pager[Message], error) {
	state := ledger.ParkedState(strings.ToLower(query.Get("state")))
	return func(ctx context.Context, paging store.Paging) (store.Page[Message], error) {
		parked, err := a.ledger().ParkedMessages(ctx, state, paging)
		page := store.Page[Message]{NextCursor: parked.NextCursor}
		for _, message := range parked.Items {
			page.Items = append(page.Items, MessageOf(message))
		}
		return page, err
	}, nil
}

// onMessage answers with the message as act leaves it, or 409 if it is in the state tooLate.
func (a *API) onMessage(act func(*ledger.Ledger, context.Context, string) (*ledger.Parked, error), tooLate ledger.ParkedState) handler {
	find := func(ctx context.Context, id string) (*ledger.Parked, error) { return act(a.ledger(), ctx, id) }
	return func(w http.ResponseWriter, r *http.Request) error {
		message, err := finder[string, ledger.Parked]{"messageId", find, "there is no parked message %q"}.inPath(r)
		switch {
		case errors.Is(err, sqldb.ErrPoison):
			return &Problem{Status: http.StatusConflict, Detail: "the message stays parked, since its outcome cannot be recorded: " + Printable(err.Error())}
		case err != nil:
			return err
		case message.State == tooLate:
			return &Problem{Status: http.StatusConflict, Detail: fmt.Sprint("the message is already ", message.State)}
		}
		return respond(w, http.StatusOK, MessageOf(message))
	}
}
