//go:build linux

package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/pintuan-go/pintuan/e2e/chaos/books"
)

// breather is the least time between a recovery and the next fault.
const breather = 500 * time.Millisecond

// Plan is what Run does.
type Plan struct {
	// Faults are injected in this order, each once orders flow again.
	Faults []Fault
	// Commands is the least number to have acknowledged, repeats not counted. The faults are spread over them.
	Commands int
	// Rate is in commands a second. Default: 1,200.
	Rate int
	Seed uint64
	// Out gets a line for each fault. Default: none.
	Out io.Writer
}

type run struct {
	Plan
	d      *Deployment
	shop   *shop
	random *rand.Rand
	began  time.Time
	report Report
}

// Run puts a new deployment under load, injects the faults, lets it settle, and checks it.
// Its error is about the run itself: see Report.Err for the verdict.
func Run(ctx context.Context, d *Deployment, plan Plan) (Report, error) {
	plan.Rate, plan.Out = cmp.Or(plan.Rate, 1200), cmp.Or(plan.Out, io.Discard)
	shop, err := openShop(ctx, d)
	defer shop.close()
	if d.shop = shop; err == nil {
		err = shop.catchUp(ctx)
	}
	if err != nil {
		return Report{}, fmt.Errorf("open the shop: %w", err)
	}
	r := &run{Plan: plan, d: d, shop: shop, random: rand.New(rand.NewPCG(plan.Seed, 0)), began: time.Now()}
	r.underLoad(ctx, func() { r.problem(r.injectAll(ctx)) })
	r.problem(shop.catchUp(ctx))
	r.problem(r.awaitRest(ctx))
	err = r.check(ctx)
	return r.report, err
}

func (r *run) problem(err error) {
	if err != nil {
		r.report.Problems = append(r.report.Problems, err)
	}
}

// underLoad returns once work is done and each command that was begun is acknowledged.
func (r *run) underLoad(ctx context.Context, work func()) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	open, closeShop := context.WithCancel(ctx)
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		r.shop.trade(ctx, open, r.Rate, r.Seed)
	}()
	work()
	closeShop()
	defer time.AfterFunc(patience, abandon).Stop()
	if <-closed; ctx.Err() != nil {
		r.problem(errors.New("some commands were never acknowledged"))
	}
}

func (r *run) injectAll(ctx context.Context) error {
	for i, fault := range r.Faults {
		if err := r.awaitCommands(ctx, r.Commands*(i+1)/(len(r.Faults)+1)); err != nil {
			return err
		}
		began := time.Now()
		recovery, err := r.suffer(ctx, fault)
		for _, node := range r.d.Nodes() {
			err = errors.Join(err, node.crash())
		}
		if err != nil {
			return fmt.Errorf("fault %d, %s: %w", i+1, fault.Name, err)
		}
		r.report.Recoveries = append(r.report.Recoveries, Recovery{fault.Name, recovery})
		_, _ = fmt.Fprintf(r.Out, "%s %4d/%d  %-26s took %5.1f s, orders flowed after %5.2f s; %d commands so far\n", began.Format(time.TimeOnly),
			i+1, len(r.Faults), fault.Name, time.Since(began).Seconds(), recovery.Seconds(), r.shop.commands.Load())
	}
	return r.awaitCommands(ctx, r.Commands)
}

// awaitCommands takes at least a breather, and fails if the count stands still.
func (r *run) awaitCommands(ctx context.Context, count int) error {
	for last, grew := int64(0), time.Now(); Pause(ctx, breather); {
		switch now := r.shop.commands.Load(); {
		case now >= int64(count):
			return nil
		case now > last:
			last, grew = now, time.Now()
		case time.Since(grew) > patience:
			return fmt.Errorf("no command was acknowledged for %s", patience)
		}
	}
	return ctx.Err()
}

// suffer returns the longer of the recoveries from a tolerated fault's start and from its end.
func (r *run) suffer(ctx context.Context, fault Fault) (time.Duration, error) {
	heal, err := fault.Inject(ctx, r.d, r.random)
	if err != nil {
		return 0, err
	}
	ends := time.Now().Add(fault.Lasts)
	var during time.Duration
	if fault.Tolerated {
		during, err = r.shop.timeRecovery(ctx)
	}
	if Pause(ctx, time.Until(ends)); heal != nil {
		err = errors.Join(err, heal(ctx))
	}
	if err != nil {
		return 0, err
	}
	after, err := r.shop.timeRecovery(ctx)
	return max(during, after), err
}

// awaitRest waits until all that can time out has, nothing is parked, and all is announced.
func (r *run) awaitRest(ctx context.Context) error {
	return Await(ctx, patience, func() error {
		var orders, groups, unsent, parked int
		err := r.d.DB.QueryRowContext(ctx, `SELECT (SELECT COUNT(*) FROM orders WHERE due_at <> 0),
			(SELECT COUNT(*) FROM buy_groups WHERE due_at IS NOT NULL), (SELECT COUNT(*) FROM outbox),
			(SELECT COUNT(*) FROM parked_messages WHERE settled_at IS NULL)`).Scan(&orders, &groups, &unsent, &parked)
		if err == nil && orders+groups+unsent+parked > 0 {
			return fmt.Errorf("%d orders and %d groups did not time out, %d outbox rows were not sent, and %d messages are parked", orders, groups, unsent, parked)
		}
		return err
	})
}

// check reads the events last, so that they cover the rows.
func (r *run) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	rows, err := books.ReadRows(ctx, r.d.DB)
	if err != nil {
		return fmt.Errorf("read the rows: %w", err)
	}
	events, err := r.d.readEvents(ctx)
	if err != nil {
		return fmt.Errorf("read the events: %w", err)
	}
	r.report.Findings = books.Check(r.shop.history, rows, events)
	r.report.Commands, r.report.Retries = int(r.shop.commands.Load()), int(r.shop.retries.Load())
	r.report.Events, r.report.RepeatedEvents = events.Len(), events.Repeats
	r.report.Outcomes = outcomes(rows)
	r.report.Outcomes["turned_away"] = int(r.shop.turnedAway.Load())
	for _, open := range []string{"unpaid", "paid"} {
		if count := r.report.Outcomes[open]; count > 0 {
			r.problem(fmt.Errorf("%d orders are still %s", count, open))
		}
	}
	r.problem(errors.Join(r.shop.surprises[:min(examples, len(r.shop.surprises))]...))
	for _, node := range r.d.Nodes() {
		r.problem(node.crash())
	}
	_, r.report.Audit = r.d.Config.Binary.Run(ctx, "audit", r.d.storage)
	r.report.Took = time.Since(r.began)
	return nil
}
