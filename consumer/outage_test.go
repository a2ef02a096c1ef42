package consumer_test

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/producer"
)

func (s *shop) watch(config consumer.OutageConfig) *consumer.OutageWatch {
	config.Store, config.Log, config.Logger = s.store, s.log, slog.New(slog.NewTextHandler(s.log, nil))
	watch := consumer.NewOutageWatch(config)
	s.check(watch.Start(s.Context()))
	return watch
}

// expectWait wants the overdue orders 1 and 2 to be payable for about that long, and no longer.
// An order that is placed meanwhile must close on time.
func (s *shop) expectWait(payTimeout domain.Duration, wait time.Duration) {
	s.Helper()
	began := time.Now()
	time.Sleep(2 * time.Second)
	s.send(requests(9, 9)...)
	time.Sleep(payTimeout.Std() + 1500*time.Millisecond)
	s.expectStatus(domain.OrderClosed, "9")
	time.Sleep(wait - 2*time.Second - time.Since(began))
	s.send(payment("1"))
	time.Sleep(time.Second / 4)
	s.expectStatus(domain.OrderPaid, "1")
	s.expectStatus(domain.OrderUnpaid, "2")
	s.audit()
	time.Sleep(6 * time.Second)
	s.expectStatus(domain.OrderClosed, "2")
	s.audit()
}

// The tests cap the wait, since each fake second costs real queries. The simulation has the default waits.
const (
	cappedWait     = 15 * time.Second
	outagedTimeout = 4 * domain.Second
)

func (s *shop) runWatched(config consumer.Config, outages consumer.OutageConfig) (stop func()) {
	outages.Grace = cmp.Or(outages.Grace, cappedWait)
	config.Outages = s.watch(outages)
	return s.run(config)
}

func TestOrdersStayOpenAfterTheLogWasDown(t *testing.T) {
	for name, c := range map[string]struct {
		config consumer.Config
		grace  time.Duration
	}{
		"sweep": {config: consumer.Config{SweepEvery: time.Second}},
		"timer": {config: consumer.Config{SweepEvery: consumer.NoSweep}},
		"off":   {config: consumer.Config{SweepEvery: consumer.NoSweep}, grace: consumer.NoOutageGrace},
	} {
		t.Run(name, func(t *testing.T) {
			onEachDatabase(t, outagedTimeout, func(s *shop) {
				config := c.config
				config.Timer = newBrokerTimer()
				s.runWatched(config, consumer.OutageConfig{Grace: c.grace})
				s.send(requests(1, 2)...)
				time.Sleep(time.Second)
				s.log.down.Store(true)
				time.Sleep(6 * time.Second)
				s.log.down.Store(false)
				if c.grace == 0 {
					s.expectWait(outagedTimeout, cappedWait)
					return
				}
				time.Sleep(2 * time.Second)
				s.expectStatus(domain.OrderClosed, "1", "2")
			})
		})
	}
}

// The wait can be recorded only once the database is back, when the sweep and the timer are eager to close.
func TestOrdersStayOpenAfterTheDatabaseWasDown(t *testing.T) {
	onEachDatabase(t, outagedTimeout, func(s *shop) {
		rename := func(format string) {
			synctest.Wait()
			for _, table := range []string{"pinned_values", "log_packs", "log_cursors"} {
				s.alter(format, table)
			}
		}
		s.runWatched(consumer.Config{SweepEvery: time.Second, Timer: newBrokerTimer()}, consumer.OutageConfig{})
		s.send(requests(1, 2)...)
		time.Sleep(2 * time.Second)
		rename("ALTER TABLE %[1]s RENAME TO away_%[1]s")
		time.Sleep(3 * time.Second)
		rename("ALTER TABLE away_%[1]s RENAME TO %[1]s")
		s.expectWait(outagedTimeout, cappedWait)
	})
}

func TestOneFailedNoticeIsAnOutageThatProbesDoNotSee(t *testing.T) {
	onEachDatabase(t, outagedTimeout, func(s *shop) {
		watch := s.watch(consumer.OutageConfig{Grace: cappedWait})
		client, err := producer.New(producer.Config{Log: watch})
		s.check(err)
		s.run(consumer.Config{SweepEvery: time.Second, Outages: watch})
		s.send(requests(1, 2)...)
		time.Sleep(outagedTimeout.Std() - 10*time.Millisecond)
		s.log.saleDown.Store(true)
		if _, err := client.Pay(s.Context(), payment("1")); err == nil {
			s.Fatal("the payment was taken")
		}
		s.log.saleDown.Store(false)
		s.expectWait(outagedTimeout, cappedWait)
	})
}

