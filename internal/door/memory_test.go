package door

import (
	"fmt"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/domain"
)

func TestIdsThatNameNothingCrowdNoSaleOut(t *testing.T) {
	d, now := New(nil, nil), time.Now()
	for i := range 2 * mostSales {
		now = now.Add(time.Microsecond)
		d.queryFor([]*visitor{{activity: domain.ActivityID(fmt.Sprint(i))}}, now)
	}
	query := d.queryFor([]*visitor{{activity: "sale"}}, now.Add(time.Microsecond))
	if len(query.Activities) != 1 || len(d.sales) != mostSales {
		t.Errorf("the door asks for %v, and remembers %d activities", query.Activities, len(d.sales))
	}
}
