package group

import (
	"context"
	"errors"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/consumer"
	"github.com/segmentio/kafka-go/protocol/syncgroup"

	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

const (
	// sessionTimeout is how long a dead member keeps its partitions. Brokers refuse less than 6 s by default.
	sessionTimeout   = 8 * time.Second
	rebalanceTimeout = 30 * time.Second
	// joinTimeout is longer than the coordinator waits for a dead member. A join that times out is sent again with the same member id.
	joinTimeout  = sessionTimeout + 2*time.Second
	leaveTimeout = 2 * time.Second

	protocolType = "consumer"
)

var assignor kafkago.RangeGroupBalancer

// member is one member of a consumer group, for the length of one call to Consume.
// It keeps its id through failures, so that the group never waits for an abandoned id's session to expire.
type member struct {
	Subscription
	client *client
	// id is empty until the coordinator assigns one, and again after the coordinator has evicted the member.
	id string
}

// join waits for the group's next generation. It retries for as long as Kafka is down.
func (m *member) join(ctx context.Context) (joined *generation, err error) {
	err = m.client.Retry(ctx, fmt.Sprintf("join group %s on Kafka at %s", m.GroupID, m.client.Kafka.Addr), func() error {
		for {
			joined, err = m.joinOnce(ctx)
			switch code, _ := errors.AsType[kafkago.Error](err); code { //nolint:exhaustive // these are a normal part of joining
			case kafkago.UnknownMemberId:
				m.id = ""
			case kafkago.MemberIDRequired, kafkago.RebalanceInProgress, kafkago.IllegalGeneration:
			default:
				return err
			}
		}
	})
	return joined, err
}

func (m *member) joinOnce(ctx context.Context) (*generation, error) {
	reply, err := m.joinGroup(ctx)
	if err != nil {
		return nil, err
	}
	g := &generation{client: m.client, topic: m.Topic, identity: identity{m.GroupID, m.id, int32(reply.GenerationID)}}
	var assignments []syncgroup.RequestAssignment
	if reply.LeaderID == m.id {
		if g.partitionCount, err = m.CountPartitions(ctx); err != nil {
			return nil, err
		}
		if assignments, err = assign(m.Topic, g.partitionCount, reply.Members); err != nil {
			return nil, err
		}
	}
	syncCtx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	partitions, err := m.client.syncGroup(syncCtx, g.identity, m.Topic, assignments)
	if err != nil {
		return nil, err
	}
	g.starts, err = m.loadStarts(ctx, partitions)
	return g, err
}

// joinGroup returns once every other member has joined too, or has been evicted.
func (m *member) joinGroup(ctx context.Context) (*kafkago.JoinGroupResponse, error) {
	kafka := *m.client.Kafka
	kafka.Timeout = joinTimeout
	reply, err := kafka.JoinGroup(ctx, &kafkago.JoinGroupRequest{
		GroupID: m.GroupID, MemberID: m.id, SessionTimeout: sessionTimeout, RebalanceTimeout: rebalanceTimeout, ProtocolType: protocolType,
		Protocols: []kafkago.GroupProtocol{{Name: assignor.ProtocolName(), Metadata: kafkago.GroupProtocolSubscription{Topics: []string{m.Topic}}}},
	})
	if err != nil {
		return nil, err
	}
	if reply.Error == nil || errors.Is(reply.Error, kafkago.MemberIDRequired) {
		m.id = reply.MemberID
	}
	return reply, reply.Error
}

// assign gives each member a range of the topic's partitions, encoded for SyncGroup.
func assign(topic string, partitionCount int, joined []kafkago.JoinGroupResponseMember) (assignments []syncgroup.RequestAssignment, err error) {
	members, partitions := make([]kafkago.GroupMember, len(joined)), make([]kafkago.Partition, partitionCount)
	for i := range members {
		members[i] = kafkago.GroupMember{ID: joined[i].ID, Topics: []string{topic}}
	}
	for id := range partitions {
		partitions[id] = kafkago.Partition{Topic: topic, ID: id}
	}
	for memberID, byTopic := range assignor.AssignGroups(members, partitions) {
		assigned := consumer.TopicPartition{Topic: topic}
		for _, id := range byTopic[topic] {
			assigned.Partitions = append(assigned.Partitions, int32(id))
		}
		encoded, err := protocol.Marshal(0, consumer.Assignment{AssignedPartitions: []consumer.TopicPartition{assigned}})
		if err != nil {
			return nil, err
		}
		assignments = append(assignments, syncgroup.RequestAssignment{MemberID: memberID, Assignment: encoded})
	}
	return assignments, nil
}

// loadStarts returns the stored checkpoint of each partition. One that has none resumes at kafkago.FirstOffset.
func (m *member) loadStarts(ctx context.Context, partitions []int) (map[int]wire.Checkpoint, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	stored, err := wire.LoadCheckpoints(ctx, m.client.Kafka, m.GroupID, m.Topic, partitions)
	if err != nil {
		return nil, err
	}
	starts := map[int]wire.Checkpoint{}
	for _, id := range partitions {
		start, found := stored[id]
		if !found {
			return nil, errors.New("the broker gave no offset for a partition")
		}
		if start.Resume < 0 {
			start = wire.Checkpoint{Resume: kafkago.FirstOffset}
		}
		starts[id] = start
	}
	return starts, nil
}

// leave tells the coordinator that the member has gone, so that the next rebalance need not wait for its
// session to expire. A failure costs only that wait. If ctx has not ended, it is retried in the background.
func (m *member) leave(ctx context.Context) {
	if m.id == "" {
		return
	}
	firstTry, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	if m.client.leaveGroup(firstTry, m.GroupID, m.id) == nil || ctx.Err() != nil {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		_ = m.client.Retry(ctx, "leave group "+m.GroupID, func() error { return m.client.leaveGroup(ctx, m.GroupID, m.id) })
	}()
}
