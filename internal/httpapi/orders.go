package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/store"
)

func (a *API) orderEndpoints() []endpoint {
	order := reflect.TypeFor[domain.Order]()
	return append(a.orderCommandEndpoints(), endpoint{
		id: "placeOrder", method: http.MethodPost, path: "/v1/orders", handle: a.placeOrder,
		summary: "Ask for an order", body: reflect.TypeFor[domain.Place](), optional: []string{"quantity"}, answer: order, queued: true,
	}, endpoint{
		id: "getOrder", method: http.MethodGet, path: "/v1/orders/{id}", handle: a.orders().get,
		summary: "Read a decided order", answer: order,
	}, listEndpoint(endpoint{
		id: "listOrders", path: "/v1/orders", summary: "List orders, the newest first", query: []*huma.Param{
			parameter("userId", "Only this user's orders.", &huma.Schema{Type: huma.TypeString, MinLength: new(1)}),
			parameter("activityId", "Only this activity's orders.", &huma.Schema{Type: huma.TypeString}),
			statusesParameter("Only orders in one of these statuses.", domain.OrderStatuses()),
			parameter("exclude", "Leaves the refusals out.", enum(domain.OrderRejected)),
			parameter("include", "Gives each order its group's progress.", enum(includeGroup)),
		},
	}, a.chooseOrders))
}

func (a *API) orders() finder[domain.OrderID, domain.Order] {
	return finder[domain.OrderID, domain.Order]{"orderId", a.config.Store.Order, "order %q is unknown, or not decided yet"}
}

func (a *API) placeOrder(w http.ResponseWriter, r *http.Request) error {
	var place domain.Place
	if err := decode(w, r, &place); err != nil {
		return err
	}
	answer, err := submit(a, r, a.config.Producer.Place, place)
	switch turnedAway, is := errors.AsType[*producer.TurnedAwayError](err); {
	case is:
		turnAway(w, turnedAway.Reason)
		return nil
	case err != nil:
		return err
	case !answer.Decided:
		return Queued{OrderID: place.OrderID}.respond(w)
	case answer.Verdict == domain.Conflict:
		return refusals{domain.IDReused: reused("orderId")}.unlessApplied(answer.Verdict, answer.Reason)
	default:
		// A rejected order is an outcome like any other.
		return respond(w, http.StatusOK, answer.Order)
	}
}

func (a *API) chooseOrders(_ *http.Request, query url.Values) (pager[domain.Order], error) {
	filter := store.OrderFilter{
		UserID: domain.UserID(query.Get("userId")), ActivityID: domain.ActivityID(query.Get("activityId")),
		AllUsers: !query.Has("userId"), Statuses: statusesOf[domain.OrderStatus](query),
		WithoutRejected: query.Get("exclude") != "", WithGroups: query.Get("include") != "",
	}
	return func(ctx context.Context, paging store.Paging) (store.Page[domain.Order], error) {
		return a.config.Store.Orders(ctx, filter, paging)
	}, checkOrderFilter(filter, query)
}

const includeGroup = "group"

func checkOrderFilter(filter store.OrderFilter, query url.Values) error {
	if filter.UserID == "" && query.Has("userId") {
		// A shop that has lost its buyer's id must not be given everyone's orders to show.
		return &domain.InvalidError{Field: "userId", Cause: "is empty; leave it out to list every user's orders"}
	}
	return cmp.Or(
		checkIDs(query, "userId", "activityId"),
		domain.CheckOptionalChoice("exclude", strings.ToLower(query.Get("exclude")), []string{string(domain.OrderRejected)}),
		domain.CheckOptionalChoice("include", strings.ToLower(query.Get("include")), []string{includeGroup}),
	)
}
