package httpapi

import (
	"context"
	"net/http"
	"net/url"
	"reflect"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/webhook"
)

// replayBody has exactly one of its fields, so that a list that is empty by mistake does not mean all.
type replayBody struct {
	EventIDs []string `json:"eventIds,omitzero"`
	All      bool     `json:"all,omitzero"`
}

// Replayed counts the parked events that are due again.
type Replayed struct {
	Replayed int `json:"replayed"`
}

func (a *API) webhookEndpoints() []endpoint {
	return []endpoint{{
		id: "replayWebhooks", method: http.MethodPost, path: "/v1/webhooks/replay", handle: a.replayWebhooks,
		summary: "Post parked events again: give eventIds or all", body: reflect.TypeFor[replayBody](), answer: reflect.TypeFor[Replayed](),
	}, listEndpoint(
		endpoint{id: "listParkedWebhooks", path: "/v1/webhooks/parked", summary: "List the events that the webhook refused for a day, the oldest first"},
		func(*http.Request, url.Values) (pager[webhook.Delivery], error) {
			return webhook.DeliveriesOf(a.config.Store).Parked, nil
		},
	)}
}

func (a *API) replayWebhooks(w http.ResponseWriter, r *http.Request) error {
	var body replayBody
	if err := decode(w, r, &body); err != nil {
		return err
	}
	count, err := bounded(r, a.replay, body)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, &Replayed{count})
}

func (a *API) replay(ctx context.Context, body replayBody) (int, error) {
	switch {
	case body.All == (len(body.EventIDs) > 0):
		return 0, &domain.InvalidError{Field: "eventIds", Cause: `or "all": true is required, but not both`}
	case body.All:
		return webhook.DeliveriesOf(a.config.Store).ReplayAll(ctx)
	}
	return webhook.DeliveriesOf(a.config.Store).Replay(ctx, body.EventIDs)
}
