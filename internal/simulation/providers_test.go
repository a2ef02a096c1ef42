package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/tablelog"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

// tries is when each provider sends a notice that keeps failing, counted from its first try. It is written apart from the product's table.
var tries = map[string][]time.Duration{
	"wechat": {0, 15 * time.Second, 30 * time.Second, time.Minute, 4 * time.Minute, 14 * time.Minute, 34 * time.Minute, 64 * time.Minute, 94 * time.Minute, 124 * time.Minute},
	"alipay": {0, 4 * time.Minute, 14 * time.Minute, 24 * time.Minute, 84 * time.Minute, 204 * time.Minute},
}

// An outage is one of these.
const (
	noProcess    = "no process"
	noAPI        = "no API"
	failedNotice = "notices get 5xx"
)

// Each length is just short of a try, or just reaches one, which are the worst cases.
var outageLengths = []time.Duration{
	100 * time.Millisecond, 25 * time.Second, 4*time.Minute - time.Second, 4 * time.Minute, 14 * time.Minute, 24 * time.Minute, 84*time.Minute - 2*time.Second,
}

func TestDefaultWaitsOutlastBothProvidersResends(t *testing.T) {
	for _, kind := range []string{noProcess, noAPI, failedNotice} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			database := newTemplate(t)
			for _, length := range outageLengths {
				synctest.Test(t, func(t *testing.T) { newDeployment(t, database.copy(t)).sufferOutage(kind, domain.DurationOf(length)) })
			}
		})
	}
}

// deployment is an API and a consumer with their default settings. The database's clock jumps from one happening to the next.
type deployment struct {
	*testing.T
	store *store.Store
	log   *tablelog.Log
	now   atomic.Int64
	// api is nil while the API is stopped, and stopConsumer while the consumer is.
	api                   *consumer.OutageWatch
	stopAPI, stopConsumer func()
}

func newDeployment(t *testing.T, file string) *deployment {
	d := &deployment{T: t}
	d.now.Store(int64(opening))
	var err error
	d.store, err = store.Open(t.Context(), store.Config{File: sqlite.File(file), Clock: d.clock})
	must(t, err)
	d.log = tablelog.New(ledger.Of(d.store))
	t.Cleanup(func() {
		d.stop(true)
		must(t, errors.Join(d.log.Close(), d.store.Close()))
	})
	d.execute(domain.AdjustStock{ProductID: "tea", AdjustmentID: "first", Delta: 1000})
	d.execute(domain.PutActivity{ActivityID: "a", Settings: domain.Settings{
		StartsAt: 1, EndsAt: opening.Add(domain.Day), GroupSize: 2, GroupTTL: 20 * domain.Second, PayTimeout: 10 * domain.Second, FormAtDeadlineIfPaid: 1,
		Items: []domain.Item{{ProductID: "tea", Price: new(domain.Money(100))}},
	}})
	d.start()
	return d
}

func (d *deployment) clock() domain.Time { return domain.Time(d.now.Load()) }

func (d *deployment) execute(command domain.Command) {
	_, err := d.store.Execute(d.Context(), command)
	must(d.T, err)
}

func (d *deployment) run(work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- work(ctx) }()
	return func() {
		cancel()
		must(d.T, <-ended)
	}
}

// start starts whatever is stopped.
func (d *deployment) start() {
	quiet := slog.New(slog.DiscardHandler)
	if d.api == nil {
		d.api = consumer.NewOutageWatch(consumer.OutageConfig{Store: d.store, Log: d.log, ServesAPI: true, Logger: quiet})
		must(d.T, d.api.Start(d.Context()))
		d.stopAPI = d.run(d.api.Run)
	}
	if d.stopConsumer == nil {
		c, err := consumer.New(consumer.Config{Store: d.store, Log: d.log, SweepEvery: 400 * time.Millisecond, Logger: quiet})
		must(d.T, err)
		d.stopConsumer = d.run(c.Run)
	}
	d.pass(d.clock())
}

