package simulation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/export"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
)

// checkBatch is told of records whose offsets a consumer is about to commit. The model
// takes only this from the consumers: which records were decided when.
func (w *world) checkBatch(from broker.Lane, records []broker.Record) {
	if len(records) > 1 {
		w.note("batch of several")
	}
	var fresh []domain.OnceCommand
	for _, record := range records {
		partition := &w.lanes[from][record.Position.Partition]
		w.record("  decided %s %v", from, record.Position)
		offset := int(record.Position.Offset)
		if offset > partition.decided {
			w.Fatalf("%s %v is decided before offset %d", from, record.Position, partition.decided)
		}
		redelivered := offset < partition.decided
		partition.decided = max(partition.decided, offset+1)
		if string(partition.records[offset].Value) == newerRecord {
			continue
		}
		command, err := broker.DecodeCommand(from, record.Value)
		must(w.T, err)
		if redelivered {
			// The model is told only of what is still open, so any other redelivery that changes something shows as a difference.
			if w.note("redelivery"); !w.model.isOpen(command) {
				continue
			}
		}
		w.model.decide(command, record.Time, w.now)
		if once, hasID := command.(domain.OnceCommand); hasID && !w.model.isOpen(command) {
			fresh = append(fresh, once)
		}
	}
	w.model.endBatch()
	w.checkOutcomes("when its offset is committed", fresh)
	stored, err := ledger.Of(w.processes[0].store).Positions(w.Context())
	if must(w.T, err); !stored[from].Reaches(broker.OffsetsAfter(records)) {
		w.Fatalf("offsets %v are committed while the stored positions are %v", broker.OffsetsAfter(records), stored[from])
	}
}

// checkResumed tells the model of the payments that have waited for their orders.
func (w *world) checkResumed() {
	w.mu.Lock()
	resumed := w.resumed
	w.resumed = nil
	w.mu.Unlock()
	for _, request := range resumed {
		pay := request.Command.(domain.Pay)
		w.record("  resumed %s", pay.PaymentID)
		if w.model.orders[pay.OrderID] != nil {
			w.note("payment ahead of its order")
		} else {
			w.checkOrderIsNotQueued(pay, request.QueuedAt)
		}
		w.model.resume(pay, w.now)
	}
	w.model.endBatch()
}

// discardFailed is the operator. Only a payment whose id was taken, or a record of a newer version, may need one.
func (w *world) discardFailed() {
	db := w.processes[0].store
	failed, err := ledger.Of(db).ParkedMessages(w.Context(), ledger.ParkedFailed, store.Paging{Limit: store.MaxPageSize})
	must(w.T, err)
	var got, want []string
	for _, message := range failed.Items {
		if !strings.Contains(message.Problem, broker.ErrNewerWire.Error()) {
			w.note("payment waits for an operator")
			got = append(got, string(message.PaysOrder))
		}
		_, err := ledger.Of(db).DiscardParked(w.Context(), message.ID)
		must(w.T, err)
	}
	for pay, needsOperator := range w.model.parked {
		if needsOperator {
			want = append(want, string(pay.OrderID))
			delete(w.model.parked, pay)
		}
	}
	w.compare("P1: the orders of the payments that need an operator", want, got)
}

func (w *world) checkOutcomes(when string, commands []domain.OnceCommand) {
	if len(commands) == 0 {
		return
	}
	answers, err := w.processes[0].store.Answers(w.Context(), commands)
	must(w.T, err)
	for i, answer := range answers {
		content := contentOf(commands[i])
		if !answer.Decided {
			w.Fatalf("P1: %s has no outcome %s", content, when)
		}
		if got, want := (outcome{answer.Verdict, answer.Reason}), w.model.outcomes[content]; got != want {
			w.Fatalf("P1: %s is %v %s, and %v in the model", content, got, when, want)
		}
	}
}

// rows is the database at the end.
type rows struct {
	orders   map[domain.OrderID]*domain.Order
	groups   map[domain.GroupID]*domain.Group
	payments map[domain.PaymentID]*domain.PaymentView
}

