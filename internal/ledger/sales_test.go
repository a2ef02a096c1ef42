package ledger_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
)

func TestTheFirstVersionsLeaderPriceCoversEveryUnitUntilItIsReplaced(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=99", "activity")
	s.Exec("UPDATE activities SET settings = ? WHERE activity_id = 'sale'", []byte(`{"startsAt":"2020-01-01T00:00:00.000Z","endsAt":"2999-01-01T00:00:00.000Z",`+
		`"groupSize":2,"groupTtl":"1h","payTimeout":"15m","items":[{"productId":"tea","price":100,"leaderPrice":10}]}`))
	s.Do("place orderId=a quantity=3", "pause paused=false", "place orderId=b quantity=3", "activity items=tea:100::10", "place orderId=c quantity=3")
	for id, want := range map[domain.OrderID]domain.Money{"a": 30, "b": 30, "c": 210} {
		order, err := s.Store.Order(t.Context(), id)
		if err != nil || order.Amount != want {
			t.Errorf("%s should cost %d: %+v, %v", id, want, order, err)
		}
	}
}

// Orders that change alike share one UPDATE, which must not give them each other's lines.
func TestCartsThatCloseTogetherKeepTheirOwnLines(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	var carts []string
	for i := range 80 {
		carts = append(carts, fmt.Sprintf("cart orderId=%d lines=tea:%d,cup:%d", i, 1+i%2, 2-i%2))
	}
	s.Do("stock delta=999", "stock productId=cup delta=999", "activity items=tea:100,cup:7", "batch "+strings.Join(carts, "; "), "advance 15m", "expire")
	for id, want := range map[domain.OrderID]domain.Units{"78": 1, "79": 2} {
		order, err := s.Store.Order(t.Context(), id)
		if err != nil || order.Status != domain.OrderClosed || order.Lines[0].Quantity != want {
			t.Errorf("%s should have closed with %d of tea: %+v, %v", id, want, order, err)
		}
	}
}

func TestASoloOrdersParkedPaymentHoldsUpNoGroup(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=9", "activity groupTtl=10m items=tea:100::::100", "batch place orderId=solo solo=true; place orderId=a", "pay orderId=a", "advance 15m")
	s.Exec(`INSERT INTO parked_messages (message_id, state, lane, log_partition, log_offset, queued_at, problem, retries, parked_at, pays_order, record_key, record_value)
		VALUES ('m', 'failed', 'control', 0, 0, 1, 'bad', 0, 1, 'solo', X'00', X'00')`)
	s.ExpectRace(dbtest.Tally{"applied": 1, "group.failed": 1, "order.closed": 1, "refund.due": 1}, "expire")
}

// The first version decodes the column into the settings, as this does.
func TestTheFirstVersionCannotReadAnActivityOnceItIsExtended(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=9", "activity activityId=plain items=tea:100::1:1000000", "place orderId=a activityId=plain",
		"activity activityId=solo items=tea:100::::1", "activity activityId=leader items=tea:100::1",
		"activity activityId=once items=tea:100:::::2@1", "activity activityId=once",
		"activity activityId=cart", "cart orderId=b activityId=cart lines=tea:1")
	for id, readable := range map[string]bool{"plain": true, "solo": false, "leader": false, "once": false, "cart": false} {
		var stored []byte
		dbtest.Check(t, s.Ledger.DB.Pools.Reader.QueryRowContext(t.Context(), "SELECT settings FROM activities WHERE activity_id = ?", id).Scan(&stored))
		if err := json.Unmarshal(stored, new(domain.Settings)); (err == nil) != readable {
			t.Errorf("%s is stored as %s, and reading that gave %v", id, stored, err)
		}
	}
}