func (d *deployment) stop(consumerToo bool) {
	if d.api != nil {
		d.stopAPI()
		d.api = nil
	}
	if consumerToo {
		d.stopConsumer()
		d.stopConsumer = nil
	}
}

// pass moves the clock on, writes the heartbeats that the running processes would have, and lets them work.
func (d *deployment) pass(to domain.Time) {
	synctest.Wait()
	d.now.Store(int64(to))
	if d.stopConsumer != nil {
		must(d.T, ledger.Of(d.store).Beat(d.Context(), d.api != nil))
	}
	time.Sleep(1100 * time.Millisecond)
	synctest.Wait()
}

func (d *deployment) place(id domain.OrderID) {
	d.execute(domain.Place{OrderID: id, ActivityID: "a", ProductID: "tea", UserID: domain.UserID(id), Quantity: 1})
}

func (d *deployment) expect(id domain.OrderID, want domain.OrderStatus, what string) {
	d.Helper()
	order, err := d.store.Order(d.Context(), id)
	if must(d.T, err); order.Status != want {
		d.Errorf("%s: after %v order %s is %s %s, not %s", what, d.clock().Sub(opening), id, order.Status, order.Reason, want)
	}
}

type happening struct {
	at domain.Time
	do func()
}

func (d *deployment) sufferOutage(kind string, length domain.Duration) {
	what := fmt.Sprint(kind, " for ", length)
	start, end := opening, opening.Add(length)
	afterwards, capped := end.Add(2*domain.Second), end.Add(domain.DurationOf(consumer.DefaultOutageGrace))
	d.place("never paid")
	happenings := []happening{
		{start, func() {
			if kind != failedNotice {
				d.stop(kind == noProcess)
			}
		}},
		{end + 1, d.start},
		{afterwards, func() { d.place("afterwards") }},
		{afterwards.Add(10 * domain.Second), func() { d.expect("afterwards", domain.OrderClosed, what) }},
		{capped, func() { d.expect("never paid", domain.OrderClosed, what) }},
	}
	for _, provider := range slices.Sorted(maps.Keys(tries)) {
		// One notice is first sent as the outage starts. Each of the others has a try that fails just as it ends.
		firstTries := []domain.Time{start}
		for _, age := range tries[provider] {
			if first := end.Add(-domain.DurationOf(age)); first >= start {
				firstTries = append(firstTries, first)
			}
		}
		for i, first := range firstTries {
			order := numbered[domain.OrderID](provider, i)
			d.place(order)
			happenings = append(happenings, d.notice(order, first, tries[provider], end)...)
			happenings = append(happenings, happening{capped, func() { d.expect(order, domain.OrderConfirmed, what) }})
		}
	}
	slices.SortStableFunc(happenings, func(a, b happening) int { return cmp.Compare(a.at, b.at) })
	for _, next := range happenings {
		if next.at > d.clock() {
			// What the last happenings set off takes place at their time.
			d.pass(d.clock())
			d.pass(next.at)
		}
		next.do()
	}
	_, err := audit.Run(d.Context(), ledger.Of(d.store).DB, 0, func(v audit.Violation) { d.Errorf("%s: audit: %v", what, v) })
	must(d.T, err)
}

// notice is each try of a notice, up to the first that comes after the outage.
func (d *deployment) notice(order domain.OrderID, first domain.Time, ages []time.Duration, outageEnd domain.Time) (happenings []happening) {
	lane, record, err := broker.EncodeCommand(domain.Pay{PaymentID: domain.PaymentID(order), OrderID: order, ActivityID: "a", Amount: 100})
	must(d.T, err)
	for _, age := range ages {
		at := first.Add(domain.DurationOf(age))
		if at > outageEnd {
			return append(happenings, happening{at, func() { must(d.T, d.api.Append(d.Context(), lane, []broker.Record{record})) }})
		}
		happenings = append(happenings, happening{at, func() {
			if d.api != nil {
				d.api.NoticeFailed(time.Now())
				// The database's clock stands still, so the failure must not grow old before the watch records it.
				must(d.T, d.api.Start(d.Context()))
			}
		}})
	}
	d.Fatal("the provider gives up within the outage")
	return nil
}
