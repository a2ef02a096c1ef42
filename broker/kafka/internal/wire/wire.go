// Package wire holds the few things that package kafka and package group both need to talk to brokers.
package wire

import (
	"context"
	"errors"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

const (
	// RequestTimeout bounds a request that a broker should answer at once.
	RequestTimeout = 7 * time.Second
	// FetchVersion is the first version of Fetch that can carry zstd. It came with Kafka 2.1.
	FetchVersion = 10
	// RecountInterval is how often readers and writers check whether a topic has gained partitions.
	RecountInterval = 5 * time.Second

	// cacheTimeout bounds the wait for an empty metadata cache, so that it delays no heartbeat.
	cacheTimeout = 250 * time.Millisecond
)

// ErrorOf converts the error code in a broker's reply to an error. It returns nil for 0.
func ErrorOf(code int16) error {
	if code == 0 {
		return nil
	}
	return kafkago.Error(code)
}

// Partition identifies one partition of a topic.
type Partition struct {
	Topic string
	ID    int
}

func (p Partition) String() string { return fmt.Sprintf("partition %d of %s", p.ID, p.Topic) }

// Bounds asks the partition's leader for its first offset and its end.
func Bounds(ctx context.Context, client *kafkago.Client, p Partition) (kafkago.PartitionOffsets, error) {
	reply, err := client.ListOffsets(ctx, &kafkago.ListOffsetsRequest{
		Topics: map[string][]kafkago.OffsetRequest{p.Topic: {kafkago.FirstOffsetOf(p.ID), kafkago.LastOffsetOf(p.ID)}},
	})
	if err != nil {
		return kafkago.PartitionOffsets{}, err
	}
	for _, bounds := range reply.Topics[p.Topic] {
		// ListOffsets reports a failed connection as Kafka's "unknown error", which would not be retried.
		if errors.Is(bounds.Error, kafkago.Unknown) {
			return bounds, kafkago.NetworkException
		}
		if bounds.Error != nil || (bounds.FirstOffset >= 0 && bounds.LastOffset >= 0) {
			return bounds, bounds.Error
		}
	}
	return kafkago.PartitionOffsets{}, errors.New("the broker gave no offsets")
}

// CachedPartitionCount reads a topic's partition count from the transport's metadata cache. It returns 0 if the cache lacks it.
func CachedPartitionCount(ctx context.Context, client *kafkago.Client, topic string) int {
	ctx, cancel := context.WithTimeout(ctx, cacheTimeout)
	defer cancel()
	cached, err := client.Metadata(ctx, &kafkago.MetadataRequest{Topics: []string{topic}})
	if err != nil || cached.Topics[0].Error != nil {
		return 0
	}
	return len(cached.Topics[0].Partitions)
}
