package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

const backendRequests = 100_000

// backends is the table in docs/backends.md. --skip takes "queue-redis", "timer-amqp" and the like, or "timers".
func backends(o options) []contestant {
	sale := newSale(o, hot, backendRequests)
	waiting := newSale(o, saleShape{activities: 2000, products: 1500, ids: ulids, payTimeout: domain.Hour}, backendRequests)
	return []contestant{
		drainEmbedded(sale).reporting("pintuan", "queue-sqlite"), drainQueue("local", sale), drainQueue("kafka", sale), drainQueue("redis", sale),
		onStack("timers", waiting, raceTimers),
	}
}

// drainQueue is drain-hot on MySQL, with the timer in memory.
func drainQueue(queue string, sale *sale) contestant {
	name := "queue-" + queue
	return contestant{name: name, run: func(ctx context.Context, _ int) (figures, error) {
		return inShop(ctx, sale, func(s *shop) (figures, error) {
			p := &pipeline{shop: s, namespace: stacktest.UniqueName()}
			if err := p.useQueue(ctx, queue); err != nil {
				return nil, err
			}
			return p.measureDrain(ctx, name)
		})
	}}
}

func (p *pipeline) useQueue(ctx context.Context, name string) error {
	url, err := p.useBackEnd(name)
	if err != nil {
		return err
	}
	opened, err := p.openBackEnds(ctx, backend.Config{Queue: url})
	if err != nil {
		return err
	}
	p.log, p.options.Env = opened.Log, []string{"PINTUAN_DATABASE=" + p.url, "PINTUAN_QUEUE=" + url, "PINTUAN_NAMESPACE=" + p.namespace}
	return opened.Migrate(ctx)
}

// backEndServers is by the scheme of a back end's URL.
var backEndServers = map[string]struct {
	stacktest.Server
	remove func(ctx context.Context, url, namespace string) error
}{
	"kafka":        {stacktest.Kafka, stacktest.RemoveKafkaNamespace},
	"amqp":         {stacktest.RabbitMQ, stacktest.RemoveRabbitMQNamespace},
	"redis":        {stacktest.Redis, stacktest.RemoveRedisNamespace},
	"redis+expiry": {stacktest.Redis, stacktest.RemoveRedisNamespace},
	"rocketmq":     {stacktest.RocketMQ, stacktest.RemoveRocketMQNamespace},
}

// useBackEnd gives the value of --queue or --timer, and removes what it leaves when the shop closes.
func (p *pipeline) useBackEnd(name string) (string, error) {
	server, remote := backEndServers[name]
	if !remote {
		return name, nil
	}
	url, err := server.URL()
	if err != nil {
		return "", err
	}
	p.later(func(ctx context.Context) error { return server.remove(ctx, url, p.namespace) })
	_, address, _ := strings.Cut(url, "://")
	return name + "://" + address, nil
}

// openBackEnds opens back ends in the pipeline's database and namespace.
func (p *pipeline) openBackEnds(ctx context.Context, config backend.Config) (*backend.Backend, error) {
	config.Database, config.Namespace = p.url, p.namespace
	opened, err := backend.Open(ctx, config)
	if err == nil {
		p.closeLater(opened)
	}
	return opened, err
}

// raceTimers gives each timer in turn the same database, in which the sale's orders wait.
func raceTimers(ctx context.Context, p *pipeline) (figures, error) {
	if err := p.leaveWaiting(ctx); err != nil {
		return nil, err
	}
	all := figures{}
	// The sweep comes last, and closes what redis+expiry has not.
	for _, timer := range []string{"heap", "wheel", "amqp", "redis", "kafka", "rocketmq", "redis+expiry", "scan"} {
		if slices.Contains(p.sale.options.Skip, "timer-"+timer) {
			continue
		}
		measured, err := p.measureTimer(ctx, timer)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", timer, err)
		}
		fmt.Printf("    %v\n", measured)
		maps.Copy(all, measured)
	}
	_, err := p.auditSoFar(ctx, audit.DefaultGrace)
	return all, err
}

// leaveWaiting decides the sale, and spreads its deadlines evenly from 30 to 60 minutes ahead, as half an hour of traffic would.
func (p *pipeline) leaveWaiting(ctx context.Context) error {
	if err := enqueue(ctx, p.log, p.sale.requests); err != nil {
		return err
	}
	err := p.whileServing(ctx, []string{"--timer=scan"}, func() error {
		if err := p.awaitDecided(ctx); err != nil {
			return err
		}
		return p.awaitDelivered(ctx)
	})
	if err != nil {
		return err
	}
	const span = 30 * domain.Minute
	// MySQL assigns from left to right.
	if _, err := p.db.ExecContext(ctx, "UPDATE orders SET pay_by = ? + CRC32(user_id) % ?, due_at = pay_by", domain.TimeOf(time.Now()).Add(span), int64(span)); err != nil {
		return err
	}
	return p.openBriefActivities(ctx)
}

func (p *pipeline) whileServing(ctx context.Context, flags []string, do func() error) error {
	if _, err := p.serve(ctx, append(flags, "--role=consumer")...); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return p.stopServers()
}
