package main

import (
	"context"
	"regexp"
	"testing"
)

func TestActivitiesAreListedCountedAndAudited(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t)
	d.expect("GET /v1/activities", "", 200, `"items":[]`)
	d.expect("GET /v1/activities/sale/stats", "", 404)
	d.openSale("1h")
	d.expect("PUT /v1/activities/autumn", activityBody("1h", `"price":1`), 200)
	for _, id := range []string{"1", "2", "3", "4"} {
		d.expect(place, order(id, ""), 200)
	}
	first := parsed[map[string]any](t, d.expect("GET /v1/activities?limit=1", "", 200, `"activityId":"autumn"`))
	d.expect("GET /v1/activities?cursor="+first["nextCursor"].(string), "", 200, `"items":[{"activityId":"sale"`, `"remaining":0`)
	d.expect("GET /v1/activities?status=Current", "", 200, `"activityId":"autumn"`, `"activityId":"sale"`)
	d.expect("GET /v1/activities?status=current&cursor="+first["nextCursor"].(string), "", 422, "another list")
	d.expect("GET /v1/activities?status=ended", "", 422, "current")
	d.expect("GET /v1/activities/sale/stats", "", 200, `"unpaid":3`, `"rejected":[{"reason":"sold_out","orders":1}]`, `"closed":[]`, `"taken":{"tea":3}`)
	d.expect("POST /v1/audit", "", 200, `"unpaid":3`, `"violations":0`, `"listed":[]`)
	d.expect("POST /v1/audit", `{"grace":"1s"}`, 422, "grace")
}

func TestTheDemoServesASaleUntilItIsStopped(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s, exited := &served{t: t}, make(chan int, 1)
	go func() { exited <- run(ctx, []string{"demo", "--serve"}, terminal{&s.log, &s.log}) }()
	printed := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/\s+Log in with +(\S+)\n`)
	eventually(t, "the address", func() bool { return printed.MatchString(s.log.String()) })
	found := printed.FindStringSubmatch(s.log.String())
	s.url, s.authorization = found[1], "Bearer "+found[2]
	s.expect("GET /", "", 200, "console/app.js")
	s.await("GET /v1/orders?limit=1&status=confirmed", "confirmedAt")
	if stop(); <-exited != 0 {
		t.Errorf("the demo failed:\n%s", &s.log)
	}
	contains(t, pintuan(t, 2, "demo", "--port=1"), "needs --serve")
}
