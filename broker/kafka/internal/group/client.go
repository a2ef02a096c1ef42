package group

import (
	"context"
	"log/slog"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
	"github.com/pintuan-go/pintuan/domain"
)

// Client reads Kafka topics. It is safe for concurrent use, and holds nothing that needs closing.
//
// It never delivers a transaction marker, or a record of an open or aborted transaction. A record has
// the broker's timestamp if its topic uses LogAppendTime. Stored offsets never expire in practice.
// Only Consume retries: the other methods make one attempt, with a timeout of their own.
type Client interface {
	// Consume has the contract of broker.Log.Consume. The member keeps its partitions while the
	// group's coordinator fails over. It stores its progress as a wire.Checkpoint for each partition.
	// If work returns nil before its context has ended, Consume returns nil too.
	Consume(ctx context.Context, subscription Subscription, work func(context.Context, broker.Reader) error) error

	// Fetch reads about 512 KiB from an offset on, without joining a group. At the end of
	// the partition it waits up to 2 s for a record. Over a quota, it first waits as the broker asked.
	Fetch(ctx context.Context, partition wire.Partition, offset int64) (Records, error)

	// BatchTime returns the latest timestamp in the batch that holds an offset. found is false
	// if that batch cannot be read yet because a transaction is open. It does not wait for a quota.
	BatchTime(ctx context.Context, partition wire.Partition, offset int64) (at domain.Time, found bool, err error)

	// StoreOffsets sets the offsets of a group from outside it. Kafka refuses that while the group has members.
	StoreOffsets(ctx context.Context, groupID, topic string, offsets []kafkago.OffsetCommit) error

	// CountMembers returns the number of members in a group.
	CountMembers(ctx context.Context, groupID string) (int, error)
}

// Records decodes the result of one fetch. It calls visit for each record in order, and stops at the first
// error. next is the offset to fetch from afterwards: it is past the last batch that was decoded whole.
type Records func(visit func(broker.Record) error) (next int64, err error)

// Subscription tells Consume what to read, and holds the decisions that differ from topic to topic.
type Subscription struct {
	GroupID, Topic string
	// CountPartitions asks a broker how many partitions the topic has. It is called within Config.Retry.
	CountPartitions func(context.Context) (int, error)
	// DefaultOffset is where to start in a partition with no stored offset: 0 or kafkago.FirstOffset.
	DefaultOffset int64
	// OnOutOfRange is called when the offset to read is outside the partition's bounds. If it returns nil, reading
	// restarts at the oldest record. If it returns an error that wraps broker.ErrFatal, Consume ends with that error.
	OnOutOfRange func(ctx context.Context, partition wire.Partition, offset int64, bounds kafkago.PartitionOffsets) error
	// DueAt, if not nil, gives the time before which a record must not be delivered.
	// Waiting for it delays the later records of that partition, and nothing else.
	DueAt func(record broker.Record, fetchedAt time.Time) time.Time
}

// Config is what New needs. Every field is required.
type Config struct {
	// Kafka carries all requests. ClientID must be the one that its transport uses.
	Kafka    *kafkago.Client
	ClientID string
	Logger   *slog.Logger
	// Retry calls try until it succeeds, fails with an error that is not retriable, or ctx ends.
	// what describes the action, for errors and log lines.
	Retry func(ctx context.Context, what string, try func() error) error
}

type client struct {
	Config
	readThrottle *wire.Throttle
}

// New returns a Client. It makes no request.
func New(config Config) Client {
	return &client{Config: config, readThrottle: wire.NewThrottle("consumer_byte_rate", config.Logger)}
}
