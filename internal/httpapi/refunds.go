package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/store"
)

var withRefund = replyWith(func(answer domain.Answer) *domain.Refund { return answer.Refund })

var shopRefundRefusals = refusals{
	domain.IDReused:       reused("refundId"),
	domain.OrderNotFound:  noSuchOrder,
	domain.WrongStatus:    {Detail: "only a confirmed, shipped or completed order can be refunded; cancel an unpaid or paid one instead"},
	domain.MoreThanPaid:   {Field: "amount", Detail: "amount is more than what was paid for the order, or for the line that productId names, less its earlier refunds"},
	domain.MoreThanBought: {Field: "restock", Detail: "restock is more than the product's quantity in the order, less what was restocked before"},
	domain.LineNotFound:   {Field: "productId", Detail: "productId must name a line of the order, and restocking a cart of several lines needs it"},
	domain.TooManyRefunds: {Detail: fmt.Sprintf("the order already has %d refunds, and one for each line of a cart, which is the limit", domain.MaxShopRefunds)},
}

var reportRefusals = refusals{
	domain.IDReused:       reused("commandId"),
	domain.RefundNotFound: {Field: "activityId", Detail: "the activity has no such refund"},
	domain.WrongStatus:    {Detail: "a refund that is done never changes, and only one that is due can fail"},
}

func (a *API) refundEndpoints() []endpoint {
	return []endpoint{
		a.shopRefund().endpoint(a, "refundOrder", "/v1/orders/{id}/refunds", "Refund an order, in whole or in part"),
		a.report(domain.RefundDone).endpoint(a, "refundDone", "/v1/refunds/{id}/done", "Report that the money has been sent back"),
		a.report(domain.RefundFailed).endpoint(a, "refundFailed", "/v1/refunds/{id}/failed", "Report that the money could not be sent back"),
		a.report(domain.RefundDue).endpoint(a, "approveRefund", "/v1/refunds/{id}/approve", "Make a refund due that is in review, or has failed"),
		{
			id: "getRefund", method: http.MethodGet, path: "/v1/refunds/{id}", handle: a.refunds().get,
			summary: "Read a refund", answer: reflect.TypeFor[domain.Refund](),
		},
		listEndpoint(endpoint{
			id: "listRefunds", path: "/v1/refunds", summary: "List refunds, the oldest first",
			query: []*huma.Param{statusesParameter("Only refunds in one of these statuses.", domain.RefundStatuses())},
		}, a.chooseRefunds),
	}
}

func (a *API) refunds() finder[domain.RefundID, domain.Refund] {
	return finder[domain.RefundID, domain.Refund]{"refundId", a.config.Store.Refund, "refund %q is unknown, or not decided yet"}
}

func (a *API) chooseRefunds(_ *http.Request, query url.Values) (pager[domain.Refund], error) {
	return func(ctx context.Context, paging store.Paging) (store.Page[domain.Refund], error) {
		return a.config.Store.Refunds(ctx, statusesOf[domain.RefundStatus](query), paging)
	}, nil
}

// shopRefundBody tells a forgotten amount from 0, which restocks and sends no money back.
type shopRefundBody struct {
	domain.RefundOrder
	Amount *domain.Money `json:"amount"`
}

// Validate wants an amount too.
func (b shopRefundBody) Validate() error {
	if b.Amount == nil {
		return &domain.InvalidError{Field: "amount", Cause: "is required, and may be 0 only with a restock"}
	}
	return b.command().Validate()
}

func (b shopRefundBody) command() domain.RefundOrder {
	b.RefundOrder.Amount = *b.Amount
	return b.RefundOrder
}

func (a *API) shopRefund() command[shopRefundBody, domain.OrderID] {
	send := func(ctx context.Context, body shopRefundBody) (producer.Ticket, error) {
		if err := body.Validate(); err != nil {
			return producer.Ticket{}, broker.NotQueued(err)
		}
		return a.config.Producer.Refund(ctx, body.command())
	}
	refund := orderCommand(a, send, func(c *shopRefundBody) (*domain.OrderID, *domain.ActivityID, *domain.CommandID) {
		return &c.OrderID, &c.ActivityID, nil
	}, shopRefundRefusals)
	refund.queued = func(c shopRefundBody) Queued { return Queued{OrderID: c.OrderID, RefundID: c.RefundID} }
	refund.applied = withRefund
	return refund
}

// refundReport is a domain.UpdateRefund less its status, which only the path may give.
type refundReport struct {
	RefundID   domain.RefundID   `json:"refundId"`
	ActivityID domain.ActivityID `json:"activityId"`
	CommandID  domain.CommandID  `json:"commandId"`
	Note       string            `json:"note,omitzero"`
}

func (c refundReport) update(status domain.RefundStatus) domain.UpdateRefund {
	return domain.UpdateRefund{RefundID: c.RefundID, ActivityID: c.ActivityID, CommandID: c.CommandID, Status: status, Note: c.Note}
}

// Validate checks what is the same for every status.
func (c refundReport) Validate() error { return c.update(domain.RefundDone).Validate() }

func (a *API) report(status domain.RefundStatus) command[refundReport, domain.RefundID] {
	return command[refundReport, domain.RefundID]{
		subject: subjectOf(a.refunds(), func(refund *domain.Refund) domain.ActivityID { return refund.ActivityID }),
		ids: func(c *refundReport) (*domain.RefundID, *domain.ActivityID, *domain.CommandID) {
			return &c.RefundID, &c.ActivityID, &c.CommandID
		},
		send: func(ctx context.Context, c refundReport) (producer.Ticket, error) {
			return a.config.Producer.UpdateRefund(ctx, c.update(status))
		},
		queued:   func(c refundReport) Queued { return Queued{RefundID: c.RefundID} },
		refusals: reportRefusals, applied: withRefund,
	}
}
