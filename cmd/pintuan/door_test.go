package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/producer"
)

// expectTurnedAway asks anew while the door is unsure, as it is on a slow machine.
func (s *served) expectTurnedAway(prefix string) {
	s.t.Helper()
	tries := 0
	eventually(s.t, "a 409", func() bool {
		tries++
		status, _, text := s.send(place, order(fmt.Sprint(prefix, tries), ""))
		return status == 409 && strings.Contains(text, `"reason":"sold_out"`)
	})
	s.expect(fmt.Sprint("GET /v1/orders/", prefix, tries), "", 404)
}

type nowhere struct{}

func (nowhere) Append(context.Context, broker.Lane, []broker.Record) error { return nil }

func TestASoldOutCrowdIsTurnedAwayAndItsWinnerIsNot(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t)
	d.openSale("1h")
	d.expect("PUT /v1/activities/sale", strings.Replace(activityBody("1h", `"price":500,"quota":1`), "{", `{"turnAway":true,`, 1), 200, `"turnAway":true`)
	d.expect(place, order("1", ""), 200, `"status":"unpaid"`)
	d.expectTurnedAway("2")
	d.await("GET /v1/activities/sale/stats", `"turnedAway":[{"reason":"sold_out","orders":1}]`)
	d.served.expect("GET /metrics", "", 200, `pintuan_turned_away_total{reason="sold_out"} 1`)
	d.expect(place, order("3", `,"solo":true,"match":true`), 422)

	started := serve(t, d.dir, "--role=api")
	started.expect(place, order("1", ""), 200, `"status":"unpaid"`)
	started.expectTurnedAway("4")

	door, err := producer.RemoteDoor(d.url, strings.TrimPrefix(d.authorization, "Bearer "), nil)
	noError(t, err)
	remote, err := producer.New(producer.Config{Log: nowhere{}, Door: door})
	noError(t, err)
	defer remote.Close(t.Context())
	request := domain.Place{OrderID: "5", ActivityID: "sale", ProductID: "tea", UserID: "1", Quantity: 1}
	eventually(t, "a web tier with no database to turn a request away", func() bool {
		_, err := remote.Place(t.Context(), request)
		refusal, is := errors.AsType[*producer.TurnedAwayError](err)
		return is && refusal.Reason == domain.SoldOut && errors.Is(err, producer.ErrNotQueued)
	})
	request.OrderID = "1"
	_, err = remote.Place(t.Context(), request)
	noError(t, err)

	d.expect("POST /v1/orders/1/cancel?wait=20s", "", 200)
	started.expect(place, order("6", ""), 200, `"status":"unpaid"`)
	d.expect("POST /v1/door", `{"turnedAway":[{"activityId":"sale","reason":"bored","requests":1}]}`, 422, "turnedAway[0].reason")
}
