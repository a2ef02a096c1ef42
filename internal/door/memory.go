package door

import (
	"sync/atomic"
	"time"

	"github.com/pintuan-go/pintuan/domain"
)

const (
	// mostSales bounds the activities that a door remembers. If nearly all have TurnAway, requests for any more go through.
	mostSales = domain.MaxDoorQuery
	// An activity that no one asks for is forgotten. One with TurnAway is kept longer, since its winners take time to read.
	forgetOrdinaryAfter = 10 * time.Second
	forgetGuardedAfter  = 10 * time.Minute
)

// queryFor asks once for each activity and product that the requests name.
func (d *Door) queryFor(waiting []*visitor, now time.Time) (query domain.DoorQuery) {
	products := map[domain.ProductID]bool{}
	for _, v := range waiting {
		s := d.sales[v.activity]
		if s == nil && len(d.sales) >= mostSales && !d.forgetAnOrdinarySale(now) {
			continue
		}
		if s == nil {
			s = newSale(v.activity)
			d.sales[v.activity] = s
		}
		if !s.askedAt.Equal(now) {
			s.askedAt, query.Activities = now, append(query.Activities, s.ask(now))
		}
		for _, line := range v.lines {
			if !products[line.ProductID] && len(products) < domain.MaxDoorQuery {
				products[line.ProductID], query.Products = true, append(query.Products, line.ProductID)
			}
		}
	}
	return query
}

// forgetAnOrdinarySale makes room, so that ids which name nothing cannot crowd a real sale out. It tries a few at random.
func (d *Door) forgetAnOrdinarySale(now time.Time) bool {
	tries := 16
	for id, s := range d.sales {
		if !s.TurnAway && !s.askedAt.Equal(now) {
			delete(d.sales, id)
			d.ordinary.Delete(id)
			return true
		}
		if tries--; tries == 0 {
			break
		}
	}
	return false
}

func (d *Door) learn(changed *domain.DoorActivity) {
	s := d.sales[changed.ActivityID]
	if s == nil {
		return
	}
	s.learn(changed, &d.filterBytes)
	if changed.TurnAway {
		d.ordinary.Delete(changed.ActivityID)
		return
	}
	until := new(atomic.Int64)
	until.Store(d.clock() + int64(ordinaryFor))
	d.ordinary.Store(changed.ActivityID, until)
}

func (d *Door) forgetIdle(now time.Time) {
	if now.Sub(d.sweptAt) < time.Second {
		return
	}
	d.sweptAt, d.filterBytes = now, 0
	for id, s := range d.sales {
		if idle := now.Sub(s.askedAt); idle > forgetGuardedAfter || !s.TurnAway && idle > forgetOrdinaryAfter {
			delete(d.sales, id)
			d.ordinary.Delete(id)
		} else {
			d.filterBytes += s.winners.bytes()
		}
	}
}
