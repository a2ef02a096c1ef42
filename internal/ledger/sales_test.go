package ledger_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
)

func TestTheFirstVersionsLeaderPriceCoversEveryUnitUntilItIsReplaced(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	s.Do("stock delta=99", "activity items=tea:100::10")
	s.Exec("UPDATE activities SET predates_leader_units = 1")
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
