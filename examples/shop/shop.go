package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/subscriber"
)

type shop struct {
	orders   *producer.Producer
	provider *webhooks.Webhook
	wait     time.Duration
}

func newShop(orders *producer.Producer, paymentSecret string, wait time.Duration) (http.Handler, error) {
	provider, err := webhooks.NewWebhook(paymentSecret)
	if err != nil || len(paymentSecret) < 32 {
		return nil, errors.New("SHOP_PAYMENT_SECRET must be at least 32 characters of base64")
	}
	s, routes := &shop{orders, provider, wait}, http.NewServeMux()
	routes.HandleFunc("POST /orders", s.place)
	routes.HandleFunc("POST /payments", s.pay)
	return http.MaxBytesHandler(http.TimeoutHandler(routes, 10*time.Second, "send the same request again"), 16<<10), nil
}

// place lets the buyer choose only what is theirs to choose: never a fee, a discount or a coupon.
func (s *shop) place(w http.ResponseWriter, r *http.Request) {
	var cart domain.Place
	if err := json.UnmarshalRead(r.Body, &cart, json.RejectUnknownMembers(true)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ticket, err := s.orders.Place(r.Context(), domain.Place{
		OrderID: cart.OrderID, ActivityID: cart.ActivityID, ProductID: cart.ProductID, Quantity: cart.Quantity, Lines: cart.Lines,
		GroupID: cart.GroupID, Solo: cart.Solo,
		UserID: domain.UserID(r.Header.Get("X-User")), // Stands in for your login. Never trust such a header from outside.
	})
	if err != nil {
		fail(w, err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.wait)
	defer cancel()
	switch answer, err := ticket.Wait(ctx); {
	case err != nil: // It is still queued. The same request again gets the outcome.
		w.WriteHeader(http.StatusAccepted)
	case answer.Verdict == domain.Conflict:
		http.Error(w, "orderId belongs to another order", http.StatusConflict)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, answer.Order) // It fails only if the buyer has gone.
	}
}

// pay believes only a signed notice, and stops the provider's retries only once that is durable.
func (s *shop) pay(w http.ResponseWriter, r *http.Request) {
	var notice domain.Pay
	if body, err := io.ReadAll(r.Body); err != nil || s.provider.Verify(body, r.Header) != nil {
		http.Error(w, "the notice is not signed by the provider", http.StatusUnauthorized)
	} else if err := json.Unmarshal(body, &notice); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else if _, err := s.orders.Pay(r.Context(), notice); err != nil {
		fail(w, err)
	}
}

func fail(w http.ResponseWriter, err error) {
	if invalid, is := errors.AsType[*domain.InvalidError](err); is {
		http.Error(w, invalid.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Retry-After", "1")
	switch {
	case errors.Is(err, producer.ErrOverloaded):
		http.Error(w, "too busy: this attempt was not queued", http.StatusTooManyRequests)
	case errors.Is(err, producer.ErrNotQueued):
		slog.Warn("a command was not queued", "error", err)
		http.Error(w, "this attempt was not queued", http.StatusServiceUnavailable)
	default:
		slog.Warn("a command may not be queued", "error", err)
		http.Error(w, "it may be queued: send the same request again", http.StatusServiceUnavailable)
	}
}

// backOffice logs what staff must do. Events can repeat, so each line has the id to do it under, once.
func backOffice(log subscriber.Log, orders *producer.Producer, todo *slog.Logger) subscriber.Config {
	return subscriber.Config{Log: log, Group: "back-office", Handle: func(ctx context.Context, event domain.Event) error {
		switch event.Type {
		case domain.EventOrderConfirmed:
			// The order may have been cancelled since. Once Ship is applied, it cannot be.
			ticket, err := orders.Ship(ctx, domain.Ship{OrderID: event.Order.OrderID, ActivityID: event.ActivityID, CommandID: "ship"})
			if err != nil {
				return err
			}
			if answer, err := ticket.Wait(ctx); err != nil || answer.Verdict != domain.Applied {
				return err
			}
			todo.InfoContext(ctx, "ship", "order", event.Order.OrderID, "user", event.Order.UserID)
		case domain.EventRefundDue:
			todo.InfoContext(ctx, "refund", "amount", event.Refund.Amount, "refund", event.Refund.RefundID)
		}
		return nil
	}}
}
