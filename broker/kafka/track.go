package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

const (
	// listOffsetsVersion is accepted by brokers from Kafka 2.1 to 4.
	listOffsetsVersion = 2
	// lookupRetryTimeout is how long a look-up is retried. A new topic's
	// leaders and a new cluster's coordinator return errors for a moment.
	lookupRetryTimeout = 3 * time.Second
)

var _ broker.Tracker = (*Log)(nil)

// Ends implements broker.Tracker with the high watermarks. It sends one request to each leader, all at once.
func (l *Log) Ends(ctx context.Context, lane broker.Lane) (broker.Offsets, error) {
	return retryLookup(ctx, l, "find the end of "+l.Topic(lane), func() (broker.Offsets, error) {
		return l.listOffsets(ctx, lane, kafkago.LastOffset)
	})
}

// Marks implements broker.Tracker.
func (l *Log) Marks(ctx context.Context, lane broker.Lane, group string) (broker.Marks, error) {
	return retryLookup(ctx, l, "read the offsets of group "+l.GroupID(lane, group), func() (broker.Marks, error) {
		checkpoints, err := l.checkpoints(ctx, lane, group)
		marks := broker.Marks{Resume: broker.Offsets{}, Committed: broker.Offsets{}}
		for id, at := range checkpoints {
			if at.Resume > 0 {
				marks.Resume[id] = at.Resume
			}
			if at.Committed > 0 {
				marks.Committed[id] = at.Committed
			}
		}
		return marks, err
	})
}

// checkpoints returns a group's checkpoint in every partition of a lane.
func (l *Log) checkpoints(ctx context.Context, lane broker.Lane, group string) (map[int]wire.Checkpoint, error) {
	count, err := l.Partitions(ctx, lane)
	if err != nil {
		return nil, err
	}
	ids := make([]int, count)
	for id := range ids {
		ids[id] = id
	}
	return wire.LoadCheckpoints(ctx, l.client, l.GroupID(lane, group), l.Topic(lane), ids)
}

// retryLookup retries try for up to lookupRetryTimeout. The timeout does not cancel an attempt in progress.
func retryLookup[T any](ctx context.Context, l *Log, what string, try func() (T, error)) (result T, err error) {
	retryCtx, cancel := context.WithTimeout(ctx, lookupRetryTimeout)
	defer cancel()
	err = l.retry(retryCtx, what, func() error {
		result, err = try()
		return err
	})
	return result, err
}

// listOffsets asks every partition for kafkago.FirstOffset, kafkago.LastOffset or the offset of a
// timestamp. The leaders come from the transport's metadata cache. That may be stale, so
// listOffsets also asks a broker for the partition count, and fails if the cache lacks a partition.
func (l *Log) listOffsets(ctx context.Context, lane broker.Lane, which int64) (broker.Offsets, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.RequestTimeout)
	defer cancel()
	calls, err := l.offsetCalls(ctx, l.Topic(lane), which)
	if err != nil {
		return nil, err
	}
	var asking errgroup.Group
	for _, call := range calls {
		asking.Go(func() error {
			_, err := l.transport.RoundTrip(ctx, l.client.Addr, call)
			return err
		})
	}
	count, err := l.Partitions(ctx, lane)
	if err := errors.Join(err, asking.Wait()); err != nil {
		return nil, err
	}
	offsets := broker.Offsets{}
	for _, call := range calls {
		if err := call.addTo(offsets); err != nil {
			return nil, err
		}
	}
	if len(offsets) < count {
		return nil, fmt.Errorf("only %d of %d partitions are known yet", len(offsets), count)
	}
	return offsets, nil
}

// offsetCalls returns one call for each leader, keyed by its broker id.
func (l *Log) offsetCalls(ctx context.Context, topic string, which int64) (map[int]*offsetsCall, error) {
	cached, err := l.client.Metadata(ctx, &kafkago.MetadataRequest{Topics: []string{topic}})
	if err != nil {
		return nil, err
	}
	calls := map[int]*offsetsCall{}
	for _, partition := range cached.Topics[0].Partitions {
		if partition.Leader.Host == "" {
			return nil, fmt.Errorf("partition %d: %w", partition.ID, kafkago.LeaderNotAvailable)
		}
		if calls[partition.Leader.ID] == nil {
			calls[partition.Leader.ID] = &offsetsCall{request: listoffsets.Request{ReplicaID: -1, Topics: []listoffsets.RequestTopic{{Topic: topic}}}}
		}
		asked := &calls[partition.Leader.ID].request.Topics[0]
		asked.Partitions = append(asked.Partitions, listoffsets.RequestPartition{Partition: int32(partition.ID), Timestamp: which})
	}
	return calls, nil
}

// offsetsCall is one ListOffsets request for all the partitions of one
// leader. Client.ListOffsets would send a request for each partition.
type offsetsCall struct {
	request listoffsets.Request
	reply   *listoffsets.Response
}

func (*offsetsCall) ApiKey() protocol.ApiKey { return protocol.ListOffsets } //nolint:revive // kafka-go's name

func (*offsetsCall) Required(map[protocol.ApiKey]int16) bool { return true }

func (c *offsetsCall) Broker(cluster protocol.Cluster) (protocol.Broker, error) {
	return c.request.Broker(cluster)
}

func (c *offsetsCall) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	reply, err := protocol.RoundTrip(conn, listOffsetsVersion, 0, clientID, &c.request)
	c.reply, _ = reply.(*listoffsets.Response)
	return c, err
}

func (c *offsetsCall) addTo(offsets broker.Offsets) error {
	for _, topic := range c.reply.Topics {
		for _, partition := range topic.Partitions {
			if err := wire.ErrorOf(partition.ErrorCode); err != nil {
				return fmt.Errorf("partition %d: %w", partition.Partition, err)
			}
			offsets[int(partition.Partition)] = partition.Offset
		}
	}
	return nil
}
