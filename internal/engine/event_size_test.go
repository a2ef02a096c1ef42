package engine_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/scenario"
)

// An event that the log refuses would hold up every event behind it.
func TestOrderWithEndlessPaymentsAndRefundsFitsInARecord(t *testing.T) {
	backend := scenario.InMemory(func() domain.Time { return 1000 })
	long := func(n int) string { return fmt.Sprintf("%04d", n) + strings.Repeat(`"`, domain.MaxIDBytes-4) }
	activity, order := domain.ActivityID(long(0)), domain.OrderID(long(0))
	var commands []domain.Command
	var lines []domain.Line
	items := []domain.Item{{ProductID: "p", Price: new(domain.Money(0))}}
	for i := range domain.MaxLines {
		item := domain.Item{ProductID: domain.ProductID(long(i)), Price: new(domain.MaxPrice)}
		for tier := range domain.MaxTiers {
			item.Tiers = append(item.Tiers, domain.Tier{Members: domain.MaxGroupSize - tier, Price: new(domain.MaxPrice)})
		}
		items, lines = append(items, item), append(lines, domain.Line{ProductID: item.ProductID, Quantity: 1})
		commands = append(commands, domain.AdjustStock{ProductID: item.ProductID, AdjustmentID: "a", Delta: 1})
	}
	commands = append(commands,
		domain.AdjustStock{ProductID: "p", AdjustmentID: "a", Delta: 2},
		domain.PutActivity{ActivityID: activity, Settings: domain.Settings{
			StartsAt: 1, EndsAt: 9000, GroupSize: domain.MaxGroupSize, GroupTTL: domain.Hour, PayTimeout: domain.Hour,
			Items: items,
		}},
		domain.Place{OrderID: "leader", ActivityID: activity, ProductID: "p", UserID: "a", Quantity: 1},
		domain.Place{OrderID: order, ActivityID: activity, UserID: "b", Lines: lines, GroupID: "leader"},
	)
	const wrong = 3000
	for i := range wrong + 1 {
		pay := domain.Pay{PaymentID: domain.PaymentID(long(i)), OrderID: order, ActivityID: activity, Amount: 1, Channel: domain.Channel(long(0))}
		if i == wrong {
			pay.Amount = domain.MaxLines * domain.MaxPrice
		}
		commands = append(commands, pay)
	}
	commands = append(commands, domain.FormGroup{GroupID: "leader", ActivityID: activity, CommandID: "c"})
	for i := range 2 * (domain.MaxShopRefunds + domain.MaxLines) {
		id := domain.RefundID(long(i))
		commands = append(commands,
			domain.RefundOrder{RefundID: id, OrderID: order, ActivityID: activity, Amount: 1, ProductID: lines[0].ProductID, Reason: domain.Reason(strings.Repeat(`"`, domain.MaxReasonBytes))},
			domain.UpdateRefund{RefundID: id, ActivityID: activity, CommandID: "c", Status: domain.RefundDone, Note: strings.Repeat("\n", domain.MaxNoteBytes)})
	}
	commands = append(commands, domain.Cancel{OrderID: order, ActivityID: activity, CommandID: "c"})

	var requests []engine.Request
	for _, command := range commands {
		if err := command.Validate(); err != nil {
			t.Fatal(err)
		}
		requests = append(requests, engine.Request{Command: command})
	}
	largest, refundedInFull := 0, 0
	for len(requests) > 0 {
		changes, err := backend.Apply(t.Context(), requests)
		if err != nil {
			t.Fatal(err)
		}
		requests = requests[len(changes.Results):]
		for _, event := range changes.Events {
			var text bytes.Buffer
			if err := broker.WriteEvent(&text, &event); err != nil {
				t.Fatal(err)
			}
			largest = max(largest, text.Len())
			if event.Type == domain.EventRefundDue && event.Refund.Reason == domain.WrongAmount {
				refundedInFull++
			}
		}
	}
	if largest < 200_000 || largest > broker.MaxRecordBytes || refundedInFull != wrong {
		t.Errorf("the largest event has %d bytes, and %d of %d wrong payments were refunded", largest, refundedInFull, wrong)
	}
	if violations, err := backend.Violations(t.Context(), 0); err != nil || len(violations) > 0 {
		t.Error(violations, err)
	}
}
