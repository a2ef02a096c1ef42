package engine

import (
	"fmt"

	"github.com/pintuan-go/pintuan/domain"
)

// State is the part of the stored data that one batch reads. A Loader fills it
// in answer to each Need. A nil entry is a row that was asked for and does not exist.
type State struct {
	// Now is the database's clock, read after the activities are locked.
	Now domain.Time

	Activities  map[domain.ActivityID]*domain.Activity
	Orders      map[domain.OrderID]*domain.Order
	Groups      map[domain.GroupID]*domain.Group
	Payments    map[domain.PaymentID]*domain.Payment
	Refunds     map[domain.RefundID]*domain.Refund
	Tasks       map[domain.TaskID]*domain.Task
	Coupons     map[domain.CouponID]*domain.Coupon
	Outcomes    map[domain.OutcomeKey]*domain.Outcome
	Products    map[domain.ProductID]*domain.Product
	Adjustments map[domain.AdjustmentKey]*domain.Adjustment
	// Bought is how many units each buyer has kept in live orders.
	Bought map[Buyer]domain.Units
	// Redeemed is how many live orders each holder has with the coupon.
	Redeemed map[Holder]domain.Units
	// Listed answers Need.Listed, with an entry for each query. Its rows are in Groups too.
	Listed map[domain.ActivityID][]*domain.Group
	// Due answers Need.Due. Its rows are in the maps above too.
	Due DueRows
	// Damaged names the rows that could not be read, and that the Loader has therefore left nil.
	Damaged map[RowName]*domain.BadRowError
}

// Buyer is one user in one activity.
type Buyer struct {
	ActivityID domain.ActivityID
	UserID     domain.UserID
}

// DueRows answers a DueQuery. It leaves out an unpaid order whose payment is parked, and its group.
type DueRows struct {
	// NotBefore is when expiry resumes, or resumed, after a hold. An Expire as of
	// an earlier time does nothing, since payments sent again may be behind it.
	NotBefore domain.Time
	// OutageEnd is when the latest outage ended, while the notices that failed in it may still
	// be sent again. It is zero otherwise. The orders that were payable then are set aside.
	OutageEnd domain.Time
	// OutageFloor leaves out the orders that were due before it, which have waited long enough.
	OutageFloor domain.Time
	// Awaits, if set, names the orders to set aside in place of closing them, whatever the outage.
	Awaits func(domain.OrderID) bool

	Groups  []*domain.Group
	Orders  []*domain.Order
	Refunds []*domain.Refund
	Tasks   []*domain.Task
}

func newState(commands int) State {
	s := State{
		Activities:  map[domain.ActivityID]*domain.Activity{},
		Orders:      make(map[domain.OrderID]*domain.Order, commands),
		Groups:      map[domain.GroupID]*domain.Group{},
		Payments:    map[domain.PaymentID]*domain.Payment{},
		Refunds:     map[domain.RefundID]*domain.Refund{},
		Tasks:       map[domain.TaskID]*domain.Task{},
		Coupons:     map[domain.CouponID]*domain.Coupon{},
		Redeemed:    map[Holder]domain.Units{},
		Listed:      map[domain.ActivityID][]*domain.Group{},
		Outcomes:    map[domain.OutcomeKey]*domain.Outcome{},
		Products:    map[domain.ProductID]*domain.Product{},
		Adjustments: map[domain.AdjustmentKey]*domain.Adjustment{},
		Bought:      make(map[Buyer]domain.Units, commands),
		Damaged:     map[RowName]*domain.BadRowError{},
	}
	// A damaged row may refer to the empty id, which is never asked for and never exists.
	s.Orders[""], s.Groups[""], s.Products[""] = nil, nil, nil
	return s
}

// loaded panics for a row that was never asked for: taking it for absent would give a wrong answer.
func loaded[K comparable, V any](rows map[K]V, key K) V {
	row, asked := rows[key]
	if !asked {
		panic(fmt.Sprintf("engine: %T %v was read but not loaded", key, key))
	}
	return row
}

// orderIn is nil for another activity's order too, since the lock on that one is not held.
func (s *State) orderIn(activity domain.ActivityID, id domain.OrderID) *domain.Order {
	if order := loaded(s.Orders, id); order != nil && order.ActivityID == activity {
		return order
	}
	return nil
}

// groupIn is nil for another activity's group too.
func (s *State) groupIn(activity domain.ActivityID, id domain.GroupID) *domain.Group {
	if group := loaded(s.Groups, id); group != nil && group.ActivityID == activity {
		return group
	}
	return nil
}

// refundIn is nil for another activity's refund too.
func (s *State) refundIn(activity domain.ActivityID, id domain.RefundID) *domain.Refund {
	if refund := loaded(s.Refunds, id); refund != nil && refund.ActivityID == activity {
		return refund
	}
	return nil
}
