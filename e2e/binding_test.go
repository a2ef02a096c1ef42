//go:build e2e

package e2e

import (
	"context"
	"slices"
	"strings"
	"testing"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/e2e/rig"
	"github.com/pintuan-go/pintuan/internal/stacktest"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

// forgetting returns the fleet's options without one variable.
func (f *fleet) forgetting(variable string) rig.Options {
	env := slices.DeleteFunc(slices.Clone(f.options.Env), func(setting string) bool { return strings.HasPrefix(setting, variable+"=") })
	return rig.Options{Env: env, Flags: []string{"--data-dir=" + f.t.TempDir()}}
}

func (f *fleet) forgetOwner() {
	group := f.namespace + "-database"
	check(f.t, onKafka(f.t, func(c *kafkago.Client) (*kafkago.DeleteGroupsResponse, error) {
		return c.DeleteGroups(f.t.Context(), &kafkago.DeleteGroupsRequest{GroupIDs: []string{group}})
	}).Errors[group])
}

func TestProcessWithAForgottenFlagRefusesToJoin(t *testing.T) {
	t.Parallel()
	for _, queue := range []string{"kafka", "redis"} {
		t.Run(queue, func(t *testing.T) {
			t.Parallel()
			f := newFleetOf(t, backEndPair{queue, "heap"})
			for _, role := range []string{"all", "api", "consumer"} {
				wantRefusal(t, "serve", f.forgetting("PINTUAN_DATABASE").With("--role="+role), "belongs to another database", "--database is missing")
			}
			wantRefusal(t, "migrate", f.forgetting("PINTUAN_DATABASE").With("--move-queue"), "--database is missing")
			wantRefusal(t, "serve", f.forgetting("PINTUAN_QUEUE"), "not to the local queue", "--queue is missing")
			wantRefusal(t, "doctor", f.forgetting("PINTUAN_QUEUE"), "--queue is missing")
			wantRefusal(t, "migrate", f.options.With("--namespace="+f.namespace+"-typo"), "belongs to namespace "+f.namespace+" on", "--namespace is missing")
			check(t, f.client.Ready(t.Context()))
		})
	}
}

func TestEmbeddedConsumerBindsANewPairAndRefusesAnotherDatabasesLog(t *testing.T) {
	t.Parallel()
	log := must(kafka.Open(t.Context(), kafka.Config{URL: stacktest.URL(t, stacktest.Kafka), Namespace: stacktest.Namespace(t), Partitions: 1}))(t)
	defer log.Close()
	check(t, log.Migrate(t.Context()))
	run := func(ctx context.Context) error {
		db := must(store.Open(ctx, store.Config{File: sqlite.File(t.TempDir() + "/db")}))(t)
		defer db.Close()
		check(t, db.Migrate(ctx))
		return must(consumer.New(consumer.Config{Store: db, Log: log}))(t).Run(ctx)
	}
	ctx, stop := context.WithCancel(t.Context())
	first := make(chan error, 1)
	go func() { first <- run(ctx) }()
	eventually(t, "the log has an owner", func() bool { return must(log.Owner(ctx))(t).Database != "" })
	if err := run(ctx); err == nil || !strings.Contains(err.Error(), "belongs to another database") {
		t.Errorf("the second consumer returned %v", err)
	}
	stop()
	check(t, <-first)
}

func TestDatabaseFromBeforeBindingsIsAdoptedAndANewOneIsNot(t *testing.T) {
	f := newSale(t, 5)
	f.sellPairs(2)
	f.settle()
	check(t, f.api.Stop())
	f.asBeforeBindings()
	f.forgetOwner()

	wantRefusal(t, "serve", f.forgetting("PINTUAN_DATABASE"), "belongs to another database")
	wantRefusal(t, "migrate", f.forgetting("PINTUAN_QUEUE"), "--queue is missing")
	must(pintuan.Run(t.Context(), "migrate", f.options))(t)
	if read := f.number("SELECT SUM(next_offset) FROM accounted_positions"); read != 4 {
		t.Errorf("the positions add up to %d, want the 4 commands that the group had read", read)
	}
	f.startConsumers(1)
}

func TestOwnerThatKafkaForgetsIsStoredAgain(t *testing.T) {
	f := newSale(t, 5)
	f.sellPairs(1)
	owner := must(f.kafka.Owner(t.Context()))(t)
	f.forgetOwner()
	eventually(t, "the owner is back", func() bool { return must(f.kafka.Owner(t.Context()))(t) == owner })
	f.place("sale", "after")
}

func TestFirstMigrationsAtOnceAgree(t *testing.T) {
	t.Parallel()
	options := rig.Options{Flags: []string{
		"--database=" + stacktest.Database(t), "--queue=" + stacktest.URL(t, stacktest.Kafka), "--namespace=" + stacktest.Namespace(t), "--partitions=1",
	}}
	check(t, inParallel(t.Context(), 4, 4, func(ctx context.Context, _ int) error {
		_, err := pintuan.Run(ctx, "migrate", options)
		return err
	}))
	wantWords(t, "pintuan doctor", must(pintuan.Run(t.Context(), "doctor", options))(t), "it agrees with the queue")
}

func TestDatabaseMovesFromADrainedLocalQueueByItselfAndBackOnlyWhenTold(t *testing.T) {
	t.Parallel()
	f := newFleetOf(t, backEndPair{"local", "heap"})
	local, onKafka := f.options, f.options.With("--queue="+stacktest.URL(t, stacktest.Kafka), "--partitions=2")
	f.stock(5)
	f.open("sale", domain.Hour, domain.Hour)
	must(f.client.Place(t.Context(), requestFor("sale", "first")))(t)
	wantRefusal(t, "migrate", onKafka, "a process is serving", "--move-queue")
	check(t, f.api.Stop())
	wantRefusal(t, "migrate", onKafka, "1 commands wait")

	sellOne := func(options rig.Options, id domain.OrderID) {
		f.options = options
		f.api = f.serve()
		f.connect(fleetToken)
		f.pay(f.place("sale", id))
		check(t, f.api.Stop())
	}
	sellOne(local, "local")
	sellOne(onKafka, "kafka")
	wantRefusal(t, "migrate", local, "--queue is missing")
	for id, options := range map[domain.OrderID]rig.Options{"back": local, "forth": onKafka} {
		must(pintuan.Run(t.Context(), "migrate", options.With("--move-queue")))(t)
		sellOne(options, id)
	}
	if orders, left := f.number("SELECT COUNT(*) FROM orders"), f.tableEnds(broker.OrderLane).sum(); orders != 5 || left != 3 {
		t.Errorf("there are %d orders, %d of them from the local queue; want 5 and 3", orders, left)
	}
}
