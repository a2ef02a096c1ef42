package httpapi

import (
	"context"
	"errors"
	"net/http"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/producer"
)

var noSuchOrder = Problem{Field: "activityId", Detail: "the activity has no such order"}

func (a *API) orderCommandEndpoints() []endpoint {
	cancel := orderCommand(a, a.config.Producer.Cancel, func(c *domain.Cancel) (*domain.OrderID, *domain.ActivityID, *domain.CommandID) {
		return &c.OrderID, &c.ActivityID, &c.CommandID
	}, stepRefusals("only an unpaid, paid or confirmed order can be cancelled"))

	ship := orderCommand(a, a.config.Producer.Ship, func(c *domain.Ship) (*domain.OrderID, *domain.ActivityID, *domain.CommandID) {
		return &c.OrderID, &c.ActivityID, &c.CommandID
	}, stepRefusals("only a confirmed order can be shipped"))
	ship.refusals[domain.NothingToShip] = Problem{Detail: "refunds have restocked every unit of the order, or given back all its money"}

	tracking := orderCommand(a, a.config.Producer.CorrectTracking, func(c *domain.CorrectTracking) (*domain.OrderID, *domain.ActivityID, *domain.CommandID) {
		return &c.OrderID, &c.ActivityID, &c.CommandID
	}, stepRefusals("only a shipped or completed order has a tracking number to correct"))

	receive := orderCommand(a, a.config.Producer.Receive, func(c *domain.Receive) (*domain.OrderID, *domain.ActivityID, *domain.CommandID) {
		return &c.OrderID, &c.ActivityID, &c.CommandID
	}, stepRefusals("only a shipped order can be received"))

	return []endpoint{
		cancel.endpoint(a, "cancelOrder", "/v1/orders/{id}/cancel", "Cancel an order"),
		ship.endpoint(a, "shipOrder", "/v1/orders/{id}/ship", "Report that an order has been sent"),
		tracking.endpoint(a, "correctTracking", "/v1/orders/{id}/tracking", "Correct a shipment's tracking number"),
		receive.endpoint(a, "receiveOrder", "/v1/orders/{id}/receive", "Report that the buyer has an order"),
	}
}

// orderCommand is a command on the order that the path names, which answers with that order.
func orderCommand[C validator](
	a *API, send func(context.Context, C) (producer.Ticket, error),
	ids func(*C) (*domain.OrderID, *domain.ActivityID, *domain.CommandID), explained refusals,
) command[C, domain.OrderID] {
	return command[C, domain.OrderID]{
		subject: a.orderSubject(),
		ids:     ids, send: send, refusals: explained,
		queued: func(c C) Queued {
			id, _, _ := ids(&c)
			return Queued{OrderID: *id}
		},
		applied: replyWith(func(answer domain.Answer) *domain.Order { return answer.Order }),
	}
}

// orderSubject finds the activity of an order whose row is damaged too, so that its payment is queued and not lost.
func (a *API) orderSubject() subject[domain.OrderID] {
	whole := subjectOf(a.orders(), func(order *domain.Order) domain.ActivityID { return order.ActivityID })
	return subject[domain.OrderID]{whole.field, func(r *http.Request, id domain.OrderID) (domain.ActivityID, error) {
		activity, err := whole.activityOf(r, id)
		if _, isBadRow := errors.AsType[*domain.BadRowError](err); isBadRow {
			return bounded(r, a.config.Store.ActivityOfOrder, id)
		}
		return activity, err
	}}
}

// stepRefusals takes the rule that says from which statuses a command moves an order on.
func stepRefusals(rule string) refusals {
	return refusals{
		domain.IDReused:      reused("commandId"),
		domain.OrderNotFound: noSuchOrder,
		domain.WrongStatus:   {Detail: rule + ", and its status must be that of ifStatus, if that is given"},
	}
}
