package engine

import "github.com/pintuan-go/pintuan/domain"

// Changes is all that a batch decided. It is written whole or not at all.
type Changes struct {
	// Now is the time of the decision.
	Now domain.Time
	// Results has one entry for each of the leading commands that the batch finished.
	Results []domain.Result

	Activities  Rows[domain.Activity]
	Products    Rows[domain.Product]
	Adjustments Rows[domain.Adjustment]
	Orders      Rows[domain.Order]
	Groups      Rows[domain.Group]
	Payments    Rows[domain.Payment]
	Refunds     Rows[domain.Refund]
	Coupons     Rows[domain.Coupon]
	Tasks       Rows[domain.Task]
	Outcomes    Rows[domain.Outcome]

	// Events are in the order in which they happened.
	Events []domain.Event
	// BadRows kept expiry from closing something. One may be listed several times.
	BadRows []BadRow
}

// BadRow is a bad row that an activity's expiry has met.
type BadRow struct {
	ActivityID domain.ActivityID
	*domain.BadRowError
}

// Rows lists each changed row of one table once, in its final state. Only an order
// that a later part of a split batch has changed is both inserted and updated.
type Rows[T any] struct {
	// Inserted rows must not exist. If one does, another transaction has written it meanwhile, and the batch must be run again.
	Inserted []*T
	// Updated rows replace what is stored.
	Updated []*T

	listed map[*T]struct{}
}

func (r *Rows[T]) insert(row *T) { r.add(&r.Inserted, row) }

func (r *Rows[T]) update(row *T) { r.add(&r.Updated, row) }

func (r *Rows[T]) add(list *[]*T, row *T) {
	if r.listed == nil {
		r.listed = map[*T]struct{}{}
	}
	if _, listed := r.listed[row]; !listed {
		r.listed[row] = struct{}{}
		*list = append(*list, row)
	}
}

// Deadlines lists, once each, the deadlines of the rows that changed. Each needs a timer.
func (c *Changes) Deadlines() []domain.Deadline {
	var deadlines []domain.Deadline
	listed := map[domain.Deadline]bool{}
	add := func(row expirable) {
		if deadline := row.deadline(); deadline.At != 0 && !listed[deadline] {
			listed[deadline] = true
			deadlines = append(deadlines, deadline)
		}
	}
	c.Orders.each(func(order *domain.Order) { add(dueOrder{order}) })
	c.Groups.each(func(group *domain.Group) { add(dueGroup{group}) })
	c.Refunds.each(func(refund *domain.Refund) { add(dueRefund{refund}) })
	c.Tasks.each(func(task *domain.Task) { add(dueTask{task}) })
	return deadlines
}

func (r *Rows[T]) each(visit func(*T)) {
	for _, row := range r.Inserted {
		visit(row)
	}
	for _, row := range r.Updated {
		visit(row)
	}
}
