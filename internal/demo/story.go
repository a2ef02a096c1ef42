package demo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/store"
)

const tooLate = "too late: turned away or rejected"

// tally counts rows by how they ended.
type tally map[string]int

// story is what the rows say of the sale.
type story struct {
	orders, groups, refunds tally
	received, refunded      domain.Money
}

func tell(ctx context.Context, out io.Writer, db *store.Store) error {
	s := story{orders: tally{}, groups: tally{}, refunds: tally{}}
	if err := s.read(ctx, db); err != nil {
		return err
	}
	boxes, err := db.Product(ctx, product)
	if err != nil {
		return err
	}
	fmt.Fprint(out, "\nRead back from the database:\n\n")
	s.orders.print(out, "Requests")
	s.groups.print(out, "Groups")
	s.refunds.print(out, "Refunds")
	fmt.Fprintf(out, "Stock     %d boxes = %d sold + %d held + %d available\n", stock, boxes.Sold, boxes.Held, boxes.Available)
	fmt.Fprintf(out, "Money     %s received = %s for the boxes sold + %s to refund\n\n",
		yuan(s.received), yuan(price*domain.Money(boxes.Sold)), yuan(s.refunded))
	return nil
}

func (s *story) read(ctx context.Context, db *store.Store) error {
	requests := make([]domain.OnceCommand, stock)
	for buyer := range requests {
		requests[buyer] = request(buyer)
	}
	answers, err := db.Answers(ctx, requests)
	if err != nil {
		return err
	}
	for buyer, answer := range answers {
		if answer.Order == nil {
			return fmt.Errorf("the request for %s has no order", orderOf(buyer))
		}
		s.count(answer.Order)
	}
	stats, err := db.ActivityStats(ctx, activity)
	if err != nil {
		return err
	}
	s.orders[tooLate] = int(stats.Orders[domain.OrderRejected])
	for _, count := range stats.TurnedAway {
		s.orders[tooLate] += int(count.Orders)
	}
	for leader := range leaders {
		group, err := db.Group(ctx, domain.GroupID(orderOf(leader)))
		if err != nil {
			return fmt.Errorf("the group of %s: %w", orderOf(leader), err)
		}
		s.groups.add(string(group.Status), group.Reason)
	}
	return nil
}

func (s *story) count(order *domain.Order) {
	s.orders.add(string(order.Status), order.Reason)
	for _, payment := range order.Payments {
		s.received += payment.Amount
	}
	for _, refund := range order.Refunds {
		s.refunded += refund.Amount
		s.refunds.add(string(refund.Status), refund.Reason)
	}
}

func (t tally) add(status string, reason domain.Reason) {
	t[strings.TrimSuffix(status+": "+string(reason), ": ")]++
}

func (t tally) print(out io.Writer, title string) {
	for _, ending := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(out, "%-9s %5d %s\n", title, t[ending], ending)
		title = ""
	}
}
