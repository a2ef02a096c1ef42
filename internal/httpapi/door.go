package httpapi

import (
	"net/http"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/domain"
)

func (a *API) doorEndpoints() []endpoint {
	return []endpoint{{
		id: "askDoor", method: http.MethodPost, path: "/v1/door", handle: a.askDoor,
		summary: "Serve the door of a Go producer that has no database", body: reflect.TypeFor[domain.DoorQuery](), answer: reflect.TypeFor[domain.DoorView](),
	}}
}

func (a *API) askDoor(w http.ResponseWriter, r *http.Request) error {
	var query domain.DoorQuery
	if err := decode(w, r, &query); err != nil {
		return err
	}
	view, err := bounded(r, a.config.Door.Door, query)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, &view)
}

// turnedAwayAnswers has each reason's problem, encoded once, since a crowd gets millions of them.
var turnedAwayAnswers = func() map[domain.Reason][]byte {
	answers := map[domain.Reason][]byte{}
	for _, reason := range domain.DoorReasons() {
		problem := Problem{Title: http.StatusText(http.StatusConflict), Status: http.StatusConflict, Detail: "turned away, and not queued", Reason: reason}
		text, _ := json.Marshal(&problem) // a Problem always encodes
		answers[reason] = append(text, '\n')
	}
	return answers
}()

var problemHeader = []string{problemType}

func turnAway(w http.ResponseWriter, reason domain.Reason) {
	w.Header()["Content-Type"] = problemHeader
	w.WriteHeader(http.StatusConflict)
	_, _ = w.Write(turnedAwayAnswers[reason]) // a client that has gone can be told nothing
}
