package audit_test

import "testing"

const mixedSale = `stock delta=20
stock productId=cup delta=20
activity items=tea:100::::120:2@80,cup:50
batch cart orderId=cart lines=tea:2,cup:1 shopDiscount=25; place orderId=member groupId=cart; place orderId=solo solo=true
batch pay orderId=cart amount=225; pay orderId=member; pay orderId=solo amount=120
refund orderId=cart refundId=r productId=cup amount=45 restock=1`

func TestAuditNamesEachCorruptCartTierAndSoloOrder(t *testing.T) {
	edit := func(order, from, to string) string {
		return "UPDATE orders SET details = CAST(REPLACE(details, '" + from + "', '" + to + "') AS BYTES) WHERE order_id = '" + order + "'"
	}
	expectNamed(t, mixedSale, []corruption{
		{edit("cart", `"discount":20`, `"discount":21`), `P4: order "cart": has discounts of 25, but its lines' shares add up to 26`},
		{edit("cart", `"amount":180`, `"amount":181`), `P4: order "cart": has the amount 181 for "tea"`},
		{edit("cart", `"askedShopDiscount":25`, `"askedShopDiscount":5`), `P4: order "cart": has a shop's discount of 25, not 5`},
		{edit("cart", `,"restocked":1`, ``), `P2: order "cart": has 0 of 1 units of "cup" restocked`},
		{edit("cart", `"quantity":2`, `"quantity":3`), `P1: order "cart": its row in table orders is damaged`},
		{"UPDATE refunds SET amount = 46 WHERE refund_id = 'r'", `P4: order "cart": has refunds for "cup" of 1 more`},
		{"DELETE FROM refunds WHERE order_id = 'member'", `P4: order "member": is owed 20 by its tiers, but shows 20 and was refunded 0`},
		{"UPDATE orders SET group_id = 'cart' WHERE order_id = 'solo'", `P1: order "solo": is solo, but has a group`},
		{"UPDATE products SET sold = 1, available = 19 WHERE product_id = 'cup'", `P2: product "cup": has 0 held and 1 sold`},
	})
}
