package simulation

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/domain"
)

// model is docs/rules.md, one command at a time. It takes types and names from
// domain, and no logic. It keeps no counters: whatever is taken is summed from the orders.
type model struct {
	activities map[domain.ActivityID]domain.Settings
	stock      map[domain.ProductID]domain.Units
	coupon     domain.PutCoupon

	now      domain.Time
	orders   map[domain.OrderID]*order
	sequence []*order
	groups   []*group
	payments map[domain.PaymentID]*payment
	// used is the ids that are decided, and outcomes the answer to each command that has been.
	used     map[string]bool
	outcomes map[string]outcome
	events   []event
	// parked tells of each payment that waits whether that is for an operator, and not for its order. parking is added to it when its batch ends.
	parked, parking map[domain.Pay]bool
	// needBadRow is the orders whose own row, or whose group's, is damaged.
	needBadRow []*order
}

type outcome struct {
	Verdict domain.Verdict
	Reason  domain.Reason
}

type event struct {
	kind, subject string
	reason        domain.Reason
	at            domain.Time
}

func (e event) String() string {
	return fmt.Sprintf("%5d %s %s %s", e.at-opening, e.kind, e.subject, e.reason)
}

type order struct {
	domain.Place
	status  domain.OrderStatus
	reason  domain.Reason
	amount  domain.Money
	payBy   domain.Time
	group   *group
	payment *payment
}

// linesOf is a request's cart, or its one product.
func linesOf(c domain.Place) []domain.Line {
	if c.Lines != nil {
		return c.Lines
	}
	return []domain.Line{{ProductID: c.ProductID, Quantity: c.Quantity}}
}

// unitsOf counts a request's units of a product, or of all if that is empty.
func unitsOf(c domain.Place, product domain.ProductID) (units domain.Units) {
	for _, line := range linesOf(c) {
		if product == "" || line.ProductID == product {
			units += line.Quantity
		}
	}
	return units
}

type group struct {
	id       domain.GroupID
	activity domain.ActivityID
	status   domain.GroupStatus
	endsAt   domain.Time
	members  []*order
}

type payment struct {
	domain.Pay
	// refunds has the amount of each reason.
	refunds map[domain.Reason]domain.Money
}

func newModel() *model {
	return &model{
		activities: map[domain.ActivityID]domain.Settings{}, stock: map[domain.ProductID]domain.Units{},
		orders: map[domain.OrderID]*order{}, payments: map[domain.PaymentID]*payment{},
		used: map[string]bool{}, outcomes: map[string]outcome{},
		parked: map[domain.Pay]bool{}, parking: map[domain.Pay]bool{},
	}
}

func (o *order) live() bool { return o.status != "rejected" && o.status != "closed" }

func (m *model) ordersWhere(holds func(*order) bool) []*order {
	return slices.DeleteFunc(slices.Clone(m.sequence), func(o *order) bool { return !holds(o) })
}

// taken counts the live orders that match, and their units of a product, or of all if that is empty.
func (m *model) taken(product domain.ProductID, matches func(*order) bool) (orders, units domain.Units) {
	for _, o := range m.sequence {
		if o.live() && matches(o) {
			orders, units = orders+1, units+unitsOf(o.Place, product)
		}
	}
	return orders, units
}

func (m *model) announce(kind string, subject any, reason domain.Reason) {
	m.events = append(m.events, event{kind, fmt.Sprint(subject), reason, m.now})
}

// isOpen reports whether deciding a command again may change something.
func (m *model) isOpen(command domain.Command) bool {
	_, decided := m.outcomes[contentOf(command)]
	return !decided
}

func (m *model) endBatch() {
	for c, needsOperator := range m.parking {
		if _, already := m.parked[c]; !already {
			m.parked[c] = needsOperator
		}
	}
	clear(m.parking)
}

// protected reports whether expiry must leave an order and its group alone.
func (m *model) protected(o *order) bool {
	return slices.Contains(m.needBadRow, o) || o.status == "unpaid" && slices.ContainsFunc(slices.Collect(maps.Keys(m.parked)), func(c domain.Pay) bool { return c.OrderID == o.OrderID })
}

// resume ends a payment's wait for its order.
func (m *model) resume(c domain.Pay, now domain.Time) {
	m.now = now
	delete(m.parked, c)
	m.settle(c)
}

func (m *model) settle(c domain.Pay) {
	m.once(string(c.PaymentID), c.OrderID, c, func() domain.Reason { m.pay(c); return "" })
	if m.outcomes[contentOf(c)].Verdict == "conflict" {
		m.parking[c] = true
	}
}

func contentOf(command domain.Command) string {
	if pay, is := command.(domain.Pay); is {
		pay.ActivityID = ""
		command = pay
	}
	text, _ := json.Marshal(command) // it has been through the log
	return string(text)
}

func (m *model) decide(command domain.Command, queuedAt, now domain.Time) {
	m.now = now
	switch c := command.(type) {
	case domain.Place:
		if o := m.orders[c.OrderID]; o != nil && o.UserID == "" {
			m.outcomes[contentOf(c)] = outcome{"refused", "cancelled"}
			return
		}
		m.once(string(c.OrderID), c.OrderID, c, func() domain.Reason { return m.place(c, queuedAt) })
	case domain.Pay:
		if m.orders[c.OrderID] == nil && !m.used[string(c.PaymentID)] {
			m.parking[c] = false
			return
		}
		m.settle(c)
	case domain.Cancel:
		m.once(string(c.CommandID), c.OrderID, c, func() domain.Reason { return m.cancel(c) })
	case domain.FormGroup:
		m.once(string(c.CommandID), domain.OrderID(c.GroupID), c, func() domain.Reason { return m.formNow(c) })
	case domain.Expire:
		for m.expireFirst(c.ActivityID, c.AsOf) {
		}
	}
}

func (m *model) once(id string, subject domain.OrderID, command domain.Command, decide func() domain.Reason) {
	content := contentOf(command)
	if _, repeat := m.outcomes[content]; repeat {
		return
	}
	if m.used[id] {
		m.outcomes[content] = outcome{"conflict", "id_reused"}
		m.announce("command.refused", subject, "id_reused")
		return
	}
	m.used[id], m.outcomes[content] = true, outcome{Verdict: "applied"}
	if refusal := decide(); refusal != "" {
		m.outcomes[content] = outcome{"refused", refusal}
	}
}
