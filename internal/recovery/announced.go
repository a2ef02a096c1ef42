package recovery

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"unique"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// moment is when something was decided. One transaction can hold an expiry and commands on both sides of it.
type moment struct {
	at   domain.Time
	turn turn
}

type turn int8

const (
	ordersTurn turn = iota
	controlTurn
	expiryTurn
	afterExpiryTurn
)

func (m moment) compare(other moment) int {
	return cmp.Or(cmp.Compare(m.at, other.at), cmp.Compare(m.turn, other.turn))
}

func later(a, b moment) moment {
	if a.compare(b) > 0 {
		return a
	}
	return b
}

// expiry is a transaction in which something fell due in an activity.
type expiry struct {
	activity domain.ActivityID
	at       domain.Time
}

// fingerprint stands in for a key of several strings, of which millions would take too much memory.
type fingerprint uint64

// announced is what the events of the gap have told. It keeps a few hundred bytes of each accepted order, and eight of a rejected one.
type announced struct {
	seed maphash.Seed
	// facts has each event, whatever its id and time.
	facts map[fingerprint]struct{}
	// decided has the moment of each command that an event gives away.
	decided map[fingerprint]moment
	// expiries has the latest deadline that each enforced.
	expiries    map[expiry]domain.Time
	orders      map[domain.OrderID]orderNote
	refunds     map[domain.RefundID]refundNote
	anyRejected bool
}

// orderNote is an accepted order, as its latest event showed it.
type orderNote struct {
	state         unique.Handle[orderState]
	group         domain.GroupID
	version       int64
	amount, price domain.Money
	closedAt      domain.Time
	// extra is nil for most orders.
	extra *orderExtra
}

// orderExtra is what a plain order that was never restocked lacks.
type orderExtra struct {
	lines    []lineNote
	restocks []restock
}

// restock has no product if its order has only one.
type restock struct {
	refund  domain.RefundID
	product domain.ProductID
	units   domain.Units
	at      domain.Time
}

func (n *orderNote) extend() *orderExtra {
	n.extra = cmp.Or(n.extra, new(orderExtra))
	return n.extra
}

func (n *orderNote) restocks() []restock {
	if n.extra == nil {
		return nil
	}
	return n.extra.restocks
}

// lineNote is how a line was priced.
type lineNote struct {
	price                    domain.Money
	hasTiers, hasLeaderUnits bool
}

func noteOfLine(line domain.OrderLine) lineNote {
	return lineNote{line.Price, len(line.Tiers) > 0, line.LeaderUnits > 0}
}

func (n *orderNote) lineAt(index int) lineNote {
	if n.extra != nil && index < len(n.extra.lines) {
		return n.extra.lines[index]
	}
	return lineNote{price: n.price}
}

// orderState is the part of a note that many orders share.
type orderState struct {
	status   domain.OrderStatus
	reason   domain.Reason
	discount domain.Money
}

type refundNote struct {
	order   domain.OrderID
	outcome Outcome
	version int64
}

func newAnnounced() *announced {
	return &announced{
		seed: maphash.MakeSeed(), facts: map[fingerprint]struct{}{}, decided: map[fingerprint]moment{}, expiries: map[expiry]domain.Time{},
		orders: map[domain.OrderID]orderNote{}, refunds: map[domain.RefundID]refundNote{},
	}
}

// add takes events in any order, and any number of times.
func (a *announced) add(event *domain.Event) {
	a.facts[a.factOf(event)] = struct{}{}
	if deadline := deadlineOf(event); deadline != 0 {
		key := expiry{event.ActivityID, event.Time}
		a.expiries[key] = max(a.expiries[key], deadline)
	}
	switch {
	case event.Order != nil:
		a.addOrder(event)
	case event.Refund != nil:
		a.addRefund(event.Refund)
	case event.Group != nil && event.Group.Reason == domain.FailedByOperator:
		a.noteDecided(a.about(domain.KindFailGroup, string(event.Group.GroupID)), moment{event.Time, controlTurn})
	case event.Group != nil && event.Group.Reason == domain.FormedOnRequest:
		a.noteDecided(a.about(domain.KindFormGroup, string(event.Group.GroupID)), moment{event.Time, controlTurn})
	case event.Refusal != nil && event.Refusal.Reason != domain.IDReused:
		a.noteDecided(a.exactly(event.Refusal.OutcomeKey), moment{event.Time, afterExpiryTurn})
	}
}

