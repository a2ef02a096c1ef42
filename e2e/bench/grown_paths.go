package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pintuan-go/pintuan/e2e/rig"
)

// apiPaths is every GET of the API, with each filter. {missing} is an id that nothing has.
var apiPaths = []string{
	"/v1/orders/{order}", "/v1/groups/{order}", "/v1/payments/{payment}", "/v1/refunds/{refund}", "/v1/products/{product}",
	"/v1/coupons/{coupon}", "/v1/tasks/{task}", "/v1/messages/{missing}",
	"/v1/activities", "/v1/activities/{activity}", "/v1/activities/{activity}/groups",
	"/v1/orders", "/v1/orders?status=confirmed", "/v1/orders?activityId={activity}", "/v1/orders?activityId={activity}&status=closed",
	"/v1/orders?userId={user}", "/v1/orders?userId={user}&status=confirmed", "/v1/orders?userId={user}&activityId={activity}",
	"/v1/orders?userId={user}&exclude=rejected&include=group", "/v1/orders?userId={user}&status=unpaid,paid,confirmed",
	"/v1/activities?status=current&productId={product}", "/v1/products", "/v1/coupons",
	"/v1/refunds", "/v1/refunds?status=done", "/v1/tasks", "/v1/messages", "/v1/messages?state=applied", "/v1/webhooks/parked", "/v1/expiry",
}

// consolePaths are what the console's pages ask for, besides the look-ups above and currentActivitiesPath.
var consolePaths = []string{
	"/v1/status", "/v1/activities?limit=12", "/v1/activities/{activity}/stats", "/v1/orders?activityId={activity}&limit=8",
	"/v1/orders/{missing}", "/v1/groups/{missing}", "/v1/payments/{missing}", "/v1/orders?userId={user}&limit=20",
	"/v1/refunds?status=due&limit=25", "/v1/tasks?limit=25", "/v1/messages?limit=25",
}

// pagedPaths are also timed over their first two pages, for the query that follows a cursor.
var pagedPaths = []string{
	"/v1/activities?limit=12", "/v1/activities/{activity}/groups?limit=2", "/v1/orders?limit=20", "/v1/orders?status=confirmed&limit=20",
	"/v1/orders?activityId={activity}&limit=8", "/v1/refunds?limit=5", "/v1/tasks?limit=20",
}

// currentActivitiesPath is read to its last page by the console's overview, to find what is on sale.
const currentActivitiesPath = "/v1/activities?status=current&limit=200"

var placeholder = regexp.MustCompile(`\{\w+\}`)

// checkCoverage fails if the API describes a GET that is not timed.
func checkCoverage(ctx context.Context, client *rig.Client) error {
	_, text, err := client.Do(ctx, http.MethodGet, "/openapi.json", nil)
	if err != nil {
		return err
	}
	var description struct {
		Paths map[string]map[string]jsontext.Value `json:"paths"`
	}
	if err := json.Unmarshal(text, &description); err != nil {
		return err
	}
	for route, methods := range description.Paths {
		timed := slices.ContainsFunc(slices.Concat(apiPaths, consolePaths), func(path string) bool {
			path, _, _ = strings.Cut(path, "?")
			return placeholder.ReplaceAllString(path, "{id}") == route
		})
		if methods["get"] != nil && strings.HasPrefix(route, "/v1/") && !timed {
			return fmt.Errorf("GET %s is not among the queries that are timed", route)
		}
	}
	return nil
}

// fillIn puts ids of the seed in a path, still with their marks. Consecutive turns get other rows.
func (s *sale) fillIn(path string, turn int) string {
	group := turn * 50 % max(1, len(s.groups)/50*50)
	for fateOf(group) != refunded {
		group++
	}
	leader := s.groups[group][0]
	activity, product := s.offer(turn % s.activities)
	return strings.NewReplacer(
		"{order}", string(s.requests[leader].OrderID), "{user}", string(s.requests[leader].UserID), "{payment}", string(seedPayment(leader)),
		"{refund}", string(seedRefund(group)), "{activity}", string(activity), "{product}", string(product),
		"{coupon}", seedCoupon, "{task}", string(seedTask(turn%seedTasks)), "{missing}", fmt.Sprint("u", turn*7919),
	).Replace(path)
}
