package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/heap"
	"github.com/pintuan-go/pintuan/broker/kafka"
	"github.com/pintuan-go/pintuan/broker/kafkadelay"
	"github.com/pintuan-go/pintuan/broker/rabbitmq"
	"github.com/pintuan-go/pintuan/broker/rocketmq"
	"github.com/pintuan-go/pintuan/broker/wheel"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/tablelog"
	"github.com/pintuan-go/pintuan/store"
)

// scheme is one value of --queue or --timer. What open returns may also be a
// remote or an io.Closer; the Backend then treats it as one.
type scheme[T any] struct {
	// name is a whole value, or the start of a URL up to and including "://".
	name string
	open func(context.Context, Config, *store.Store) (T, error)
}

var queues = []scheme[broker.Log]{
	{"local", func(_ context.Context, _ Config, db *store.Store) (broker.Log, error) {
		return tablelog.New(ledger.Of(db)), nil
	}},
	{"kafka://", openKafka},
	{"kafka+tls://", openKafka},
	{"redis://", openRedisStream},
	{"rediss://", openRedisStream},
}

var timers = []scheme[broker.Timer]{
	{"heap", func(context.Context, Config, *store.Store) (broker.Timer, error) { return heap.New(), nil }},
	{"wheel", func(context.Context, Config, *store.Store) (broker.Timer, error) { return wheel.New(), nil }},
	{"scan", func(context.Context, Config, *store.Store) (broker.Timer, error) { return nil, nil }},
	{"amqp://", openRabbitMQ},
	{"amqps://", openRabbitMQ},
	{"redis://", openRedisZSet},
	{"rediss://", openRedisZSet},
	{"redis+expiry://", openRedisExpiry},
	{"rediss+expiry://", openRedisExpiry},
	{"rocketmq://", openRocketMQ},
	{"kafka://", openKafkaDelay},
	{"kafka+tls://", openKafkaDelay},
}

// ScanEvery is the longest pause between sweeps when there is no timer.
const ScanEvery = time.Second

func openKafka(ctx context.Context, c Config, _ *store.Store) (broker.Log, error) {
	secure, err := trusting("queue-ca", c.QueueCA)
	if err != nil {
		return nil, err
	}
	return kafka.Open(ctx, kafka.Config{
		URL: c.Queue, TLS: secure, Namespace: c.Namespace, Logger: c.Logger, Partitions: c.Partitions, Replicas: c.Replicas,
	})
}

func openKafkaDelay(ctx context.Context, c Config, _ *store.Store) (broker.Timer, error) {
	secure, err := trusting("timer-ca", c.TimerCA)
	if err != nil {
		return nil, err
	}
	return kafkadelay.Open(ctx, kafka.Config{URL: c.Timer, TLS: secure, Namespace: c.Namespace, Logger: c.Logger, Replicas: c.Replicas})
}

func openRabbitMQ(ctx context.Context, c Config, _ *store.Store) (broker.Timer, error) {
	secure, err := trusting("timer-ca", c.TimerCA)
	if err != nil {
		return nil, err
	}
	return rabbitmq.Open(ctx, rabbitmq.Config{URL: c.Timer, TLS: secure, Namespace: c.Namespace, Logger: c.Logger})
}

func openRocketMQ(ctx context.Context, c Config, _ *store.Store) (broker.Timer, error) {
	if c.TimerCA != "" {
		return nil, errors.New("--timer-ca is set, but rocketmq:// has no TLS")
	}
	rocketmq.SilenceClient()
	return rocketmq.Open(ctx, rocketmq.Config{URL: c.Timer, Namespace: c.Namespace, Logger: c.Logger})
}

// choice is the back ends that a Config names.
type choice struct {
	queue scheme[broker.Log]
	timer scheme[broker.Timer]
}

// choose also returns config checked, with its defaults filled in.
func choose(config Config) (Config, choice, error) {
	config, configErr := config.checked()
	queue, queueErr := pick("--queue", config.Queue, queues)
	timer, timerErr := pick("--timer", config.Timer, timers)
	return config, choice{queue, timer}, cmp.Or(configErr, queueErr, timerErr)
}

// pick never quotes value, which may hold a password.
func pick[T any](flag, value string, schemes []scheme[T]) (scheme[T], error) {
	if at := strings.Index(value, "://"); at >= 0 {
		value = value[:at+len("://")]
	}
	var names []string
	for _, known := range schemes {
		if strings.EqualFold(known.name, value) {
			return known, nil
		}
		names = append(names, strings.Replace(known.name, "://", "://...", 1))
	}
	return scheme[T]{}, fmt.Errorf("%s must be one of: %s", flag, strings.Join(names, ", "))
}
