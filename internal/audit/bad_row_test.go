package audit_test

import (
	"fmt"
	"testing"

	"github.com/pintuan-go/pintuan/internal/dbtest"
)

// crowdedSale has a group of three that is open, one that has formed, and one that has failed.
const crowdedSale = `batch stock delta=20; stock productId=cup adjustmentId=cups delta=5; coupon total=5; activity groupSize=4 items=tea:100:10,cup:50:5; task taskId=waiting dueAt=T+9h
batch place orderId=open couponId=off; place orderId=second groupId=open productId=cup; place orderId=third groupId=open; pay orderId=open amount=70
batch place orderId=failed; pay orderId=failed; cancel orderId=failed
activity activityId=other
batch place orderId=formed activityId=other quantity=2; place orderId=member activityId=other groupId=formed
batch pay orderId=formed activityId=other amount=200; pay orderId=member activityId=other; refund orderId=formed activityId=other refundId=r amount=50 restock=1`

// The group named open and its unpaid orders are long overdue, and set aside.
const (
	ordersSetAside = "UPDATE orders SET pay_by = 1, due_at = -1 WHERE status = 'unpaid'; "
	groupSetAside  = "UPDATE buy_groups SET ends_at = 1, due_at = -1 WHERE group_id = 'open'; "
	allSetAside    = ordersSetAside + groupSetAside
)

func setBlob(table, column, value, id string) string {
	key := map[string]string{"buy_groups": "group_id", "activities": "activity_id"}[table]
	return fmt.Sprintf("UPDATE %s SET %s = X'%X' WHERE %s = '%s'", table, column, value, key, id)
}

func TestAuditNamesABadRowOnceAndNoneOfItsNeighbours(t *testing.T) {
	cases := []corruption{
		{allSetAside + "DELETE FROM buy_groups WHERE group_id = 'open'", "buy_groups/open"},
		{"DELETE FROM buy_groups WHERE group_id = 'formed'", "buy_groups/formed"},
		{"DELETE FROM buy_groups WHERE group_id = 'failed'", "buy_groups/failed"},
		{groupSetAside + "DELETE FROM orders WHERE order_id = 'open'", "orders/open"},
		{groupSetAside + "DELETE FROM orders WHERE order_id = 'second'", "orders/second"},
		{"DELETE FROM orders WHERE order_id = 'formed'", "orders/formed"},
		{"DELETE FROM orders WHERE order_id = 'failed'", "orders/failed"},
		{"DELETE FROM payments WHERE order_id = 'formed'", "payments/pay-formed"},
		{groupSetAside + "DELETE FROM products WHERE product_id = 'tea'", "products/tea"},
		{groupSetAside + "DELETE FROM coupons", "coupons/off"},
		{allSetAside + "DELETE FROM activities WHERE activity_id = 'sale'", "activities/sale"},
		{"DELETE FROM activities WHERE activity_id = ''", "activities/"},
		{"UPDATE tasks SET payload = '{', fires_at = 1, put_at = 1, due_at = -1", "tasks/waiting"},
		{"INSERT INTO outbox VALUES ('events', 'spoiled', 1, X'00')", "outbox/spoiled"},
		{"INSERT INTO outbox VALUES ('events', 'emptied', 1, X'')", "outbox/emptied"},
		{"INSERT INTO webhook_deliveries (event_id, attempts, problem, failing_since, event) VALUES ('e1', 1, '', 1, '{')", "webhook_deliveries/e1"},
	}
	for _, spoiled := range []string{"", "{", "null", "[]", "{}", "[{},{},{}]", `[{"userId":"a","orderId":"b"},{"userId":"c","orderId":"d"},{"userId":"e","orderId":"f"}]`} {
		cases = append(cases, corruption{allSetAside + setBlob("buy_groups", "members", spoiled, "open"), "buy_groups/open"})
	}
	for _, spoiled := range []string{"{", "null", "[]", "{}"} {
		cases = append(cases,
			corruption{allSetAside + setBlob("activities", "settings", spoiled, "sale"), "activities/sale"},
			corruption{allSetAside + setBlob("activities", "taken", spoiled, "sale"), "activities/sale"})
	}
	for _, spoiled := range []string{"{", "[]"} {
		cases = append(cases, corruption{groupSetAside + "UPDATE orders SET pay_by = 1, due_at = -1, metadata = '" + spoiled + "' WHERE order_id = 'third'", "orders/third"})
	}
	auditEach(t, crowdedSale, cases, dbtest.Named)
}

func TestAuditGoesOnPastABadRow(t *testing.T) {
	const spoilOrder = "UPDATE orders SET metadata = '{' WHERE order_id = 'formed'; "
	auditEach(t, crowdedSale, []corruption{
		{spoilOrder + "UPDATE tasks SET payload = '{'", "orders/formed tasks/waiting"},
		{spoilOrder + "UPDATE products SET available = available + 1 WHERE product_id = 'cup'", "orders/formed /cup"},
		// These do not need the bad row, so it does not excuse them.
		{spoilOrder + allSetAside + "UPDATE refunds SET due_at = -due_at", "orders/formed /second /third /open"},
		{"DELETE FROM orders WHERE order_id = 'third'; UPDATE products SET available = available - 1, held = held + 1 WHERE product_id = 'tea'", "orders/third /tea"},
	}, dbtest.Named)
}
