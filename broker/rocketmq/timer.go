// Package rocketmq is a broker.Timer on RocketMQ 5's timer messages, which take any delay.
//
// Wake-ups wait on the broker, on one topic that one consumer group reads. A delay of
// more than a day fires early, and the receiver must set it again, as broker.Timer asks.
// To lose none, the broker needs flushDiskType=SYNC_FLUSH and timerEnableRetryUntilSuccess=true.
package rocketmq

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"sync"

	client "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/producer"
	"github.com/apache/rocketmq-client-go/v2/rlog"

	"github.com/pintuan-go/pintuan/broker"
)

// Config configures Open.
type Config struct {
	// URL lists the name servers, as rocketmq://host:9876,host2:9876. It is required.
	URL string
	// Namespace is the prefix of the topic and of the consumer group. The default is broker.DefaultNamespace.
	Namespace string
	// Logger receives reports of dropped messages. By default they are discarded. See also SilenceClient.
	Logger *slog.Logger
}

// Timer is safe for concurrent use.
type Timer struct {
	servers  nameServers
	topic    string
	group    string
	logger   *slog.Logger
	producer client.Producer
	// firstSend holds one token, which a send must take. It is closed once a send has succeeded. See sendSync.
	firstSend chan struct{}

	mu           sync.Mutex
	subscription *subscription
	closed       bool
}

var _ broker.Timer = (*Timer)(nil)

var (
	errClosed = errors.New("the timer is closed")
	// The length leaves room for a suffix within RocketMQ's 127 bytes for a topic.
	validNamespace = regexp.MustCompile(`^[\w-]{1,100}$`)
)

// SilenceClient stops the RocketMQ client from logging to standard error. The client has one
// logger for the whole process, so Open leaves that choice to the program.
func SilenceClient() { rlog.SetLogLevel("fatal") }

// Topic names the namespace's topic.
func Topic(namespace string) string { return namespace + "-timer-topic" }

// Group names the namespace's consumer group.
func Group(namespace string) string { return namespace + "-timer-group" }

// Open makes sure that a name server answers, but creates nothing: see Migrate.
func Open(ctx context.Context, config Config) (*Timer, error) {
	servers, err := parseNameServers(config.URL)
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(config.Namespace, broker.DefaultNamespace)
	if !validNamespace.MatchString(namespace) {
		return nil, errors.New("on RocketMQ a namespace is at most 100 letters, digits, hyphens and underscores")
	}
	if _, err := askAny(ctx, servers, request{Code: listBrokers}); err != nil {
		return nil, servers.failed("connect", err)
	}
	t := &Timer{
		servers: servers, topic: Topic(namespace), group: Group(namespace),
		logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler)), firstSend: make(chan struct{}, 1),
	}
	t.firstSend <- struct{}{}
	t.producer, err = client.NewProducer(
		producer.WithNsResolver(servers.resolver()), producer.WithInstanceName(rand.Text()),
		producer.WithGroupName(t.group), producer.WithSendMsgTimeout(requestTimeout), producer.WithRetry(0),
	)
	if err == nil {
		err = t.producer.Start()
	}
	if err != nil {
		return nil, servers.failed("start a producer", err)
	}
	return t, nil
}

// Migrate creates the topic on every master broker, unless it exists. It is safe to repeat, and to run twice at once.
func (t *Timer) Migrate(ctx context.Context) error {
	err := t.check(ctx)
	if errors.Is(err, errNoTopic) {
		if err = t.servers.createTopic(ctx, t.topic); err == nil {
			err = t.check(ctx)
		}
	}
	return t.servers.failed("create topic "+t.topic, err)
}

// Check returns nil if the topic exists and a broker that has it answers. It changes nothing.
func (t *Timer) Check(ctx context.Context) error {
	return t.servers.failed("check topic "+t.topic, t.check(ctx))
}

func (t *Timer) check(ctx context.Context) error {
	t.mu.Lock()
	closed := t.closed
	t.mu.Unlock()
	if closed {
		return errClosed
	}
	return t.servers.checkTopic(ctx, t.topic)
}

// Close ends Receive and fails all later calls. Wake-ups stay on the server.
func (t *Timer) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	t.unsubscribe(t.subscription, errClosed)
	if err := t.producer.Shutdown(); err != nil {
		return fmt.Errorf("stop the RocketMQ producer: %w", err)
	}
	return nil
}
