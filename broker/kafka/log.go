// Package kafka is the broker.Log on Apache Kafka 2.1 or later. Each lane is
// a topic, and keys are assigned to partitions as the Java producer does it.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"golang.org/x/sync/singleflight"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/group"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/retry"
)

const clientID = "pintuan"

// Log is a broker.Log on Kafka. It is safe for concurrent use.
type Log struct {
	config    Config
	cluster   cluster
	transport *kafkago.Transport
	client    *kafkago.Client
	// groups does all fetching, and everything to do with consumer groups except reading their offsets.
	groups group.Client
	// delays has the delay of each partition if this is the log of a Delayed. Otherwise it is empty.
	delays []domain.Duration

	writeThrottle *wire.Throttle

	// skew is how many milliseconds the brokers' clock is ahead of ours, as of the last append.
	skew atomic.Int64

	opening singleflight.Group
	mu      sync.RWMutex
	writers map[broker.Lane]*laneWriter
	closed  bool
}

var _ broker.Log = (*Log)(nil)

// Open checks that a broker answers, and that its version is new enough. It creates nothing: see Migrate.
func Open(ctx context.Context, config Config) (*Log, error) { return openLog(ctx, config, nil) }

func openLog(ctx context.Context, config Config, delays []domain.Duration) (*Log, error) {
	cluster, err := parseCluster(config.URL, config.TLS)
	if err != nil {
		return nil, err
	}
	if config, err = config.withDefaults(); err != nil {
		return nil, err
	}
	l := &Log{config: config, cluster: cluster, delays: delays, writers: map[broker.Lane]*laneWriter{}}
	l.writeThrottle = wire.NewThrottle("producer_byte_rate", config.Logger)
	// The transport learns of a new leader only when its metadata expires.
	l.transport = &kafkago.Transport{
		ClientID: clientID, MetadataTTL: time.Second, MetadataTopics: l.topics(), TLS: cluster.tls, SASL: cluster.sasl,
	}
	l.client = &kafkago.Client{Addr: kafkago.TCP(cluster.brokers...), Transport: quotaTransport{l.transport, l.writeThrottle}, Timeout: wire.RequestTimeout}
	l.groups = l.newGroupClient()
	if err := l.checkBroker(ctx); err != nil {
		l.transport.CloseIdleConnections()
		return nil, cluster.explain(ctx, err)
	}
	return l, nil
}

func (l *Log) newGroupClient() group.Client {
	return group.New(group.Config{Kafka: l.client, ClientID: l.transport.ClientID, Logger: l.config.Logger, Retry: l.retry})
}

// Close fails the appends under way and closes the connections. End every Consume first.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for _, writer := range l.writers {
		writer.close()
	}
	l.transport.CloseIdleConnections()
	return nil
}

// Topic is the name of a lane's topic.
func (l *Log) Topic(lane broker.Lane) string {
	return l.config.Namespace + "-" + string(lane) + "-topic"
}

// GroupID is the Kafka group id that Consume uses for a lane and a group. Each
// lane has its own, so that a rebalance of one lane does not pause another.
func (l *Log) GroupID(lane broker.Lane, group string) string {
	return l.config.Namespace + "-" + string(lane) + "-" + group
}

func (l *Log) topics() []string {
	if l.isDelayed() {
		return []string{l.Topic(timerLane)}
	}
	return []string{l.Topic(broker.OrderLane), l.Topic(broker.ControlLane), l.Topic(broker.EventLane)}
}

func (l *Log) address() string { return strings.Join(l.cluster.brokers, ",") }

// retry calls try until it succeeds, fails for good or ctx ends, and then
// returns its last error. It logs a failure that outlasts a second.
func (l *Log) retry(ctx context.Context, what string, try func() error) error {
	policy := retry.Policy{FirstPause: 5 * time.Millisecond, LongestPause: 250 * time.Millisecond, WarnAfter: time.Second, Warn: func(err error) {
		l.config.Logger.WarnContext(ctx, "Kafka is failing; retrying", "doing", what, "error", err)
	}}
	var last error
	err := policy.Do(ctx, func() error {
		last = try()
		if failure, is := errors.AsType[net.Error](last); is && failure.Timeout() && ctx.Err() == nil && !isBrokerError(last) {
			l.dropIdleConnections()
		}
		if last != nil && !isRetriable(last) {
			return retry.Stop(last)
		}
		return last
	})
	if err != nil {
		return fmt.Errorf("%s: %w", what, last)
	}
	return nil
}

// dropIdleConnections closes the idle connections, so that later requests dial again. Requests in progress are
// not affected. When one connection is half-open, the idle ones probably are too, and each would cost a timeout.
func (l *Log) dropIdleConnections() { l.transport.CloseIdleConnections() }

// isBrokerError reports whether err is an error code from a broker, as opposed to a network failure.
func isBrokerError(err error) bool {
	_, answered := errors.AsType[kafkago.Error](err)
	return answered
}

// isRetriable is true for network failures, and for the error codes that Kafka calls retriable.
func isRetriable(err error) bool {
	if code, ok := errors.AsType[kafkago.Error](err); ok {
		return code.Temporary() || code == kafkago.BrokerNotAvailable || code == kafkago.ReplicaNotAvailable
	}
	return !errors.Is(err, broker.ErrFatal)
}