func (w *world) readRows() rows {
	r := rows{map[domain.OrderID]*domain.Order{}, map[domain.GroupID]*domain.Group{}, map[domain.PaymentID]*domain.PaymentView{}}
	db, always := w.processes[0].store, sqldb.Period{From: opening, To: w.now + 1}
	must(w.T, export.EachOrder(w.Context(), ledger.Of(db).DB, always, domain.OrderStatuses(), func(o *domain.Order) error { r.orders[o.OrderID] = o; return nil }))
	must(w.T, export.EachPayment(w.Context(), ledger.Of(db).DB, always, func(p *domain.PaymentView) error { r.payments[p.PaymentID] = p; return nil }))
	for _, o := range r.orders {
		if o.Status != domain.OrderRejected && !o.Solo && r.groups[o.GroupID] == nil {
			g, err := db.Group(w.Context(), o.GroupID)
			must(w.T, err)
			r.groups[g.GroupID] = g
		}
	}
	return r
}

func (w *world) check() {
	r := w.readRows()
	w.checkLimits(r)
	w.checkTimelyPayments(r)
	w.checkMoney(r)
	w.checkDeadlines(r)
	w.checkEvents()
	w.compareRows(r)
	summary, err := audit.Run(w.Context(), ledger.Of(w.processes[0].store).DB, 0, func(v audit.Violation) { w.Errorf("audit: %v", v) })
	must(w.T, err)
	if summary.Parked > 0 {
		w.Errorf("P1: %d sound commands are parked", summary.Parked)
	}
	w.checkOutcomes("at the end", w.shop.acknowledged())
}

func (w *world) checkEvents() {
	var got, want []string
	values := map[string]string{}
	for _, record := range w.events {
		e, err := broker.DecodeEvent(record)
		if must(w.T, err); e.Item != nil {
			continue // It depends on when the stock was looked at.
		}
		if first, repeat := values[e.ID]; !repeat {
			values[e.ID], got = string(record.Value), append(got, summarize(e).String())
		} else if w.note("event repeated"); first != string(record.Value) {
			w.Errorf("P6: one id names two events:\n%s\n%s", first, record.Value)
		}
	}
	for _, e := range w.model.events {
		want = append(want, e.String())
		w.seen[strings.TrimSpace(e.kind+" "+string(e.reason))]++
	}
	w.compare("P6: the events", want, got)
}

func summarize(e domain.Event) event {
	summary := event{kind: strings.TrimPrefix(string(e.Type), "pintuan."), at: e.Time}
	switch {
	case e.Order != nil:
		summary.subject, summary.reason = string(e.Order.OrderID), e.Order.Reason
	case e.Group != nil:
		summary.subject, summary.reason = string(e.Group.GroupID), e.Group.Reason
	case e.Refund != nil:
		summary.subject, summary.reason = string(e.Refund.PaymentID), e.Refund.Reason
	case e.Refusal != nil:
		summary.subject, summary.reason = e.Refusal.Subject, e.Refusal.Reason
	}
	return summary
}

func (w *world) compareRows(r rows) {
	var got, want []string
	for _, o := range r.orders {
		amount := o.Amount
		if o.Status == domain.OrderRejected {
			amount = 0
		}
		got = append(got, fmt.Sprintln("order", o.OrderID, o.Status, o.Reason, amount, o.PayBy))
	}
	for _, o := range w.model.orders {
		want = append(want, fmt.Sprintln("order", o.OrderID, o.status, o.reason, o.amount, o.payBy))
	}
	for _, g := range r.groups {
		got = append(got, fmt.Sprintln("group", g.GroupID, g.Status, g.EndsAt, g.Members))
	}
	for _, g := range w.model.groups {
		var members []domain.Member
		for _, o := range g.members {
			members = append(members, domain.Member{UserID: o.UserID, OrderID: o.OrderID, Paid: o.payment != nil})
		}
		want = append(want, fmt.Sprintln("group", g.id, g.status, g.endsAt, members))
	}
	for _, p := range r.payments {
		refunds := map[domain.Reason]domain.Money{}
		for _, refund := range p.Refunds {
			refunds[refund.Reason] += refund.Amount
		}
		got = append(got, fmt.Sprintln("payment", p.PaymentID, p.OrderID, p.Amount, refunds))
	}
	for _, p := range w.model.payments {
		want = append(want, fmt.Sprintln("payment", p.PaymentID, p.OrderID, p.Amount, p.refunds))
	}
	w.compare("the rows", want, got)
}

// compare also puts what it got in the trace, so that a repeated seed must end alike.
func (w *world) compare(what string, want, got []string) {
	slices.Sort(want)
	slices.Sort(got)
	if w.trace = append(w.trace, got...); !slices.Equal(want, got) {
		w.Errorf("%s differ (-model +real):\n%s", what, cmp.Diff(want, got))
	}
}
