package httpapi

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

func (a *API) paymentEndpoints() []endpoint {
	pay := orderCommand(a, a.config.Producer.Pay, func(c *domain.Pay) (*domain.OrderID, *domain.ActivityID, *domain.CommandID) {
		return &c.OrderID, &c.ActivityID, nil
	}, refusals{domain.IDReused: reused("paymentId")})
	pay.applied = reply{reflect.TypeFor[domain.Order](), reflect.TypeFor[domain.Payment](), respondToPayment}
	pay.subject = a.orderOrRequest(pay.subject)

	payments := finder[domain.PaymentID, domain.PaymentView]{"paymentId", a.config.Store.Payment, "payment %q is unknown, or not recorded yet"}
	notice := pay.endpoint(a, "payOrder", "/v1/orders/{id}/payments", "Report a payment")
	notice.handle = a.countingFailures(notice.handle)
	return []endpoint{notice, {
		id: "getPayment", method: http.MethodGet, path: "/v1/payments/{id}", handle: payments.get,
		summary: "Read a payment by the provider's id, with its refunds", answer: reflect.TypeFor[domain.PaymentView](),
	}}
}

const (
	// undecidedActivity is given to a notice whose order may still be in the queue. The payment finds its order all the same.
	undecidedActivity domain.ActivityID = "unknown"
	// A notice waits for the order lane for catchUpPatience at most, and looks every catchUpPoll.
	catchUpPatience = time.Second
	catchUpPoll     = 25 * time.Millisecond
)

// orderOrRequest answers 404 only if the order is not in the queue either. A provider would send the notice again too late.
func (a *API) orderOrRequest(decided subject[domain.OrderID]) subject[domain.OrderID] {
	return subject[domain.OrderID]{decided.field, func(r *http.Request, id domain.OrderID) (domain.ActivityID, error) {
		activity, err := decided.activityOf(r, id)
		if problem, is := errors.AsType[*Problem](err); !is || problem.Status != http.StatusNotFound {
			return activity, err
		}
		if !a.ordersCatchUp(r.Context()) {
			return undecidedActivity, nil
		}
		return decided.activityOf(r, id)
	}}
}

// ordersCatchUp reports whether the requests that are in the queue now are all decided within catchUpPatience.
func (a *API) ordersCatchUp(ctx context.Context) bool {
	log, is := a.config.Gauge.(broker.Tracker)
	if !is {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, catchUpPatience)
	defer cancel()
	ends, err := log.Ends(ctx, broker.OrderLane)
	for err == nil {
		var stored ledger.Positions
		if stored, err = a.ledger().Positions(ctx); err == nil && stored[broker.OrderLane].Reaches(ends) {
			return true
		}
		select {
		case <-time.After(catchUpPoll):
		case <-ctx.Done():
			return false
		}
	}
	return false
}

// countingFailures reports each 5xx and 429 to Config.NoticeFailed.
func (a *API) countingFailures(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		began := time.Now()
		err := handle(w, r)
		if err == nil || a.config.NoticeFailed == nil {
			return err
		}
		if problem := problemOf(err); problem == nil || problem.Status >= http.StatusInternalServerError || problem.Status == http.StatusTooManyRequests {
			a.config.NoticeFailed(began)
		}
		return err
	}
}

func respondToPayment(w http.ResponseWriter, answer domain.Answer) error {
	if answer.Order == nil {
		// There is no such order, and the payment is all there is to show.
		return respond(w, http.StatusOK, answer.Payment)
	}
	return respond(w, http.StatusOK, answer.Order)
}
