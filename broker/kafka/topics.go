package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

const (
	retention      = 14 * 24 * time.Hour
	migrateTimeout = time.Minute
	safeReplicas   = 3
)

// Migrate creates the topics that are missing, and waits until each partition
// has a leader. It is safe to repeat, and to run twice at once.
func (l *Log) Migrate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, migrateTimeout)
	defer cancel()
	if err := l.retry(ctx, "create the Kafka topics", func() error { return l.createMissing(ctx) }); err != nil {
		return err
	}
	if err := l.retry(ctx, "wait for the Kafka topics' leaders", func() error { return l.checkLeaders(ctx) }); err != nil {
		return err
	}
	return l.refuseCompaction(ctx)
}

// Check asks a broker whether the topics exist, and keep every record.
func (l *Log) Check(ctx context.Context) error {
	if _, err := l.existing(ctx, l.topics()...); err != nil {
		return err
	}
	return l.refuseCompaction(ctx)
}

// Partitions asks a broker how many partitions a lane has.
func (l *Log) Partitions(ctx context.Context, lane broker.Lane) (int, error) {
	topics, err := l.existing(ctx, l.Topic(lane))
	if err != nil {
		return 0, err
	}
	return len(topics[0].Partitions), l.checkDelays(len(topics[0].Partitions))
}

func (l *Log) createMissing(ctx context.Context) error {
	cluster, err := l.describe(ctx, l.topics()...)
	if err != nil {
		return err
	}
	var request kafkago.CreateTopicsRequest
	for _, topic := range cluster.Topics {
		if kafkago.Error(topic.ErrorCode) == kafkago.TopicAuthorizationFailed {
			return topicNotAuthorized(topic.Name)
		}
		if kafkago.Error(topic.ErrorCode) == kafkago.UnknownTopicOrPartition {
			request.Topics = append(request.Topics, l.topicConfig(topic.Name, len(cluster.Brokers)))
		}
	}
	if len(request.Topics) == 0 {
		return nil
	}
	reply, err := l.client.CreateTopics(ctx, &request)
	if err != nil {
		return err
	}
	for topic, err := range reply.Errors {
		if errors.Is(err, kafkago.TopicAuthorizationFailed) {
			return fmt.Errorf("topic %s does not exist, and this user lacks the Create right: have an administrator run `pintuan migrate`: %w", topic, err)
		}
		if err != nil && !errors.Is(err, kafkago.TopicAlreadyExists) {
			return fmt.Errorf("%s: %w", topic, err)
		}
	}
	return nil
}

// topicNotAuthorized is the error for a topic on which the user has no permission. A broker does not even reveal whether it exists.
func topicNotAuthorized(name string) error {
	return fmt.Errorf("this user lacks the Describe right on topic %s, which Read and Write include: %w", name, kafkago.TopicAuthorizationFailed)
}

func (l *Log) topicConfig(name string, brokers int) kafkago.TopicConfig {
	replicas, inSync := cmp.Or(l.config.Replicas, min(brokers, safeReplicas)), "1"
	if replicas >= safeReplicas {
		inSync = "2"
	}
	entries := []kafkago.ConfigEntry{
		{ConfigName: "min.insync.replicas", ConfigValue: inSync},
		{ConfigName: "unclean.leader.election.enable", ConfigValue: "false"},
		{ConfigName: "cleanup.policy", ConfigValue: "delete"},
		{ConfigName: "retention.ms", ConfigValue: strconv.FormatInt(retention.Milliseconds(), 10)},
		{ConfigName: "retention.bytes", ConfigValue: "-1"},
		// This timestamp decides whether an order is within its sale's window, so it must not come from a sender's clock.
		{ConfigName: "message.timestamp.type", ConfigValue: "LogAppendTime"},
	}
	if replicas < safeReplicas {
		// A single broker can acknowledge a write, so it must sync the record to disk first.
		entries = append(entries, kafkago.ConfigEntry{ConfigName: "flush.messages", ConfigValue: "1"})
	}
	return kafkago.TopicConfig{Topic: name, NumPartitions: l.config.Partitions, ReplicationFactor: replicas, ConfigEntries: entries}
}

// checkLeaders fails unless every partition has a leader in the transport's metadata cache, which is what routes requests.
func (l *Log) checkLeaders(ctx context.Context) error {
	cached, err := l.client.Metadata(ctx, &kafkago.MetadataRequest{Topics: l.topics()})
	if err != nil {
		return err
	}
	for _, topic := range cached.Topics {
		if topic.Error != nil {
			return fmt.Errorf("%s: %w", topic.Name, topic.Error)
		}
		for _, partition := range topic.Partitions {
			if partition.Leader.Host == "" {
				return fmt.Errorf("partition %d of %s has no leader: %w", partition.ID, topic.Name, kafkago.LeaderNotAvailable)
			}
		}
	}
	return nil
}

var errNotMigrated = errors.New("run `pintuan migrate`")

func (l *Log) existing(ctx context.Context, topics ...string) ([]metadata.ResponseTopic, error) {
	cluster, err := l.describe(ctx, topics...)
	if err != nil {
		return nil, err
	}
	for _, topic := range cluster.Topics {
		code := kafkago.Error(topic.ErrorCode)
		if code == kafkago.UnknownTopicOrPartition {
			return nil, fmt.Errorf("topic %s does not exist on Kafka at %s: %w", topic.Name, l.address(), errNotMigrated)
		}
		if code == kafkago.TopicAuthorizationFailed {
			return nil, topicNotAuthorized(topic.Name)
		}
		if code != 0 || len(topic.Partitions) == 0 {
			return nil, fmt.Errorf("topic %s on Kafka at %s: %w", topic.Name, l.address(), cmp.Or(code, kafkago.LeaderNotAvailable))
		}
	}
	return cluster.Topics, nil
}

func (l *Log) describe(ctx context.Context, topics ...string) (*metadata.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.RequestTimeout)
	defer cancel()
	call := &metadataCall{topics: topics}
	if _, err := l.transport.RoundTrip(ctx, l.client.Addr, call); err != nil {
		return nil, fmt.Errorf("cannot reach Kafka at %s: %w", l.address(), err)
	}
	return call.reply, nil
}

// metadataCall is a Metadata request that always reaches a broker.
// Client.Metadata answers from a cache, even while every broker is down.
type metadataCall struct {
	topics []string
	reply  *metadata.Response
}

func (*metadataCall) ApiKey() protocol.ApiKey { return protocol.Metadata } //nolint:revive // kafka-go's name

func (*metadataCall) Required(map[protocol.ApiKey]int16) bool { return true }

func (c *metadataCall) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	const version = 7
	reply, err := protocol.RoundTrip(conn, version, 0, clientID, &metadata.Request{TopicNames: c.topics})
	c.reply, _ = reply.(*metadata.Response)
	return c, err
}
