package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/store"
)

type queryFlags struct {
	databaseFlags
	jsonFlag
}

// query shows what ask returns.
func query[T any](ctx context.Context, out terminal, flags queryFlags, ask func(*store.Store) (*T, error), describe func(*T) []table) error {
	return flags.withStore(ctx, func(db *store.Store) error {
		answer, err := ask(db)
		if err != nil {
			return err
		}
		return show(out.stdout, flags.jsonFlag, answer, describe)
	})
}

// orMissing words store.ErrNotFound. It quotes no id, since a stray argument may be a secret.
func orMissing(err error, message string) error {
	if errors.Is(err, store.ErrNotFound) {
		return errors.New(message)
	}
	return err
}

type orderCommand struct {
	queryFlags
	ID string `arg:"" name:"order-id" help:"The order to show."`
}

func (c *orderCommand) Run(ctx context.Context, out terminal) error {
	return query(ctx, out, c.queryFlags, func(db *store.Store) (*domain.Order, error) {
		order, err := db.Order(ctx, domain.OrderID(c.ID))
		return order, orMissing(err, "there is no such order, or it is still queued")
	}, describeOrder)
}

func describeOrder(o *domain.Order) []table {
	facts := table{
		{"Order", string(o.OrderID)}, {"Status", withReason(o.Status, o.Reason)}, {"Activity", string(o.ActivityID)},
	}
	facts.field("Product", string(o.ProductID))
	facts.add("Quantity", fmt.Sprint(o.Quantity))
	facts.add("User", string(o.UserID))
	if o.Status != domain.OrderRejected {
		facts.add("Amount", describeAmount(o))
	}
	if o.Solo {
		facts.add("Solo", "true")
	}
	facts.field("Group", string(o.GroupID))
	facts.field("Coupon", string(o.CouponID))
	facts.field("Tracking number", string(o.TrackingNumber))
	facts.field("Carrier", string(o.Carrier))
	facts.field("Times out", timeIfSet(o.TimesOutAt()))
	facts.field("Metadata", string(o.Metadata))
	timeline := table{{"TIME", "STEP"}}
	for _, step := range stepsOf(o) {
		timeline.add(step.at.String(), step.what)
	}
	if len(o.Lines) == 0 {
		return []table{facts, timeline}
	}
	lines := table{{"PRODUCT", "QUANTITY", "PRICE", "DISCOUNT", "AMOUNT", "RESTOCKED"}}
	for _, line := range o.Lines {
		lines.add(string(line.ProductID), fmt.Sprint(line.Quantity), fmt.Sprint(line.Price), fmt.Sprint(line.LeaderDiscount+line.Discount), fmt.Sprint(line.Amount), fmt.Sprint(line.Restocked))
	}
	return []table{facts, lines, timeline}
}

func describeAmount(o *domain.Order) string {
	parts := fmt.Sprint("price ", o.Price)
	if len(o.Lines) > 0 || o.LeaderUnits > 0 {
		parts = fmt.Sprint("goods ", o.Goods())
	}
	if parts += fmt.Sprint(", discount ", o.Discount); o.ShopDiscount > 0 {
		parts += fmt.Sprint(", shop's discount ", o.ShopDiscount)
	}
	return fmt.Sprintf("%d (%s, shipping %d)", o.Amount, parts, o.ShippingFee)
}

type orderStep struct {
	at   domain.Time
	what string
}

// stepsOf lists steps that share a millisecond with each cause before its effect.
func stepsOf(o *domain.Order) []orderStep {
	steps := []orderStep{{o.PlacedAt, "placed"}}
	if o.Status == domain.OrderRejected {
		steps[0].what = withReason(o.Status, o.Reason)
	}
	for _, payment := range o.Payments {
		steps = append(steps, orderStep{payment.ReceivedAt, withReason(fmt.Sprintf("payment %s of %d", payment.PaymentID, payment.Amount), payment.Reason)})
	}
	steps = append(steps, []orderStep{
		{o.PaidAt, "paid"}, {o.ConfirmedAt, "confirmed"}, {o.ShippedAt, "shipped"}, {o.CompletedAt, "completed"},
		{o.RemindedAt, "last reminded"}, {o.ClosedAt, withReason(domain.OrderClosed, o.Reason)},
	}...)
	for _, refund := range o.Refunds {
		steps = append(steps, orderStep{refund.CreatedAt, withReason(fmt.Sprintf("refund %s of %d", refund.RefundID, refund.Amount), refund.Reason)},
			orderStep{cmp.Or(refund.UpdatedAt, refund.CreatedAt), fmt.Sprintf("refund %s is now: %s", refund.RefundID, refund.Status)})
	}
	steps = slices.DeleteFunc(steps, func(step orderStep) bool { return step.at == 0 })
	slices.SortStableFunc(steps, func(a, b orderStep) int { return cmp.Compare(a.at, b.at) })
	return steps
}

type groupCommand struct {
	queryFlags
	ID string `arg:"" name:"group-id" help:"The group to show. Its id is that of the order that opened it."`
}

func (c *groupCommand) Run(ctx context.Context, out terminal) error {
	return query(ctx, out, c.queryFlags, func(db *store.Store) (*domain.Group, error) {
		group, err := db.Group(ctx, domain.GroupID(c.ID))
		return group, orMissing(err, "there is no such group")
	}, describeGroup)
}

func describeGroup(g *domain.Group) []table {
	facts := table{
		{"Group", string(g.GroupID)}, {"Status", withReason(g.Status, g.Reason)}, {"Activity", string(g.ActivityID)}, {"Leader", string(g.LeaderID)},
		{"Seats", fmt.Sprintf("%d paid, %d free, of %d", g.PaidSeats(), g.SeatsLeft, g.Size)}, {"Opened", g.OpenedAt.String()}, {"Ends", g.EndsAt.String()},
	}
	facts.field("Settled", timeIfSet(g.SettledAt))
	facts.field("Tier", describeTier(g.Tier))
	facts.field("Next tier", describeTier(g.NextTier))
	seats := table{{"USER", "ORDER", "PAID"}}
	for _, member := range g.Members {
		seats.add(string(member.UserID), string(member.OrderID), fmt.Sprint(member.Paid))
	}
	return []table{facts, seats}
}

func describeTier(tier *domain.Tier) string {
	if tier == nil {
		return ""
	}
	return fmt.Sprintf("%d from %d members", *tier.Price, tier.Members)
}

type tasksCommand struct{ queryFlags }

// Run lists the healthy tasks, and then fails with the damaged ones.
func (c *tasksCommand) Run(ctx context.Context, out terminal) error {
	return c.withStore(ctx, func(db *store.Store) error {
		var damage error
		list := func(ctx context.Context, paging store.Paging) (store.Page[domain.Task], error) {
			page, err := db.WaitingTasks(ctx, paging)
			for _, row := range page.Damaged {
				damage = errors.Join(damage, row.Err())
			}
			return page, err
		}
		if c.JSON {
			err := eachItem(ctx, list, func(task *domain.Task) error { return printJSON(out.stdout, task) })
			return errors.Join(err, damage)
		}
		tasks := table{{"DUE", "TASK", "PAYLOAD"}}
		err := eachItem(ctx, list, func(task *domain.Task) error {
			tasks.add(task.DueAt.String(), string(task.TaskID), fmt.Sprintf("%.80s", task.Payload))
			return nil
		})
		return errors.Join(err, printTables(out.stdout, tasks), damage)
	})
}
