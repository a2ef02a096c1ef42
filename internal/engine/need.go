package engine

import "github.com/pintuan-go/pintuan/domain"

// Loader reads the rows of a Need into a State. It leaves the entry of a row that does not exist as it is.
type Loader func(Need, *State) error

// Need is the rows that one pass of a plan asks for. No row is asked for twice.
type Need struct {
	// Activities are locked in key order, and then State.Now is read. Their locks
	// guard all other rows but products and coupons. If one does not exist, a lock that stands
	// for every missing activity is taken.
	Activities []domain.ActivityID
	// Orders come with their payments and refunds.
	Orders []domain.OrderID
	// Members are the orders of groups that might form or fail. The batch might not need
	// them, so one that is damaged, or whose money is, is no error: it goes into State.Damaged.
	Members     []domain.OrderID
	Groups      []domain.GroupID
	Payments    []domain.PaymentID
	Refunds     []domain.RefundID
	Tasks       []domain.TaskID
	Listed      []ListedQuery
	Outcomes    []domain.OutcomeKey
	Adjustments []domain.AdjustmentKey
	Bought      []Buyer
	Due         DueQuery
	// Products, and then Coupons, are locked in key order, after all of the above.
	Products []domain.ProductID
	Coupons  []domain.CouponID
	// Redeemed is read once the coupons are locked.
	Redeemed []Holder
}

// DueQuery asks for the rows of Activities that expiry must look at by AsOf: the
// earliest Limit of each kind, earliest first. Tasks belong to the empty activity.
type DueQuery struct {
	Activities []domain.ActivityID
	AsOf       domain.Time
	Limit      int
}

// ask adds key to keys and gives it an empty entry in rows, unless it has one. The zero key names nothing.
func ask[K comparable, V any](rows map[K]V, keys *[]K, key K) {
	var none K
	if _, asked := rows[key]; !asked && key != none {
		var absent V
		rows[key] = absent
		*keys = append(*keys, key)
	}
}

// askNamed asks for the rows that a command names.
func (n *Need) askNamed(s *State, named names) {
	ask(s.Orders, &n.Orders, named.order)
	ask(s.Groups, &n.Groups, named.group)
	ask(s.Payments, &n.Payments, named.payment)
	ask(s.Refunds, &n.Refunds, named.refund)
	ask(s.Tasks, &n.Tasks, named.task)
	ask(s.Adjustments, &n.Adjustments, named.adjustment)
	ask(s.Outcomes, &n.Outcomes, named.outcome)
}
