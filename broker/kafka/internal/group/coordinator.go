package group

import (
	"context"
	"fmt"
	"io"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/consumer"
	"github.com/segmentio/kafka-go/protocol/describegroups"
	"github.com/segmentio/kafka-go/protocol/heartbeat"
	"github.com/segmentio/kafka-go/protocol/leavegroup"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/syncgroup"

	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

// Brokers from Kafka 2.1 to 4 accept these request versions.
const (
	syncVersion, describeVersion = 2, 2
	// In later versions these two replies start with a throttle time, which kafka-go mistakes for the error code.
	heartbeatVersion, leaveVersion = 0, 0
	// commitVersion is the last version in which a client can say how long to keep the offsets.
	commitVersion = 4
)

// offsetRetention is longer than any pause. By default a broker drops a stopped group's offsets after 7 days, while it still has the records.
const offsetRetention = 20 * 365 * 24 * time.Hour

// identity says who is sending a request to a group's coordinator.
type identity struct {
	groupID, memberID string
	generationID      int32
}

// syncGroup returns the member's own partitions. The group's leader passes every member's assignment, and the others pass none.
func (c *client) syncGroup(ctx context.Context, from identity, topic string, assignments []syncgroup.RequestAssignment) (partitions []int, err error) {
	reply, err := callCoordinator[*syncgroup.Response](ctx, c, from.groupID, syncVersion, &syncgroup.Request{
		GroupID: from.groupID, GenerationID: from.generationID, MemberID: from.memberID, Assignments: assignments,
	})
	if err != nil {
		return nil, err
	}
	if err := wire.ErrorOf(reply.ErrorCode); err != nil {
		return nil, err
	}
	var own consumer.Assignment
	err = protocol.Unmarshal(reply.Assignments, 0, &own)
	for _, assigned := range own.AssignedPartitions {
		if assigned.Topic == topic {
			for _, id := range assigned.Partitions {
				partitions = append(partitions, int(id))
			}
		}
	}
	return partitions, err
}

func (c *client) heartbeat(ctx context.Context, from identity) error {
	reply, err := callCoordinator[*heartbeat.Response](ctx, c, from.groupID, heartbeatVersion, &heartbeat.Request{
		GroupID: from.groupID, GenerationID: from.generationID, MemberID: from.memberID,
	})
	if err != nil {
		return err
	}
	return wire.ErrorOf(reply.ErrorCode)
}

func (c *client) leaveGroup(ctx context.Context, groupID, memberID string) error {
	reply, err := callCoordinator[*leavegroup.Response](ctx, c, groupID, leaveVersion, &leavegroup.Request{GroupID: groupID, MemberID: memberID})
	if err != nil {
		return err
	}
	return wire.ErrorOf(reply.ErrorCode)
}

func (c *client) StoreOffsets(ctx context.Context, groupID, topic string, offsets []kafkago.OffsetCommit) error {
	return c.commitOffsets(ctx, identity{groupID: groupID, generationID: -1}, topic, offsets)
}

func (c *client) commitOffsets(ctx context.Context, from identity, topic string, offsets []kafkago.OffsetCommit) error {
	ctx, cancel := context.WithTimeout(ctx, wire.RequestTimeout)
	defer cancel()
	partitions := make([]offsetcommit.RequestPartition, len(offsets))
	for i, at := range offsets {
		partitions[i] = offsetcommit.RequestPartition{PartitionIndex: int32(at.Partition), CommittedOffset: at.Offset, CommittedMetadata: at.Metadata}
	}
	reply, err := callCoordinator[*offsetcommit.Response](ctx, c, from.groupID, commitVersion, &offsetcommit.Request{
		GroupID: from.groupID, GenerationID: from.generationID, MemberID: from.memberID, RetentionTimeMs: offsetRetention.Milliseconds(),
		Topics: []offsetcommit.RequestTopic{{Name: topic, Partitions: partitions}},
	})
	if err != nil {
		return err
	}
	for _, topic := range reply.Topics {
		for _, partition := range topic.Partitions {
			if err := wire.ErrorOf(partition.ErrorCode); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *client) CountMembers(ctx context.Context, groupID string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.RequestTimeout)
	defer cancel()
	reply, err := callCoordinator[*describegroups.Response](ctx, c, groupID, describeVersion, &describegroups.Request{Groups: []string{groupID}})
	if err != nil {
		return 0, err
	}
	if len(reply.Groups) != 1 {
		return 0, fmt.Errorf("the broker described %d groups", len(reply.Groups))
	}
	return len(reply.Groups[0].Members), wire.ErrorOf(reply.Groups[0].ErrorCode)
}

// callCoordinator sends a request to a group's coordinator in the given version, instead of the newest that the broker knows.
func callCoordinator[Reply protocol.Message](ctx context.Context, c *client, groupID string, version int16, request protocol.Message) (Reply, error) {
	message, err := c.Kafka.Transport.RoundTrip(ctx, c.Kafka.Addr, coordinatorCall{request, groupID, c.ClientID, version})
	reply, _ := message.(Reply)
	return reply, err
}

// coordinatorCall implements protocol.GroupMessage, so that the transport routes it
// to the coordinator, and protocol.RawExchanger, so that it can choose its version.
type coordinatorCall struct {
	protocol.Message
	groupID, clientID string
	version           int16
}

func (c coordinatorCall) Group() string { return c.groupID }

func (coordinatorCall) Required(map[protocol.ApiKey]int16) bool { return true }

func (c coordinatorCall) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	return protocol.RoundTrip(conn, c.version, 0, c.clientID, c.Message)
}