// deadlineOf returns the deadline that an expiry enforced to make the event, less any grace, or 0 if no expiry made it.
// It is the event's own time if the event does not tell. A refund that is announced again does not count: nothing changes.
func deadlineOf(event *domain.Event) domain.Time {
	switch kind, order, group := event.Type, event.Order, event.Group; {
	case kind == domain.EventOrderReminder, kind == domain.EventTaskDue:
		return event.Time
	case kind == domain.EventOrderClosed && order.Reason == domain.PayTimeout:
		return order.PayBy
	case kind == domain.EventOrderClosed && order.Reason == domain.NotShipped:
		return order.ShipBy
	case kind == domain.EventOrderCompleted && event.Time >= order.ReceiveBy:
		return order.ReceiveBy
	case kind == domain.EventGroupFailed && group.Reason == domain.DeadlinePassed,
		kind == domain.EventGroupFormed && group.Reason == "" && len(group.Members) < group.Size:
		return group.EndsAt
	}
	return 0
}

func (a *announced) addOrder(event *domain.Event) {
	order, now := event.Order, moment{event.Time, controlTurn}
	id := string(order.OrderID)
	switch {
	case order.Reason == domain.Cancelled:
		a.noteDecided(a.about(domain.KindCancel, id), now)
	case event.Type == domain.EventOrderShipped:
		a.noteDecided(a.about(domain.KindShip, id), now)
	case event.Type == domain.EventOrderTracking:
		a.noteDecided(a.correctionTo(order.OrderID, order.TrackingNumber), now)
	case event.Type == domain.EventOrderCompleted:
		a.noteDecided(a.about(domain.KindReceive, id), now)
	}
	if order.Status == domain.OrderRejected {
		a.anyRejected = true
		return
	}
	a.noteDecided(a.about(domain.KindPlace, id), moment{order.PlacedAt, ordersTurn})
	if paid := order.AcceptedPayment(); paid != nil {
		a.noteDecided(a.about(domain.KindPay, string(paid.PaymentID)), moment{paid.ReceivedAt, controlTurn})
	}
	if note := a.orders[order.OrderID]; order.Version > note.version {
		note.state = unique.Make(orderState{order.Status, order.Reason, order.Discount})
		note.group, note.version, note.amount, note.price, note.closedAt = order.GroupID, order.Version, order.Amount, order.Price, order.ClosedAt
		if len(order.Lines) > 0 || len(order.Tiers) > 0 || order.LeaderUnits > 0 {
			note.extend().lines = sqldb.Map(slices.Collect(order.AllLines()), noteOfLine)
		}
		a.orders[order.OrderID] = note
	}
}

func (a *announced) addRefund(refund *domain.Refund) {
	// The refund of a payment that pays nothing is made with it. For any other, the order's event has the earlier moment.
	paid := moment{refund.CreatedAt, controlTurn}
	if refund.Reason == domain.LatePayment {
		paid.turn = afterExpiryTurn
	}
	a.noteDecided(a.about(domain.KindPay, string(refund.PaymentID)), paid)
	a.noteDecided(a.about(domain.KindRefund, string(refund.RefundID)), moment{refund.CreatedAt, controlTurn})
	if refund.UpdatedAt != 0 {
		a.noteDecided(a.updateTo(refund.RefundID, refund.Status), moment{refund.UpdatedAt, controlTurn})
	}
	known, seen := a.refunds[refund.RefundID]
	if refund.Version > known.version {
		a.refunds[refund.RefundID] = refundNote{refund.OrderID, outcomeOfRefund(refund), refund.Version}
	}
	if !seen && refund.Restock > 0 {
		note := a.orders[refund.OrderID]
		note.extend().restocks = append(note.restocks(), restock{refund.RefundID, refund.ProductID, refund.Restock, refund.CreatedAt})
		a.orders[refund.OrderID] = note
	}
}

