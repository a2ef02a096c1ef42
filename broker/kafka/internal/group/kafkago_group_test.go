package group

import (
	"context"
	"errors"
	"io"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/describegroups"
	"github.com/segmentio/kafka-go/protocol/joingroup"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/syncgroup"
)

// These tests pin defects of kafka-go's group code. The package comment lists them.

const replaceMembership = "Once no TestConsumerGroup test passes, kafka-go's ConsumerGroup can replace membership.go and generation.go"

// defectIsGone fails a test whose defect no longer shows. removable says which of this package's code it justified.
func defectIsGone(t *testing.T, observed, removable string) {
	t.Helper()
	t.Fatalf("kafka-go seems to be fixed: %s. %s. Then remove this test and its entry in doc.go.", observed, removable)
}

// eventually reports whether a condition came true within a time that is ample on a slow machine.
func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(20 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func newConsumerGroup(t *testing.T, cluster *fakeCluster) *kafkago.ConsumerGroup {
	t.Helper()
	group, err := kafkago.NewConsumerGroup(kafkago.ConsumerGroupConfig{
		ID: testGroup, Brokers: []string{cluster.address()}, Topics: []string{testTopic},
		HeartbeatInterval: 5 * time.Millisecond, JoinGroupBackoff: time.Millisecond, Timeout: time.Minute,
	})
	must(t, err)
	t.Cleanup(func() { _ = group.Close() })
	return group
}

func firstGeneration(t *testing.T, group *kafkago.ConsumerGroup) *kafkago.Generation {
	t.Helper()
	generation, err := group.Next(t.Context())
	must(t, err)
	return generation
}

func TestConsumerGroupEndsItsGenerationAtOneFailedHeartbeat(t *testing.T) {
	t.Parallel()
	var heartbeats atomic.Int32
	cluster := startCluster(t, handlers{protocol.Heartbeat: func(r request) protocol.Message {
		if heartbeats.Add(1) == 1 {
			return errorCodeReply(r, kafkago.GroupLoadInProgress) // A new coordinator answers so for a moment.
		}
		return nil
	}})
	firstGeneration(t, newConsumerGroup(t, cluster))
	rejoined := func() bool { return len(cluster.requests(protocol.JoinGroup)) > 1 }
	if !eventually(func() bool { return heartbeats.Load() > 1 || rejoined() }) {
		t.Fatal("the member neither sent a heartbeat nor joined again")
	}
	if !rejoined() {
		defectIsGone(t, "ConsumerGroup retried a heartbeat within its generation", replaceMembership)
	}
}

func TestConsumerGroupQueuesHeartbeatsBehindACommit(t *testing.T) {
	t.Parallel()
	var heartbeats, duringCommit atomic.Int32
	cluster := startCluster(t, handlers{
		protocol.Heartbeat: func(request) protocol.Message {
			heartbeats.Add(1)
			return nil
		},
		protocol.OffsetCommit: func(request) protocol.Message {
			before := heartbeats.Load()
			time.Sleep(500 * time.Millisecond) // A commit waits like this for a dead replica. 100 heartbeats fall due.
			duringCommit.Store(heartbeats.Load() - before)
			return nil
		},
	})
	generation := firstGeneration(t, newConsumerGroup(t, cluster))
	if !eventually(func() bool { return heartbeats.Load() > 0 }) {
		t.Fatal("the member sent no heartbeat")
	}
	must(t, generation.CommitOffsets(map[string]map[int]int64{testTopic: {0: 1}}))
	if duringCommit.Load() > 0 {
		defectIsGone(t, "ConsumerGroup's heartbeats arrived during a commit", replaceMembership)
	}
}

func TestConsumerGroupForgetsItsMemberIDAfterAFailedJoin(t *testing.T) {
	t.Parallel()
	var joins atomic.Int32
	cluster := startCluster(t, handlers{protocol.JoinGroup: func(request) protocol.Message {
		if joins.Add(1) == 2 {
			return &joingroup.Response{ErrorCode: int16(kafkago.NotCoordinatorForGroup)}
		}
		return nil
	}})
	group := newConsumerGroup(t, cluster)
	firstGeneration(t, group).Start(func(context.Context) {}) // A function that returns ends the generation.
	if !eventually(func() bool { _, err := group.Next(t.Context()); return err == nil }) {
		t.Fatal("the member did not join again")
	}
	if afterFailure := cluster.requests(protocol.JoinGroup)[2]; afterFailure.Message.(*joingroup.Request).MemberID == testMember {
		defectIsGone(t, "ConsumerGroup kept its member id after a failed join", replaceMembership)
	}
}

func TestConsumerGroupCannotCommitMetadata(t *testing.T) {
	t.Parallel()
	// A missing feature cannot be called, so this watches the only place where it could appear.
	var methods []string
	for method := range reflect.TypeFor[*kafkago.Generation]().Methods() {
		methods = append(methods, method.Name)
	}
	_, takesOnlyOffsets := reflect.TypeAssert[func(map[string]map[int]int64) error](reflect.ValueOf(new(kafkago.Generation).CommitOffsets))
	if !takesOnlyOffsets || !slices.Equal(methods, []string{"CommitOffsets", "Start"}) {
		defectIsGone(t, "Generation's methods have changed, so check whether one can commit metadata", replaceMembership)
	}
}

func TestClientSendsAHeartbeatToAnyBroker(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, nil)
	must(t, cluster.ownClient(t).heartbeat(t.Context(), identity{groupID: testGroup}))
	_, err := cluster.kafkaClient(t).Heartbeat(t.Context(), &kafkago.HeartbeatRequest{GroupID: testGroup})
	must(t, err)
	heartbeats := cluster.requests(protocol.Heartbeat)
	if heartbeats[0].node != coordinatorNode {
		t.Error("this package's heartbeat missed the coordinator")
	}
	if heartbeats[1].node == coordinatorNode {
		defectIsGone(t, "Client.Heartbeat went to the coordinator", "If it also reports refusals, it can replace heartbeat in coordinator.go")
	}
}

