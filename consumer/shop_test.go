package consumer_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/tablelog"
	"github.com/pintuan-go/pintuan/store"
)

// RocketMQ's client, which the e2e tag links, starts a goroutine as it is loaded.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

const openingStock = 10_000

// shop is one activity on SQLite and the table log. The database's clock stands still until a test moves it.
type shop struct {
	*testing.T
	store *store.Store
	log   *watchedLog
	clock atomic.Int64
	// readings counts the reads of that clock, of which a batch makes one.
	readings atomic.Int64
	// ticking makes it the clock of a synctest bubble.
	ticking  bool
	database database
}

func newShop(t *testing.T, payTimeout domain.Duration) *shop {
	t.Parallel()
	return (&shop{T: t, database: sqliteDatabase(t)}).open(payTimeout)
}

func (s *shop) open(payTimeout domain.Duration) *shop {
	t, config := s.T, s.database.config
	s.clock.Store(1_800_000_000_000)
	config.Clock = s.now
	var err error
	s.store, err = store.Open(t.Context(), config)
	s.check(err)
	t.Cleanup(func() { s.check(s.store.Close()) })
	s.check(s.store.Migrate(t.Context()))
	s.log = &watchedLog{Log: tablelog.New(ledger.Of(s.store))}
	t.Cleanup(func() { s.check(s.log.Close()) })
	s.execute(domain.AdjustStock{ProductID: "tea", AdjustmentID: "opening", Delta: openingStock})
	s.execute(domain.PutActivity{ActivityID: "sale", Settings: domain.Settings{
		StartsAt: 1, EndsAt: s.now().Add(domain.Day), GroupSize: 2, GroupTTL: domain.Day, PayTimeout: payTimeout,
		Items: []domain.Item{{ProductID: "tea", Price: new(domain.Money(5))}},
	}})
	return s
}

func (s *shop) now() domain.Time {
	s.readings.Add(1)
	if s.ticking {
		return domain.TimeOf(time.Now())
	}
	return domain.Time(s.clock.Load())
}

func (s *shop) pass(d domain.Duration) { s.clock.Add(int64(d)) }

func (s *shop) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) execute(command domain.Command) {
	_, err := s.store.Execute(s.Context(), command)
	s.check(err)
}

// run starts a consumer, and returns a function that stops it.
func (s *shop) run(config consumer.Config) func() {
	config.Store, config.Log, config.Logger = s.store, s.log, slog.New(slog.NewTextHandler(s.log, nil))
	if config.Outages == nil && !s.ticking {
		// To a watch, a jump of the clock is an outage.
		config.Outages = s.watch(consumer.OutageConfig{Grace: consumer.NoOutageGrace})
	}
	c, err := consumer.New(config)
	s.check(err)
	ctx, cancel := context.WithCancel(s.Context())
	s.log.running = ctx
	ended := make(chan error, 1)
	go func() { ended <- c.Run(ctx) }()
	stop := sync.OnceFunc(func() {
		cancel()
		s.check(<-ended)
	})
	s.Cleanup(stop)
	return stop
}

func (s *shop) send(commands ...domain.Command) {
	byLane := map[broker.Lane][]broker.Record{}
	for _, command := range commands {
		lane, record, err := broker.EncodeCommand(command)
		s.check(err)
		byLane[lane] = append(byLane[lane], record)
	}
	for lane, records := range byLane {
		s.check(s.log.Append(s.Context(), lane, records))
	}
}

func (s *shop) sendRaw(lane broker.Lane, value string) {
	s.check(s.log.Append(s.Context(), lane, []broker.Record{{Value: []byte(value)}}))
}

// requests are for the orders from first to last.
func requests(first, last int) (commands []domain.Command) {
	for i := first; i <= last; i++ {
		commands = append(commands, domain.Place{OrderID: domain.OrderID(fmt.Sprint(i)), ActivityID: "sale", ProductID: "tea", UserID: domain.UserID(fmt.Sprint(i)), Quantity: 1})
	}
	return commands
}

func payment(order domain.OrderID) domain.Pay {
	return domain.Pay{PaymentID: domain.PaymentID(order), OrderID: order, ActivityID: "sale", Amount: 5}
}

func (s *shop) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("waited a minute in vain until %s\n%s", what, s.log.messages())
		}
	}
}

func (s *shop) held() int {
	product, err := s.store.Product(s.Context(), "tea")
	s.check(err)
	return int(product.Held)
}

func (s *shop) awaitHeld(units int) {
	s.Helper()
	s.eventually(fmt.Sprint(units, " units are held"), func() bool { return s.held() == units })
}

func (s *shop) order(id domain.OrderID) *domain.Order {
	order, err := s.store.Order(s.Context(), id)
	s.check(err)
	return order
}

func (s *shop) parked() []*ledger.Parked {
	parked, err := ledger.Of(s.store).ParkedMessages(s.Context(), "", store.Paging{})
	s.check(err)
	for i, summary := range parked.Items {
		parked.Items[i], err = ledger.Of(s.store).ParkedMessage(s.Context(), summary.ID)
		s.check(err)
	}
	return parked.Items
}

func (s *shop) audit() {
	_, err := audit.Run(s.Context(), ledger.Of(s.store).DB, 0, func(violation audit.Violation) { s.Error(violation) })
	s.check(err)
}
