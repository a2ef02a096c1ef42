package books

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

type sample struct {
	History
	Rows
	// events are "id type subject version".
	events []string
}

// sound has a formed group of a and b, and c, which timed out and was paid late.
func sound() *sample {
	order := func(user, group string) *Order {
		return &Order{Activity: "sale", Product: "tea", User: user, Group: group, Status: "confirmed",
			Quantity: 1, Amount: 9, PlacedAt: 10, PayBy: 110, PaidAt: 50, ConfirmedAt: 50, Version: 3}
	}
	c := order("cy", "c")
	c.Status, c.Reason, c.PaidAt, c.ConfirmedAt, c.ClosedAt = "closed", "pay_timeout", 0, 0, 120
	return &sample{
		History{
			Activities:  map[string]Activity{"sale": {GroupSize: 2, PerUserLimit: 1, PayTimeout: 100, GroupTTL: 200, Quotas: map[string]int64{"tea": 3}}},
			Placements:  []Placement{{Request: Request{OrderID: "a", Activity: "sale", Product: "tea", User: "ann", Quantity: 1}, Decided: true, PayBy: 110}},
			Notices:     []Notice{{"pc", "c", 9, 130, Failure{}}, {"pa", "a", 9, 40, Failure{}}},
			OutageGrace: 10,
			Adjustments: []Adjustment{{"first", "tea", 3}},
			RefundsDone: []string{"r"},
		},
		Rows{
			Orders: map[string]*Order{"a": order("ann", "a"), "b": order("bo", "a"), "c": c},
			Groups: map[string]*Group{
				"a": {"sale", "formed", "", 10, 210, 50, 4}, "c": {"sale", "failed", "no_members_left", 10, 210, 120, 2},
			},
			Payments:    map[string]*Payment{"pa": {"a", 9, true}, "pb": {"b", 9, true}, "pc": {"c", 9, false}},
			Refunds:     map[string]*Refund{"r": {"pc", "done", "late_payment", 9, 2}},
			Products:    map[string]*Product{"tea": {Available: 1, Sold: 2}},
			Adjustments: map[string]*string{"first": new("tea")},
		},
		// Out of order, with a repeat and a reminder.
		[]string{
			"2 order.paid a 2", "1 order.placed a 1", "3 order.confirmed a 3", "1 order.placed a 1",
			"4 order.placed b 1", "5 order.paid b 2", "6 order.confirmed b 3", "7 group.formed a 4",
			"8 order.placed c 1", "9 order.closed c 2", "10 group.failed c 2", "11 refund.due r 1", "12 refund.due r 1", "13 refund.done r 2",
		},
	}
}

func (s *sample) limit(change func(*Activity)) {
	activity := s.Activities["sale"]
	change(&activity)
	s.Activities["sale"] = activity
}

// payAhead has c's payment acknowledged this long before c, and refunded for want of it.
func (s *sample) payAhead(lead int64) {
	s.Placements = append(s.Placements, Placement{Request: Request{OrderID: "c", Activity: "sale", Product: "tea", User: "cy", Quantity: 1}, AcknowledgedAt: 5})
	s.Notices[0].AcknowledgedAt, s.Refunds["r"].Reason = 5-lead, "order_not_found"
	s.events = append(s.events[:11], "11 refund.review r 1", "13 refund.done r 2")
}

