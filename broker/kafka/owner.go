package kafka

import (
	"context"
	"fmt"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
)

var _ broker.Owned = (*Log)(nil)

// Name implements broker.Named.
func (l *Log) Name() string { return "kafka/" + l.config.Namespace }

// ownerGroup is a consumer group that never has members. The owner is stored as the metadata of its offset
// in partition 0 of the control topic. That needs no extra topic, and no permission beyond a consumer's.
func (l *Log) ownerGroup() string { return l.config.Namespace + "-database" }

// Owner implements broker.Owned. Kafka forgets the owner when the control topic is deleted.
func (l *Log) Owner(ctx context.Context) (broker.Owner, error) {
	topic := l.Topic(broker.ControlLane)
	return retryLookup(ctx, l, "read the offsets of group "+l.ownerGroup(), func() (owner broker.Owner, err error) {
		reply, err := l.client.OffsetFetch(ctx, &kafkago.OffsetFetchRequest{GroupID: l.ownerGroup(), Topics: map[string][]int{topic: {0}}})
		if err != nil {
			return owner, err
		}
		for _, stored := range reply.Topics[topic] {
			if stored.Error != nil {
				return owner, stored.Error
			}
			if _, err := fmt.Sscanf(stored.Metadata, broker.OwnerForm, &owner.Database, &owner.Epoch); err != nil {
				owner = broker.Owner{}
			}
		}
		return owner, reply.Error
	})
}

// SetOwner implements broker.Owned.
func (l *Log) SetOwner(ctx context.Context, owner broker.Owner) error {
	retryCtx, cancel := context.WithTimeout(ctx, migrateTimeout)
	defer cancel()
	stored := []kafkago.OffsetCommit{{Metadata: fmt.Sprintf(broker.OwnerForm, owner.Database, owner.Epoch)}}
	return l.retry(retryCtx, "store the offsets of group "+l.ownerGroup(), func() error {
		return l.groups.StoreOffsets(ctx, l.ownerGroup(), l.Topic(broker.ControlLane), stored)
	})
}
