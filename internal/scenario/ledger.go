package scenario

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/domain"
)

// ledger checks the promises from the commands that were sent and the events
// that came back, as a shop could. It shares no code with the audit.
type ledger struct {
	outcomes map[string]domain.Result
	settings map[domain.ActivityID]domain.Settings
	stocked  map[domain.ProductID]domain.Units
	// live has the orders that were announced as placed, and not yet as closed.
	live map[domain.OrderID]*domain.Order
	// announced has the last event's copy of each order.
	announced map[domain.OrderID]*domain.Order
	// kept is the money received, less the refunds announced.
	kept domain.Money
	extras
}

func newLedger() *ledger {
	return &ledger{
		outcomes: map[string]domain.Result{}, settings: map[domain.ActivityID]domain.Settings{},
		extras:  newExtras(),
		stocked: map[domain.ProductID]domain.Units{},
		live:    map[domain.OrderID]*domain.Order{}, announced: map[domain.OrderID]*domain.Order{},
	}
}

// check takes one command, what came of it, and the rows after it.
func (l *ledger) check(command domain.Command, decided Decisions, tables *Tables) error {
	result := decided.Results[0]
	if result.Verdict == domain.Applied && !result.Repeat {
		l.noteCommand(command)
	}
	errs := []error{l.checkOutcome(command, decided)}
	for _, event := range decided.Events {
		errs = append(errs, l.noteEvent(event), l.noteRefund(event), l.noteTask(event))
	}
	return errors.Join(append(errs, l.checkStock(tables), l.checkSeats(tables), l.checkMoney(tables), l.checkCoupons(tables), l.checkExpired(command, decided))...)
}

func (l *ledger) noteCommand(command domain.Command) {
	switch c := command.(type) {
	case domain.PutActivity:
		l.settings[c.ActivityID] = c.Settings
	case domain.AdjustStock:
		l.stocked[c.ProductID] += c.Delta
	case domain.Pay:
		l.kept += c.Amount
		l.unrefunded[c.PaymentID] = c.Amount
	case domain.PauseActivity:
		settings := l.settings[c.ActivityID]
		settings.Paused = c.Paused
		l.settings[c.ActivityID] = settings
	case domain.PutCoupon:
		l.coupons[c.CouponID] = c
	case domain.RefundOrder:
		l.givenBack[c.OrderID] += c.Amount
		if order := l.live[c.OrderID]; order != nil {
			l.restocked[lineKey{c.OrderID, cmp.Or(c.ProductID, order.ProductID)}] += c.Restock
		}
	case domain.PutTask:
		l.waiting[c.TaskID] = c
	case domain.DeleteTask:
		delete(l.waiting, c.TaskID)
	}
}

func (l *ledger) checkOutcome(command domain.Command, decided Decisions) error {
	if _, hasID := command.(domain.OnceCommand); !hasID || command.Activity() == "" {
		return nil
	}
	result := decided.Results[0]
	text, err := json.Marshal(command)
	if err != nil {
		return err
	}
	key := fmt.Sprintf("%T%s", command, text)
	if first, seen := l.outcomes[key]; seen && (first != result || len(decided.Events) > 0) {
		return fmt.Errorf("P1: a repeat should be %+v, but is %+v with %d events", first, result, len(decided.Events))
	}
	result.Repeat = true
	l.outcomes[key] = result
	return nil
}

func (l *ledger) noteEvent(event domain.Event) error {
	if event.Type == domain.EventGroupFormed {
		l.formedWith[event.Group.GroupID] = len(event.Group.Members)
	}
	order := event.Order
	if order == nil {
		return nil
	}
	earlier := l.announced[order.OrderID]
	decides := event.Type == domain.EventOrderPlaced || event.Type == domain.EventOrderRejected
	if decides != (earlier == nil) || !decides && (l.live[order.OrderID] == nil || order.Version <= earlier.Version) {
		return fmt.Errorf("P1: %s follows %+v", describeEvent(event), earlier)
	}
	l.announced[order.OrderID], l.live[order.OrderID] = order, order
	if event.Type == domain.EventOrderClosed || event.Type == domain.EventOrderRejected {
		delete(l.live, order.OrderID)
	}
	if event.Type == domain.EventOrderPlaced {
		return errors.Join(l.checkLimits(order), l.checkPrice(order))
	}
	if event.Type == domain.EventOrderConfirmed {
		l.givenBack[order.OrderID] += l.owedByTiers(order)
	}
	return checkStep(event, earlier)
}

// checkLimits holds a new order to the settings of the moment.
func (l *ledger) checkLimits(placed *domain.Order) error {
	var ofUser, inOrder domain.Units
	ofProduct := map[domain.ProductID]domain.Units{}
	for _, order := range l.live {
		for product, units := range l.units(order) {
			if order.ActivityID == placed.ActivityID {
				ofProduct[product] += units
			}
			if order.ActivityID == placed.ActivityID && order.UserID == placed.UserID {
				ofUser += units
			}
		}
	}
	settings := l.settings[placed.ActivityID]
	within := func(units, limit domain.Units) bool { return limit == 0 || units <= limit }
	fits := !settings.Paused && within(ofUser, settings.PerUserLimit)
	for product, units := range l.units(placed) {
		item := itemOf(settings, product)
		inOrder += units
		fits = fits && item.Price != nil && (item.Quota == nil || ofProduct[product] <= *item.Quota)
	}
	if !fits || !within(inOrder, settings.PerOrderLimit) {
		return fmt.Errorf("P2: order %s makes %d units for its user and %v of the products, past a limit", placed.OrderID, ofUser, ofProduct)
	}
	return nil
}

func (l *ledger) checkStock(tables *Tables) error {
	for id, stocked := range l.stocked {
		want := domain.Product{ProductID: id, Available: stocked}
		for _, order := range l.live {
			units := l.units(order)[id]
			want.Available -= units
			if order.ConfirmedAt != 0 {
				want.Sold += units
			} else {
				want.Held += units
			}
		}
		if got := *tables.Products[id]; got.Available != want.Available || got.Held != want.Held || got.Sold != want.Sold || got.Available < 0 {
			return fmt.Errorf("P2: the stock is %+v, and the events come to %+v", got, want)
		}
	}
	return nil
}

func (l *ledger) checkSeats(tables *Tables) error {
	seated := map[domain.GroupID]map[domain.UserID]bool{}
	for _, order := range l.live {
		if order.Solo {
			continue
		}
		group := tables.Groups[order.GroupID]
		if seated[group.GroupID] == nil {
			seated[group.GroupID] = map[domain.UserID]bool{}
		}
		users := seated[group.GroupID]
		if users[order.UserID] || len(users) == group.Size || group.Status == domain.GroupFailed ||
			(group.Status == domain.GroupFormed) != (order.ConfirmedAt != 0) {
			return fmt.Errorf("P2: order %s, which is %s, does not fit in %+v", order.OrderID, order.Status, group)
		}
		users[order.UserID] = true
	}
	return nil
}

func (l *ledger) checkMoney(tables *Tables) error {
	var backing, stored domain.Money
	for _, order := range l.live {
		if order.Status != domain.OrderUnpaid {
			backing += order.Amount - l.givenBack[order.OrderID]
		}
	}
	for _, payment := range tables.Payments {
		stored += payment.Amount
	}
	for _, refund := range tables.Refunds {
		stored -= refund.Amount
	}
	if l.kept != backing || stored != backing {
		return fmt.Errorf("P4: paid orders come to %d, but the shop keeps %d by the events and %d by the rows", backing, l.kept, stored)
	}
	return nil
}