func TestEachKindOfDamageIsCounted(t *testing.T) {
	for name, test := range map[string]struct {
		doctor func(*sample)
		want   []Kind
	}{
		"nothing":                   {func(*sample) {}, nil},
		"an order with no row":      {func(s *sample) { s.Placements[0].OrderID = "x" }, []Kind{Lost}},
		"a cancel with no outcome":  {func(s *sample) { s.History.Cancels = []Cancel{{"c", "x"}} }, []Kind{Lost}},
		"an adjustment with no row": {func(s *sample) { clear(s.Rows.Adjustments) }, []Kind{Lost}},
		"a refund left due":         {func(s *sample) { s.Refunds["r"].Status, s.events = "due", s.events[:13] }, []Kind{Lost}},
		"an event with no row":      {func(s *sample) { s.events = append(s.events, "x order.placed x 1") }, []Kind{Lost}},
		"a payment with no row":     {func(s *sample) { s.Notices[0].PaymentID = "x" }, []Kind{Lost, Unaccounted}},
		"a winner turned away":      {func(s *sample) { s.TurnedAwayRepeats = []string{"a"} }, []Kind{WinnerTurnedAway}},
		"a second outcome":          {func(s *sample) { s.Placements[0].PayBy = 105 }, []Kind{AppliedTwice}},
		"stock returned twice":      {func(s *sample) { s.Products["tea"].Available++ }, []Kind{AppliedTwice}},
		"a step under two ids":      {func(s *sample) { s.events = append(s.events, "x order.paid a 2") }, []Kind{AppliedTwice}},
		"two events under one id":   {func(s *sample) { s.events = append(s.events, "1 order.placed b 1") }, []Kind{AppliedTwice}},
		"an order paid twice":       {func(s *sample) { s.Payments["x"] = &Payment{"a", 9, true} }, []Kind{AppliedTwice}},
		"a refund too large":        {func(s *sample) { s.Refunds["r"].Amount *= 2 }, []Kind{AppliedTwice}},
		"more sold than supplied":   {func(s *sample) { s.History.Adjustments[0].Delta, s.Products["tea"].Available = 1, -1 }, []Kind{Oversold}},
		"a quota passed for a time": {func(s *sample) { s.Activities["sale"].Quotas["tea"] = 2 }, []Kind{Oversold}},
		"a user over the limit":     {func(s *sample) { s.Orders["c"].User = "ann" }, []Kind{Oversold}},
		"a group over its size":     {func(s *sample) { s.limit(func(a *Activity) { a.GroupSize = 1 }) }, []Kind{Oversold}},
		"an early timeout":          {func(s *sample) { s.Orders["c"].ClosedAt = 109 }, []Kind{ClosedEarly}},
		"an early group deadline":   {func(s *sample) { s.Groups["c"].Reason = "deadline_passed" }, []Kind{ClosedEarly}},
		"a cancel that none sent":   {func(s *sample) { s.Orders["c"].Reason = "cancelled" }, []Kind{ClosedEarly}},
		"a timely payment lost":     {func(s *sample) { s.Notices[0].AcknowledgedAt = 109 }, []Kind{ClosedEarly, TimelyRefunded}},
		"a failed notice, resent":   {func(s *sample) { s.Notices[0].Failure = Failure{109, 119, 129} }, []Kind{TimelyRefunded}},
		"a notice resent too late":  {func(s *sample) { s.Notices[0].Failure = Failure{109, 118, 129} }, nil},
		"a late notice, resent":     {func(s *sample) { s.Notices[0].Failure = Failure{110, 119, 129} }, nil},
		"a payment given up on":     {func(s *sample) { s.payAhead(OrderWait) }, []Kind{ClosedEarly, TimelyRefunded}},
		"a payment too far ahead":   {func(s *sample) { s.payAhead(OrderWait + 1) }, []Kind{TooFarAhead}},
		"a refund too small":        {func(s *sample) { s.Refunds["r"].Amount-- }, []Kind{Unaccounted}},
		"an order paid by nothing":  {func(s *sample) { delete(s.Payments, "pb") }, []Kind{Unaccounted}},
		"a missing event":           {func(s *sample) { s.events = s.events[1:] }, []Kind{Unannounced}},
	} {
		t.Run(name, func(t *testing.T) {
			s, events := sound(), new(Events)
			test.doctor(s)
			for _, line := range s.events {
				f := strings.Fields(line)
				if err := events.Add(fmt.Appendf(nil, `{"id":%q,"type":"pintuan.%s","subject":%q,"data":{"version":%s}}`, f[0], f[1], f[2], f[3])); err != nil {
					t.Fatal(err)
				}
			}
			findings := Check(s.History, s.Rows, events)
			for _, kind := range slices.Concat(Kinds(), Limits()) {
				if count := len(findings[kind]); count > 1 || (count == 1) != slices.Contains(test.want, kind) {
					t.Errorf("%s: %q; want one each of %q", kind, findings[kind], test.want)
				}
			}
		})
	}
}
