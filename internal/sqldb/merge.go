package sqldb

import (
	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
)

// MergePage is the most rows in a page of Merge, and how many it holds for each query.
const MergePage = 500

// Period is the times from From up to, but without, To.
type Period struct{ From, To domain.Time }

// run is what is left of one query in a merge.
type run[T any] struct {
	query *gorm.DB
	ready []*T
	last  Place
	spent bool
}

// Merge visits, in pages, the rows of period from several queries, each of which an index gives in this ascending order.
// A damaged row fails it, so leave out the columns that are not needed.
func (o Ordering[T]) Merge(s Session, t Table[T], period Period, queries []*gorm.DB, visit func([]*T) error) error {
	runs := Map(queries, func(query *gorm.DB) *run[T] {
		// The place is the only lower bound: given two, SQLite may seek by the wrong one. No id is empty.
		return &run[T]{query: query.Where(o.At+" < ?", period.To).Order(o.SQL()).Limit(MergePage).Session(&gorm.Session{}), last: Place{At: int64(period.From)}}
	})
	for {
		page, err := o.nextPage(s, t, runs)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
	}
}

func (o Ordering[T]) nextPage(s Session, t Table[T], runs []*run[T]) (page []*T, err error) {
	for len(page) < MergePage {
		var first *run[T]
		for _, r := range runs {
			if err := o.refill(s, t, r); err != nil {
				return nil, err
			}
			if len(r.ready) > 0 && (first == nil || o.PlaceOf(r.ready[0]).Compare(o.PlaceOf(first.ready[0])) < 0) {
				first = r
			}
		}
		if first == nil {
			break
		}
		page, first.ready = append(page, first.ready[0]), first.ready[1:]
	}
	return page, nil
}

func (o Ordering[T]) refill(s Session, t Table[T], r *run[T]) (err error) {
	if len(r.ready) > 0 || r.spent {
		return nil
	}
	columns, values := o.keys(r.last)
	r.ready, err = t.Read(r.query.Where(s.Dialect.Beyond(columns, ">", values)))
	if r.spent = len(r.ready) < MergePage; !r.spent {
		r.last = o.PlaceOf(r.ready[MergePage-1])
	}
	return err
}
