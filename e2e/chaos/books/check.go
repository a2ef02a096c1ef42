package books

import (
	"fmt"
	"slices"
)

// Kind is a way to break a promise.
type Kind string

// The kinds.
const (
	Lost         Kind = "lost"
	AppliedTwice Kind = "applied twice"
	Oversold     Kind = "oversold"
	ClosedEarly  Kind = "closed early"
	Unaccounted  Kind = "payments unaccounted for"
	Unannounced  Kind = "changes not announced"
	// TimelyRefunded is a payment that was made in time, and was refunded as late or as being for no order.
	TimelyRefunded Kind = "timely payments refunded"
	// WinnerTurnedAway is an order that is accepted, though a repeat of its request was turned away at the door.
	WinnerTurnedAway Kind = "winners turned away"
)

// TooFarAhead is such a refund of a payment whose order was not acknowledged within OrderWait.
const TooFarAhead Kind = "too far ahead of its order"

// Limits lists the kinds that come of a stated limit. They are shown, and fail no run.
func Limits() []Kind { return []Kind{TooFarAhead} }

// Kinds lists the kinds that fail a run.
func Kinds() []Kind {
	return []Kind{Lost, AppliedTwice, Oversold, ClosedEarly, Unaccounted, Unannounced, TimelyRefunded, WinnerTurnedAway}
}

// Findings describes each violation.
type Findings map[Kind][]string

type checker struct {
	History
	rows     Rows
	events   *Events
	findings Findings
	// queuedAt is when each order was first acknowledged.
	queuedAt map[string]int64
}

// Check is for a deployment at rest, whose client has no payment, cancel or adjustment
// left with an unknown outcome. It knows no shipping, coupons or refunds of the shop's own.
func Check(history History, rows Rows, events *Events) Findings {
	c := &checker{history, rows, events, Findings{}, firstAcknowledgements(history.Placements)}
	c.checkPlacements()
	c.checkOtherCommands()
	c.checkStock()
	c.checkLimits()
	c.checkDeadlines()
	c.checkClosings()
	c.checkPayments()
	c.checkTimelyPayments()
	c.checkEvents()
	for _, found := range c.findings {
		slices.Sort(found)
	}
	return c.findings
}

func (c *checker) found(kind Kind, format string, args ...any) {
	c.findings[kind] = append(c.findings[kind], fmt.Sprintf(format, args...))
}

func (c *checker) checkPlacements() {
	for _, id := range c.TurnedAwayRepeats {
		if o := c.rows.Orders[id]; o != nil && o.Status != "rejected" {
			c.found(WinnerTurnedAway, "a repeat of order %s was turned away, but it is %s", id, o.Status)
		}
	}
	for _, p := range c.Placements {
		switch o := c.rows.Orders[p.OrderID]; {
		case o == nil:
			c.found(Lost, "order %s has no row", p.OrderID)
		case o.Status == "rejected" && o.Reason == "cancelled" && o.User == "":
			// Its cancel overtook it.
			if p.PayBy != 0 {
				c.found(Lost, "order %s was placed, but its row says that it never was", p.OrderID)
			}
		case o.Activity != p.Activity || o.Product != p.Product || o.User != p.User || o.Quantity != p.Quantity:
			c.found(Lost, "order %s was sent as %+v, but is %+v", p.OrderID, p.Request, *o)
		case p.Decided && (p.PayBy != o.PayBy || p.Refusal != "" && p.Refusal != o.Reason):
			c.found(AppliedTwice, "order %s has two outcomes: %+v and %+v", p.OrderID, p, *o)
		}
	}
}

func (c *checker) checkOtherCommands() {
	for _, n := range c.Notices {
		if p := c.rows.Payments[n.PaymentID]; p == nil || p.Order != n.OrderID || p.Amount != n.Amount {
			c.found(Lost, "payment %+v is stored as %+v", n, p)
			c.found(Unaccounted, "payment %s is not stored as it was sent", n.PaymentID)
		}
	}
	for _, cancel := range c.Cancels {
		if o := c.rows.Orders[cancel.OrderID]; c.rows.Cancels[cancel.CommandID] == nil || o == nil || o.live() {
			c.found(Lost, "cancel %s has no outcome, or left its order as %+v", cancel.CommandID, o)
		}
	}
	for _, id := range c.RefundsDone {
		if r := c.rows.Refunds[id]; r == nil || r.Status != "done" {
			c.found(Lost, "refund %s was reported done, but is %+v", id, r)
		}
	}
	for _, a := range c.Adjustments {
		if c.rows.Adjustments[a.ID] == nil {
			c.found(Lost, "adjustment %s has no row", a.ID)
		}
	}
}