func TestGroupStaysOpenOnlyForAMemberWhoCouldStillPay(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		s.execute(domain.PutActivity{ActivityID: "sale", Settings: domain.Settings{
			StartsAt: 1, EndsAt: s.now().Add(domain.Day), GroupSize: 2, GroupTTL: 2 * domain.Second, PayTimeout: domain.Hour,
			Items: []domain.Item{{ProductID: "tea", Price: new(domain.Money(5))}},
		}})
		s.applyAll(requests(1, 1)[0], joining(2), requests(3, 3)[0], requests(5, 5)[0], joining(6))
		s.applyAll(payment("1"), payment("3"), payment("5"))
		s.noteOutage(10 * domain.Second)
		s.run(timerAlone(newBrokerTimer()))
		time.Sleep(5 * time.Second)
		s.expectStatus(domain.OrderClosed, "3")
		s.send(payment("2"))
		time.Sleep(time.Second)
		s.expectStatus(domain.OrderConfirmed, "1", "2")
		s.expectStatus(domain.OrderPaid, "5")
		s.audit()
		time.Sleep(6 * time.Second)
		if first, second := s.order("5"), s.order("6"); first.Reason != domain.GroupFailedToForm || second.Reason != domain.GroupFailedToForm {
			s.Errorf("the orders of the group that was never paid for are %+v and %+v", first, second)
		}
		s.audit()
	})
}

func (s *shop) noteOutage(wait domain.Duration) {
	_, err := ledger.Of(s.store).NoteOutage(s.Context(), s.now(), s.now(), wait)
	s.check(err)
}

func TestExpireFromWithinAWaitDoesNothingThoughItIsAppliedAfterIt(t *testing.T) {
	onEachDatabase(t, domain.Second, func(s *shop) {
		s.applyAll(requests(1, 2)...)
		s.noteOutage(10 * domain.Second)
		time.Sleep(5 * time.Second)
		within := domain.Expire{ActivityID: "sale", AsOf: s.now()}
		time.Sleep(10 * time.Second)
		s.applyAll(within)
		s.applyAll(within, payment("1"), domain.Expire{ActivityID: "sale", AsOf: s.now()})
		s.expectStatus(domain.OrderPaid, "1")
		s.expectStatus(domain.OrderClosed, "2")
	})
}

func TestOperatorsHoldLastsUntilItIsReleased(t *testing.T) {
	onEachDatabase(t, domain.Second, func(s *shop) {
		s.applyAll(requests(1, 2)...)
		s.run(timerAlone(newBrokerTimer()))
		for _, order := range []domain.OrderID{"2", "3"} {
			s.check(ledger.Of(s.store).HoldExpiry(s.Context()))
			s.noteOutage(domain.Hour)
			time.Sleep(4 * time.Second)
			s.expectStatus(domain.OrderUnpaid, order)
			s.check(ledger.Of(s.store).ReleaseExpiry(s.Context()))
			time.Sleep(2 * time.Second)
			s.expectStatus(domain.OrderClosed, order)
			s.applyAll(requests(3, 3)...)
		}
	})
}

func TestEveryGapInWhichNoProcessRanIsAnOutage(t *testing.T) {
	for _, downtime := range []time.Duration{0, 8 * time.Second} {
		onEachDatabase(t, outagedTimeout, func(s *shop) {
			config := consumer.Config{SweepEvery: time.Second}
			stop := s.runWatched(config, consumer.OutageConfig{})
			s.send(requests(1, 2)...)
			time.Sleep(2 * time.Second)
			s.expectNoOutage()
			stop()
			time.Sleep(downtime)
			s.runWatched(config, consumer.OutageConfig{})
			s.expectWait(outagedTimeout, cappedWait)
		})
	}
}

func (s *shop) expectNoOutage() {
	s.Helper()
	if hold, err := ledger.Of(s.store).ExpiryHold(s.Context()); err != nil || hold.ResumesAt != 0 {
		s.Fatalf("with no outage, the hold is %+v, %v", hold, err)
	}
}

// runAPI runs the watch of a process that serves the API alone.
func (s *shop) runAPI() (stop func()) {
	watch := s.watch(consumer.OutageConfig{ServesAPI: true, Grace: cappedWait})
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = watch.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	s.Cleanup(stop)
	return stop
}

func TestRollingRestartIsNoOutage(t *testing.T) {
	onEachDatabase(t, outagedTimeout, func(s *shop) {
		config := consumer.Config{SweepEvery: time.Second}
		stopAPI, stopConsumer := s.runAPI(), s.runWatched(config, consumer.OutageConfig{})
		s.send(requests(1, 2)...)
		time.Sleep(time.Second)
		s.runAPI()
		stopAPI()
		stopConsumer()
		time.Sleep(8 * time.Second)
		s.runWatched(config, consumer.OutageConfig{})
		time.Sleep(time.Second)
		s.expectNoOutage()
		s.expectStatus(domain.OrderClosed, "1", "2")
	})
}

