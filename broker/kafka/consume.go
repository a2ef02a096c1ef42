package kafka

import (
	"context"
	"errors"
	"fmt"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/group"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
	"github.com/pintuan-go/pintuan/internal/retry"
)

// Consume implements broker.Log. It delivers no record of an open or aborted Kafka
// transaction. If work returns nil before its context has ended, Consume returns nil too.
func (l *Log) Consume(ctx context.Context, lane broker.Lane, group string, work func(context.Context, broker.Reader) error) error {
	if _, err := l.Partitions(ctx, lane); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	return l.groups.Consume(ctx, l.subscription(lane, l.GroupID(lane, group)), work)
}

func (l *Log) subscription(lane broker.Lane, groupID string) group.Subscription {
	s := group.Subscription{GroupID: groupID, Topic: l.Topic(lane), DefaultOffset: kafkago.FirstOffset}
	s.CountPartitions = func(ctx context.Context) (int, error) {
		count, err := l.Partitions(ctx, lane)
		if errors.Is(err, errNotMigrated) {
			return 0, retry.Stop(err)
		}
		return count, err
	}
	switch {
	case l.isDelayed():
		s.OnOutOfRange, s.DueAt = l.warnOfLostTimers, l.dueAt
	case lane == broker.EventLane:
		s.OnOutOfRange = failOutOfRange(groupID, "stop the group and run kafka-consumer-groups.sh --reset-offsets --to-earliest")
	default:
		// Starting at the oldest record that is left would silently skip deleted commands.
		s.DefaultOffset = 0
		s.OnOutOfRange = failOutOfRange(groupID, "stop the consumers and run `pintuan recover --skip-lost`")
	}
	return s
}

// failOutOfRange returns a Subscription.OnOutOfRange that stops Consume, and tells the operator how to go on.
func failOutOfRange(groupID, howToSkip string) func(context.Context, wire.Partition, int64, kafkago.PartitionOffsets) error {
	return func(_ context.Context, _ wire.Partition, offset int64, bounds kafkago.PartitionOffsets) error {
		if offset < bounds.FirstOffset {
			return fmt.Errorf("%w: offsets %d to %d were deleted before group %s read them; to go on without them, "+
				"%s, then have their senders send them again",
				broker.ErrFatal, offset, bounds.FirstOffset-1, groupID, howToSkip)
		}
		return fmt.Errorf("%w: group %s is at offset %d but the log ends at %d, so the topic was recreated or lost records; to read what it holds, %s",
			broker.ErrFatal, groupID, offset, bounds.LastOffset, howToSkip)
	}
}