func TestClientTakesARefusedHeartbeatOrLeaveForSuccess(t *testing.T) {
	t.Parallel()
	refuse := func(r request) protocol.Message { return errorCodeReply(r, kafkago.UnknownMemberId) }
	cluster := startCluster(t, handlers{protocol.Heartbeat: refuse, protocol.LeaveGroup: refuse})
	own, theirs := cluster.ownClient(t), cluster.kafkaClient(t)
	for _, err := range []error{own.heartbeat(t.Context(), identity{groupID: testGroup}), own.leaveGroup(t.Context(), testGroup, testMember)} {
		if !errors.Is(err, kafkago.UnknownMemberId) {
			t.Errorf("this package returned %v", err)
		}
	}
	left, err := theirs.LeaveGroup(t.Context(), &kafkago.LeaveGroupRequest{GroupID: testGroup, Members: []kafkago.LeaveGroupRequestMember{{ID: testMember}}})
	must(t, err)
	if left.Error != nil {
		defectIsGone(t, "Client.LeaveGroup reported a refusal", "It can replace leaveGroup in coordinator.go")
	}
	beat, err := theirs.Heartbeat(t.Context(), &kafkago.HeartbeatRequest{GroupID: testGroup})
	must(t, err)
	if beat.Error != nil {
		defectIsGone(t, "Client.Heartbeat reported a refusal", "If it also goes to the coordinator, it can replace heartbeat in coordinator.go")
	}
}

func TestClientReportsARefusedSyncAsAnUnexpectedEOF(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, handlers{protocol.SyncGroup: func(request) protocol.Message {
		return &syncgroup.Response{ErrorCode: int16(kafkago.RebalanceInProgress)}
	}})
	if _, err := cluster.ownClient(t).syncGroup(t.Context(), identity{groupID: testGroup}, testTopic, nil); !errors.Is(err, kafkago.RebalanceInProgress) {
		t.Errorf("this package returned %v", err)
	}
	_, err := cluster.kafkaClient(t).SyncGroup(t.Context(), &kafkago.SyncGroupRequest{GroupID: testGroup})
	if err == nil || errors.Is(err, kafkago.RebalanceInProgress) {
		defectIsGone(t, "Client.SyncGroup read a refusal", "It can replace syncGroup in coordinator.go, and the encoding in assign")
	}
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Error(err)
	}
}

func TestClientCannotAskToKeepOffsets(t *testing.T) {
	t.Parallel()
	cluster, offsets := startCluster(t, nil), []kafkago.OffsetCommit{{Offset: 1}}
	must(t, cluster.ownClient(t).StoreOffsets(t.Context(), testGroup, testTopic, offsets))
	commit := kafkago.OffsetCommitRequest{GroupID: testGroup, Topics: map[string][]kafkago.OffsetCommit{testTopic: offsets}}
	// Ask for the retention through any field that a later release may add for it.
	for _, field := range reflect.ValueOf(&commit).Elem().Fields() {
		if field.Type() == reflect.TypeFor[time.Duration]() {
			field.SetInt(int64(offsetRetention))
		}
	}
	_, err := cluster.kafkaClient(t).OffsetCommit(t.Context(), &commit)
	must(t, err)
	asksToKeep := func(r request) bool {
		return r.Message.(*offsetcommit.Request).RetentionTimeMs == offsetRetention.Milliseconds()
	}
	commits := cluster.requests(protocol.OffsetCommit)
	if !asksToKeep(commits[0]) {
		t.Error("this package did not ask to keep the offsets")
	}
	if asksToKeep(commits[1]) {
		defectIsGone(t, "Client.OffsetCommit sent a retention time", "It can replace commitOffsets in coordinator.go")
	}
}

func TestClientCannotDescribeAGroupWithAJavaMember(t *testing.T) {
	t.Parallel()
	// The Java consumer's subscription has version 3, which ends with a generation and a rack.
	const version, topics, noUserData, ownedTopics, generation, noRack = int16(3), int32(1), int32(-1), int32(0), int32(1), int16(-1)
	java := describegroups.ResponseGroupMember{MemberMetadata: encode(version, topics, testTopic, noUserData, ownedTopics, generation, noRack)}
	cluster := startCluster(t, handlers{protocol.DescribeGroups: func(request) protocol.Message {
		return &describegroups.Response{Groups: []describegroups.ResponseGroup{{GroupID: testGroup, Members: []describegroups.ResponseGroupMember{java}}}}
	}})
	if count, err := cluster.ownClient(t).CountMembers(t.Context(), testGroup); count != 1 || err != nil {
		t.Errorf("this package counted %d members: %v", count, err)
	}
	reply, err := cluster.kafkaClient(t).DescribeGroups(t.Context(), &kafkago.DescribeGroupsRequest{GroupIDs: []string{testGroup}})
	must(t, err)
	if reply.Groups[0].Error == nil {
		defectIsGone(t, "Client.DescribeGroups read a Java member", "It can replace CountMembers in coordinator.go")
	}
}
