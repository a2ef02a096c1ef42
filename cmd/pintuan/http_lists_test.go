package main

import (
	"net/url"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/store"
)

// walk follows a list one item a page, and joins one field of the items.
func (d *described) walk(list, field string) string {
	d.t.Helper()
	var values []string
	for cursor := ""; len(values) < 20; {
		page := parsed[store.Page[map[string]any]](d.t, d.expect("GET /v1/"+list+"&limit=1&cursor="+cursor, "", 200))
		if cursor = page.NextCursor; len(page.Items) > 1 || url.QueryEscape(cursor) != cursor {
			d.t.Fatalf("%s has a page of %d items, with the cursor %q", list, len(page.Items), cursor)
		}
		for _, item := range page.Items {
			values = append(values, (*item)[field].(string))
		}
		if cursor == "" {
			break
		}
	}
	return strings.Join(values, " ")
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	d := confirmedPair(t)
	d.buy("v", "")
	d.buy("w", "")
	d.expect(place, `{"orderId":"x>>>???~~~","activityId":"gone","productId":"tea","userId":"a","quantity":1}`, 200, `"rejected"`)
	for _, id := range []string{"1", "2", "3"} {
		d.expect("POST /v1/orders/a/refunds"+waited, `{"refundId":`+id+`,"amount":1,"reason":"x"}`, 200)
		d.expect("PUT /v1/tasks/"+id, `{"dueAt":"2999-01-01T00:00:00+0`+id+`:00"}`, 200)
	}
	d.expect("POST /v1/refunds/2/done"+waited, "", 200)
	for _, c := range [][3]string{
		{"orders?", "orderId", "w v u b a x>>>???~~~"},
		{"orders?userId=a", "orderId", "x>>>???~~~ a"},
		{"orders?userId=a&activityId=sale", "orderId", "a"},
		{"orders?userId=a&status=rejected", "orderId", "x>>>???~~~"},
		{"orders?userId=A", "orderId", ""},
		{"orders?activityId=sale&status=", "orderId", "w v u b a"},
		{"orders?status=PAID&activityId=", "orderId", "w v"},
		{"refunds?", "refundId", "1 2 3"},
		{"refunds?status=due", "refundId", "1 3"},
		{"refunds?status=review", "refundId", ""},
		{"activities/sale/groups?", "groupId", "v w"},
		{"tasks?", "taskId", "3 2 1"},
	} {
		if got := d.walk(c[0], c[1]); got != c[2] {
			t.Errorf("%s lists %q, want %q", c[0], got, c[2])
		}
	}
	d.expect("GET /v1/orders?userId=b", "", 200, `"payments":[{"paymentId":"pb"`)
}

func TestABadQueryOfAListIsNamed(t *testing.T) {
	t.Parallel()
	d := openWholeSale(t, `"paused":null`)
	for _, list := range []string{"orders", "refunds", "tasks", "activities/sale/groups"} {
		for _, query := range []string{"user=1", "limit=0", "limit=-1", "limit=1001", "limit=ten", "limit=1&limit=2", "cursor=x", "status=new"} {
			name, _, _ := strings.Cut(query, "=")
			d.expect("GET /v1/"+list+"?"+query, "", 422, `"field":"`+name+`"`)
		}
		d.expect("GET /v1/"+list+"?cursor=%zz", "", 400, "percent-encoded")
		d.expect("GET /v1/"+list+"?limit=1000", "", 200, `{"items":[]}`)
	}
	d.expect("GET /v1/orders?userId=", "", 422, `"field":"userId"`)
	d.expect("GET /v1/orders?userId=%ff", "", 422, `"field":"userId"`)
	d.expect("GET /v1/orders?activityId=%00", "", 422, `"field":"activityId"`)
	d.expect("GET /v1/activities/x/groups", "", 404, `"field":"activityId"`)
}
