package main

import (
	"strings"
	"testing"
)

func TestOnlyGroupsThatCanBeJoinedAreListed(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t)
	d.openSale("1h")
	d.expect(place, order("1", ""), 200)
	d.expect("POST /v1/orders/1/payments?wait=20s", `{"paymentId":1,"amount":500}`, 200)
	open := activityBody("1h", `"price":500`)
	for _, closed := range []string{
		strings.Replace(open, "2999", "2021", 1),
		strings.Replace(open, "2020", "2998", 1),
		strings.Replace(open, "{", `{"paused":true,`, 1),
		activityBody("1h", `"price":500,"quota":1`),
	} {
		d.expect("PUT /v1/activities/sale", open, 200)
		d.expect("GET /v1/activities/sale/groups", "", 200, `"groupId":"1"`)
		d.expect("PUT /v1/activities/sale", closed, 200)
		d.expect("GET /v1/activities/sale/groups", "", 200, `"items":[]`)
	}
}

func TestAProductsActivitiesAreFoundByItsExactID(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t)
	for activity, product := range map[string]string{"a": `tea`, "b": `teapot`, "c": `TEA`, "d": `\"productId\":\"tea\"`, "e": `茶<\\>%`} {
		d.expect("PUT /v1/activities/"+activity, strings.Replace(activityBody("1h", `"price":1`), "tea", product, 1), 200)
	}
	for query, want := range map[string]string{"tea": "a", "%E8%8C%B6%3C%5C%3E%25": "e", "TEA&status=current": "c"} {
		if page := d.expect("GET /v1/activities?productId="+query, "", 200, `"activityId":"`+want+`"`); strings.Count(page, "activityId") != 1 {
			t.Errorf("%s gave %s", query, page)
		}
	}
}

func TestProductsAndCouponsAreListedByID(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t)
	for _, id := range []string{"b", "a"} {
		d.expect("POST /v1/products/"+id+"/stock", `{"adjustmentId":1,"delta":3}`, 200)
		d.expect("PUT /v1/coupons/"+id, `{"amountOff":1,"total":2,"activityIds":[7]}`, 200)
	}
	for list, field := range map[string]string{"products": "productId", "coupons": "couponId"} {
		first := d.expect("GET /v1/"+list+"?limit=1", "", 200, `"`+field+`":"a"`)
		d.expect("GET /v1/"+list+"?cursor="+parsed[map[string]any](t, first)["nextCursor"].(string), "", 200, `"items":[{"`+field+`":"b"`)
	}
}

func TestBadCombinationsNameTheirField(t *testing.T) {
	t.Parallel()
	d := confirmedPair(t)
	const cart = `{"orderId":9,"activityId":"sale","userId":9,"lines":[`
	for _, c := range [][3]string{
		{place, order("9", `,"solo":true,"match":true`), "solo"},
		{place, order("9", `,"lines":[{"productId":"tea","quantity":1}]`), "productId"},
		{place, cart + strings.Repeat(`{"productId":"tea","quantity":1},`, 100) + `{}]}`, "lines"},
		{place, cart + `{"productId":"tea","quantity":1,"price":1}]}`, "lines[0].price"},
		{"POST /v1/orders/a/refunds", `{"refundId":1,"reason":"r","restock":1}`, "amount"},
		{"POST /v1/orders/a/refunds", `{"refundId":1,"reason":"r","restock":1,"activityId":"sale"}`, "amount"},
		{"POST /v1/orders/a/tracking", `{"carrier":"SF"}`, "trackingNumber"},
		{"GET /v1/orders?status=paid,sent", "", "status"},
		{"GET /v1/orders?include=members", "", "include"},
		{"GET /v1/orders?exclude=closed", "", "exclude"},
	} {
		d.expect(c[0], c[1], 422, `"field":"`+c[2]+`"`)
	}
	d.expect("POST /v1/orders/a/refunds?wait=20s", `{"refundId":1,"amount":1,"reason":"r","productId":"cup"}`, 409, `"reason":"line_not_found"`)
	d.expect("POST /v1/orders/a/tracking?wait=20s", `{"trackingNumber":2}`, 409, `"reason":"wrong_status"`)
	d.expect("POST /v1/groups/a/form?wait=20s", "", 409, `"reason":"group_closed"`)
	d.expect("POST /v1/orders/a/ship?wait=20s", `{"trackingNumber":1,"carrier":"SF"}`, 200)
	d.expect("POST /v1/orders/a/tracking?wait=20s", `{"trackingNumber":2}`, 200, `"trackingNumber":"2","carrier":"SF"`)
	d.expect("POST /v1/orders/a/refunds?wait=20s", `{"refundId":2,"amount":0,"reason":"r","restock":1}`, 200, `"status":"done"`)
}
