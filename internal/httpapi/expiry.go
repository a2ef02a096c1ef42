package httpapi

import (
	"context"
	"net/http"
	"reflect"

	"github.com/pintuan-go/pintuan/internal/ledger"
)

func (a *API) expiryEndpoints() []endpoint {
	hold := reflect.TypeFor[ledger.ExpiryHold]()
	return []endpoint{{
		id: "getExpiry", method: http.MethodGet, path: "/v1/expiry", handle: a.onExpiry(func(*ledger.Ledger, context.Context) error { return nil }),
		summary: "Tell whether expiry is held", answer: hold,
	}, {
		id: "holdExpiry", method: http.MethodPost, path: "/v1/expiry/hold", handle: a.onExpiry((*ledger.Ledger).HoldExpiry),
		summary: "Hold all timeouts, reminders and tasks until they are released", answer: hold,
	}, {
		id: "releaseExpiry", method: http.MethodPost, path: "/v1/expiry/release", handle: a.onExpiry((*ledger.Ledger).ReleaseExpiry),
		summary: "End a hold, and the wait after an outage", answer: hold,
	}}
}

// onExpiry answers with the hold as change leaves it.
func (a *API) onExpiry(change func(*ledger.Ledger, context.Context) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		// A body that names an activity or a duration must not be taken for a hold of everything.
		if err := decode(w, r, new(struct{})); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(r.Context(), backendTimeout)
		defer cancel()
		if err := change(a.ledger(), ctx); err != nil {
			return err
		}
		hold, err := a.ledger().ExpiryHold(ctx)
		if err != nil {
			return err
		}
		return respond(w, http.StatusOK, &hold)
	}
}
