package webhook

import (
	"slices"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/store"
)

func TestDamagedDeliveryIsParkedAndTheOthersAreClaimed(t *testing.T) {
	t.Parallel()
	s := dbtest.NewShop(t, dbtest.NewDatabase(t))
	dueNow := func(d Delivery, now domain.Time) Delivery { d.DueAt = now; return d }
	dbtest.Check(t, DeliveriesOf(s.Store).Settle(t.Context(), nil, []*Delivery{{EventID: "damaged", Event: "{"}, {EventID: "whole", Event: "{}"}}, dueNow))
	for _, want := range [][]string{{"damaged", "whole"}, {"whole"}} {
		claimed, err := DeliveriesOf(s.Store).Claim(t.Context(), 10, domain.Minute)
		dbtest.Check(t, err)
		dbtest.Same(t, "the deliveries claimed", want, slices.Sorted(slices.Values(eventIDsOf(claimed))))
		s.Do("advance 1m")
	}
	page, err := DeliveriesOf(s.Store).Parked(t.Context(), store.Paging{})
	dbtest.Check(t, err)
	if len(page.Items) != 1 || page.Items[0].Event != "" || !strings.HasPrefix(page.Items[0].Problem, `row "damaged" of table webhook_deliveries is damaged`) {
		t.Errorf("the parked deliveries are %+v", page.Items)
	}
}