func TestNoAPIWhereOneHasRunIsAnOutage(t *testing.T) {
	onEachDatabase(t, outagedTimeout, func(s *shop) {
		stopAPI := s.runAPI()
		s.runWatched(consumer.Config{SweepEvery: time.Second}, consumer.OutageConfig{})
		s.send(requests(1, 2)...)
		// The deadline comes before the silence is long enough to count.
		time.Sleep(2 * time.Second)
		stopAPI()
		time.Sleep(8 * time.Second)
		s.runAPI()
		s.expectWait(outagedTimeout, cappedWait)
	})
}

func TestOutageThatBeginsJustBeforeTheDeadlineCounts(t *testing.T) {
	onEachDatabase(t, outagedTimeout, func(s *shop) {
		stopAPI := s.runAPI()
		s.runWatched(timerAlone(newBrokerTimer()), consumer.OutageConfig{})
		s.send(requests(1, 2)...)
		time.Sleep(outagedTimeout.Std() - 20*time.Millisecond)
		stopAPI()
		time.Sleep(2 * time.Second)
		s.runAPI()
		s.expectWait(outagedTimeout, cappedWait)
	})
}

func TestWaitingForTheAPIsBeatCostsACloseLittle(t *testing.T) {
	onEachDatabase(t, 3130*domain.Millisecond, func(s *shop) {
		s.runAPI()
		s.runWatched(timerAlone(newBrokerTimer()), consumer.OutageConfig{})
		s.send(requests(1, 1)...)
		time.Sleep(4 * time.Second)
		if order := s.order("1"); order.Status != domain.OrderClosed || order.ClosedAt.Sub(order.PayBy) > 2*broker.Slot {
			s.Errorf("the order is %+v", order)
		}
	})
}

func TestOutageAfterOutageKeepsNoOrderOpenPastTheCap(t *testing.T) {
	onEachDatabase(t, domain.Second, func(s *shop) {
		const wait = 4 * domain.Second
		s.applyAll(requests(1, 1)...)
		s.noteOutage(wait)
		s.run(consumer.Config{SweepEvery: time.Second})
		for range 2 {
			time.Sleep(2 * time.Second)
			s.noteOutage(wait)
			s.expectStatus(domain.OrderUnpaid, "1")
		}
		s.applyAll(requests(2, 2)...)
		time.Sleep(2 * time.Second)
		s.noteOutage(wait)
		time.Sleep(1500 * time.Millisecond)
		s.expectStatus(domain.OrderClosed, "1")
		s.expectStatus(domain.OrderUnpaid, "2")
	})
}

func TestOutageThatOutlastsTheCapKeepsItsOrders(t *testing.T) {
	onEachDatabase(t, domain.Second, func(s *shop) {
		s.applyAll(requests(1, 1)...)
		s.run(consumer.Config{SweepEvery: time.Second})
		for range 16 {
			s.noteOutage(4 * domain.Second)
			time.Sleep(500 * time.Millisecond)
		}
		s.expectStatus(domain.OrderUnpaid, "1")
	})
}

func TestAPIThatNeverComesBackKeepsOrdersOpenForTwiceTheCapAtMost(t *testing.T) {
	onEachDatabase(t, outagedTimeout, func(s *shop) {
		s.runAPI()()
		s.runWatched(consumer.Config{SweepEvery: time.Second}, consumer.OutageConfig{})
		s.send(requests(1, 1)...)
		time.Sleep(2*cappedWait - 2*time.Second)
		s.expectStatus(domain.OrderUnpaid, "1")
		s.send(requests(2, 2)...)
		time.Sleep(6 * time.Second)
		s.expectStatus(domain.OrderClosed, "1", "2")
	})
}

func TestHangingForAMinuteIsStuckAndRetryingIsNot(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		for _, step := range []time.Duration{time.Second, 3 * time.Minute} {
			c, until, ended := s.idle(), time.Now().Add(3*time.Minute), make(chan error)
			go func() {
				ended <- c.Persist(s.Context(), func(context.Context) error {
					if time.Sleep(step); time.Now().Before(until) {
						return errDown
					}
					return nil
				})
			}()
			time.Sleep(2 * time.Minute)
			if err := c.Stuck(); (err != nil) != (step > time.Minute) {
				s.Errorf("with steps of %v: %v", step, err)
			}
			s.check(<-ended)
			s.check(c.Stuck())
		}
	})
}
