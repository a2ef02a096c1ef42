package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/store"
)

// activityBody takes all that a GET returns, so that it can be sent back as it is.
type activityBody struct {
	domain.PutActivity
	Items []itemBody `json:"items"`
}

func (b activityBody) command() domain.PutActivity {
	put := b.PutActivity
	for _, item := range b.Items {
		put.Items = append(put.Items, item.Item)
	}
	return put
}

type itemBody struct {
	domain.Item
	Remaining domain.Units `json:"remaining,omitzero" doc:"Ignored."`
}

var activityRefusals = refusals{
	domain.BelowAlreadyTaken: {Field: "items", Detail: "items has a quota below what orders have already taken"},
	domain.ActivityNotFound:  {Status: http.StatusNotFound, Field: "activityId", Detail: "there is no such activity"},
}

func (a *API) activityEndpoints() []endpoint {
	activity := reflect.TypeFor[domain.ActivityView]()
	return []endpoint{listEndpoint(endpoint{
		id: "listActivities", path: "/v1/activities", summary: "List the activities, by id",
		query: []*huma.Param{
			parameter("status", "Only those that have not ended, the first to end first.", enum(current)),
			parameter("productId", "Only those that offer this product.", &huma.Schema{Type: huma.TypeString}),
		},
	}, a.chooseActivities), {
		id: "putActivity", method: http.MethodPut, path: "/v1/activities/{id}", handle: a.putActivity,
		summary: "Create an activity, or replace its settings", body: reflect.TypeFor[activityBody](), optional: []string{"activityId"}, answer: activity,
	}, {
		id: "getActivity", method: http.MethodGet, path: "/v1/activities/{id}", handle: a.activities().get,
		summary: "Read an activity, with what remains of each item", answer: activity,
	}, {
		id: "pauseActivity", method: http.MethodPost, path: "/v1/activities/{id}/pause", handle: a.setPaused(true),
		summary: "Reject new orders, and let those already placed go on", answer: activity,
	}, {
		id: "resumeActivity", method: http.MethodPost, path: "/v1/activities/{id}/resume", handle: a.setPaused(false),
		summary: "Take new orders again", answer: activity,
	}}
}

// current is the one status that activities can be listed by.
const current = "current"

func (a *API) chooseActivities(_ *http.Request, query url.Values) (pager[domain.ActivityView], error) {
	status := statusOf[string](query)
	filter := store.ActivityFilter{Current: status == current, ProductID: domain.ProductID(query.Get("productId"))}
	return func(ctx context.Context, paging store.Paging) (store.Page[domain.ActivityView], error) {
		return a.config.Store.Activities(ctx, filter, paging)
	}, cmp.Or(domain.CheckOptionalChoice("status", status, []string{current}), checkIDs(query, "productId"))
}

func (a *API) activities() finder[domain.ActivityID, domain.ActivityView] {
	return finder[domain.ActivityID, domain.ActivityView]{"activityId", a.config.Store.Activity, "there is no activity %q"}
}

func (a *API) putActivity(w http.ResponseWriter, r *http.Request) error {
	var body activityBody
	if err := decodeAt(w, r, &body, "activityId", &body.ActivityID); err != nil {
		return err
	}
	if err := a.execute(r, body.command(), activityRefusals); err != nil {
		return err
	}
	return a.activities().get(w, r)
}

func (a *API) setPaused(paused bool) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var body struct {
			ActivityID domain.ActivityID `json:"activityId"`
		}
		if err := decodeAt(w, r, &body, "activityId", &body.ActivityID); err != nil {
			return err
		}
		if err := a.execute(r, domain.PauseActivity{ActivityID: body.ActivityID, Paused: paused}, activityRefusals); err != nil {
			return err
		}
		return a.activities().get(w, r)
	}
}