// noteDecided keeps the earliest moment.
func (a *announced) noteDecided(key fingerprint, when moment) {
	if known, is := a.decided[key]; !is || when.compare(known) < 0 {
		a.decided[key] = when
	}
}

func (a *announced) exactly(key domain.OutcomeKey) fingerprint {
	return fingerprint(maphash.Comparable(a.seed, key))
}

// about is the key of the first command of a kind on a subject, since few events name a command's id.
func (a *announced) about(kind domain.CommandKind, subject string) fingerprint {
	return a.exactly(domain.OutcomeKey{Kind: kind, Subject: subject})
}

func (a *announced) updateTo(id domain.RefundID, status domain.RefundStatus) fingerprint {
	return a.about(domain.KindUpdateRefund, string(status)+" "+string(id))
}

func (a *announced) correctionTo(id domain.OrderID, number domain.TrackingNumber) fingerprint {
	return a.exactly(domain.OutcomeKey{Kind: domain.KindCorrectTracking, Subject: string(id) + "\x00" + string(number)})
}

// momentOf returns when a command was first decided, if an event tells. latest is the moment of the records before it in its partition.
func (a *announced) momentOf(command domain.OnceCommand, latest moment) (when moment, known bool) {
	key := domain.KeyOf(command)
	if when, known = a.decided[a.exactly(key)]; known {
		return when, true
	}
	switch c := command.(type) {
	case domain.Pay:
		key.Subject = string(c.PaymentID)
	case domain.RefundOrder:
		key.Subject = string(c.RefundID)
	case domain.UpdateRefund:
		// A refund can come to one status twice, and only the first time is kept.
		when, known = a.decided[a.updateTo(c.RefundID, c.Status)]
		return when, known && when.at >= latest.at
	case domain.CorrectTracking:
		when, known = a.decided[a.correctionTo(c.OrderID, c.TrackingNumber)]
		return when, known && when.at >= latest.at
	}
	when, known = a.decided[a.about(key.Kind, key.Subject)]
	return when, known
}

// fact is what an event tells its readers to act on.
type fact struct {
	kind    domain.EventType
	subject string
	outcome Outcome
	refused domain.OutcomeKey
}

func (a *announced) factOf(event *domain.Event) fingerprint {
	told := fact{kind: event.Type}
	switch {
	case event.Type == domain.EventOrderRejected:
		told.subject = string(event.Order.OrderID)
	case event.Type == domain.EventOrderTracking:
		told.subject = fmt.Sprintf("%q %q %q", event.Order.OrderID, event.Order.TrackingNumber, event.Order.Carrier)
	case event.Order != nil:
		told.subject, told.outcome = string(event.Order.OrderID), outcomeOfOrder(event.Order)
	case event.Refund != nil:
		told.subject, told.outcome = string(event.Refund.RefundID), outcomeOfRefund(event.Refund)
	case event.Group != nil:
		told.subject = string(event.Group.GroupID)
	case event.Task != nil:
		told.subject = string(event.Task.TaskID)
	case event.Refusal != nil:
		told.refused, told.outcome.Reason = event.Refusal.OutcomeKey, event.Refusal.Reason
	}
	return fingerprint(maphash.Comparable(a.seed, told))
}

// isNews reports whether no event has said the same.
func (a *announced) isNews(event *domain.Event) bool {
	_, told := a.facts[a.factOf(event)]
	return !told
}

func (a *announced) wasRejected(id domain.OrderID) bool {
	return !a.isNews(&domain.Event{Type: domain.EventOrderRejected, Order: &domain.Order{Place: domain.Place{OrderID: id}}})
}
