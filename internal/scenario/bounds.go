package scenario

import (
	"fmt"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
)

// mostOrdersPerBatch is the bound on members, and the one group that may cross it.
const mostOrdersPerBatch = 6 * domain.MaxGroupSize

// TestBounds checks work that is too large for one batch.
func TestBounds(t *testing.T, open Open) {
	t.Helper()
	for _, test := range []struct {
		name string
		run  func(crowd)
	}{
		{"more ties than one chunk holds all expire", crowd.expiresTies},
		{"groups of a thousand fail whole and in deadline order", crowd.failsLargeGroups},
		{"a payment between two expires keeps its place", crowd.paysBetweenExpires},
		{"groups of a thousand form a few at a time", crowd.formsLargeGroups},
		{"a thousand matching buyers fill the closest groups first", crowd.matchesAThousand},
		{"a thousand free matching orders form groups", crowd.matchesAThousandFree},
		{"reminders, refunds and tasks past one chunk each fire once", crowd.expiresEveryKind},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := crowd{t, NewSale(open)}
			c.send("stock delta=100000")
			test.run(c)
			if violations, err := c.sale.Violations(t.Context(), 0); err != nil || len(violations) > 0 {
				t.Fatalf("the audit found %d violations, %v: %v", len(violations), violations[:min(3, len(violations))], err)
			}
		})
	}
}

type crowd struct {
	*testing.T
	sale *Sale
}

func (c crowd) parse(line string) engine.Request {
	request, err := c.sale.Parse(line)
	if err != nil {
		c.Fatal(err)
	}
	return request
}

func (c crowd) send(lines ...string) Decisions {
	var requests []engine.Request
	for _, line := range lines {
		requests = append(requests, c.parse(line))
	}
	return c.finish(requests)
}

func (c crowd) finish(requests []engine.Request) Decisions {
	decisions, err := Finish(c.Context(), c.sale, requests)
	if err != nil {
		c.Fatal(err)
	}
	return decisions
}

// place makes the orders prefix0, prefix1 and so on, seats of them to a group.
func (c crowd) place(prefix, fields string, orders, seats int) {
	place, _ := c.parse("place orderId=any " + fields).Command.(domain.Place)
	requests := make([]engine.Request, orders)
	for i := range requests {
		id := fmt.Sprint(prefix, i)
		place.OrderID, place.UserID, place.GroupID = domain.OrderID(id), domain.UserID(id), ""
		if i%seats > 0 {
			place.GroupID = domain.GroupID(fmt.Sprint(prefix, i-i%seats))
		}
		requests[i].Command = place
	}
	c.finish(requests)
}

// expectSettled wants that many orders closed or confirmed, over several bounded
// batches, each activity's in deadline order, and each group's in one batch.
func (c crowd) expectSettled(decisions Decisions, orders int) {
	settled, latest := 0, map[domain.ActivityID]domain.Time{}
	for _, batch := range decisions.Batches {
		inBatch := map[domain.OrderID]bool{}
		for _, event := range batch.Events {
			if order := event.Order; event.Type == domain.EventOrderClosed || event.Type == domain.EventOrderConfirmed {
				if order.PayBy < latest[order.ActivityID] {
					c.Fatalf("order %s was settled after one with a later deadline", order.OrderID)
				}
				inBatch[order.OrderID], latest[order.ActivityID] = true, order.PayBy
			}
		}
		c.expectWholeGroups(batch.Events, inBatch)
		if settled += len(inBatch); len(inBatch) > mostOrdersPerBatch {
			c.Errorf("one batch settled %d orders", len(inBatch))
		}
	}
	if settled != orders || len(decisions.Batches) < 2 {
		c.Errorf("%d batches settled %d orders, want several and %d", len(decisions.Batches), settled, orders)
	}
}

func (c crowd) expectWholeGroups(events []domain.Event, settled map[domain.OrderID]bool) {
	for _, event := range events {
		if event.Group == nil {
			continue
		}
		for _, member := range event.Group.Members {
			if !settled[member.OrderID] {
				c.Fatalf("group %s was settled without order %s", event.Group.GroupID, member.OrderID)
			}
		}
	}
}

func (c crowd) expiresTies() {
	c.send("activity", "activity activityId=other groupTtl=15m")
	c.place("a", "", 5100, 2)
	c.place("b", "activityId=other", 5100, 1)
	c.sale.Advance(15 * domain.Minute)
	c.expectSettled(c.send("expire", "expire activityId=other"), 10200)
}

func (c crowd) failsLargeGroups() {
	c.send("activity groupSize=1000 groupTtl=15m", "activity activityId=other payTimeout=14m")
	for _, prefix := range []string{"g", "f", "e", "d", "c", "b", "a"} {
		c.place(prefix, "", 1000, 1000)
		c.place(prefix+"small", "activityId=other", 3, 2)
		c.sale.Advance(domain.Minute)
	}
	c.sale.Advance(domain.Hour)
	c.expectSettled(c.send("expire activityId=other", "expire"), 7021)
}

// paysBetweenExpires has the second activity's due rows crowd out the first's.
func (c crowd) paysBetweenExpires() {
	c.send("activity", "activity activityId=other")
	c.place("b", "activityId=other", 5100, 2)
	c.sale.Advance(domain.Second)
	c.place("a", "", 2, 1)
	c.sale.Advance(15 * domain.Minute)
	decisions := c.send("expire", "pay orderId=a0", "pay orderId=b0 activityId=other", "expire activityId=other")
	c.expectSettled(decisions, 5101)
	if lines, err := c.sale.show(c.Context(), "order", "b0", []string{"status"}); err != nil || lines[0] != "status=paid" {
		c.Errorf("the order that was paid ahead of its expire has %v: %v", lines, err)
	}
}

func (c crowd) formsLargeGroups() {
	c.send("activity groupSize=1000 items=tea:100,cup:0", "stock productId=cup delta=100000")
	c.place("a", "productId=cup", 8*999, 999)
	var lastSeats []string
	for group := range 8 {
		lastSeats = append(lastSeats, fmt.Sprintf("place orderId=z%d groupId=a%d", group, group*999), fmt.Sprint("pay orderId=z", group))
	}
	c.expectSettled(c.send(lastSeats...), 8000)
}
