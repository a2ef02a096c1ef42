//go:build e2e

package kafka

import (
	"context"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/heartbeat"
	"github.com/segmentio/kafka-go/protocol/joingroup"
	"github.com/segmentio/kafka-go/protocol/leavegroup"

	"github.com/pintuan-go/pintuan/broker"
)

// failover answers heartbeats as a cluster does while its coordinator moves.
type failover struct {
	kafkago.RoundTripper
	beats atomic.Int32
	// over is closed once a second heartbeat has followed the failures.
	over chan struct{}
}

func (f *failover) RoundTrip(ctx context.Context, addr net.Addr, request kafkago.Request) (kafkago.Response, error) {
	if request.ApiKey() == protocol.Heartbeat {
		switch f.beats.Add(1) {
		case 1:
			return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
		case 2:
			return &heartbeat.Response{ErrorCode: int16(kafkago.NotCoordinatorForGroup)}, nil
		case 3:
			return &heartbeat.Response{ErrorCode: int16(kafkago.GroupLoadInProgress)}, nil
		case 5:
			close(f.over)
		}
	}
	return f.RoundTripper.RoundTrip(ctx, addr, request)
}

// spy records a log's group and fetch traffic.
type spy struct {
	kafkago.RoundTripper
	memberID atomic.Pointer[string]
	fetches  atomic.Int32
	// leaves receives the error code of each reply to a LeaveGroup.
	leaves chan kafkago.Error
}

func spyOn(log *Log) *spy {
	s := &spy{RoundTripper: log.client.Transport, leaves: make(chan kafkago.Error, 100)}
	log.client.Transport = s
	return s
}

func (s *spy) RoundTrip(ctx context.Context, addr net.Addr, request kafkago.Request) (kafkago.Response, error) {
	if request.ApiKey() == protocol.Fetch {
		s.fetches.Add(1)
	}
	response, err := s.RoundTripper.RoundTrip(ctx, addr, request)
	switch reply := response.(type) {
	case *joingroup.Response:
		s.memberID.Store(&reply.MemberID)
	case *leavegroup.Response:
		s.leaves <- kafkago.Error(reply.ErrorCode)
	}
	return response, err
}

// evict removes a member from the group without its knowledge, and unseen by a spy.
func evict(t *testing.T, log *Log, memberID string) {
	t.Helper()
	_, err := log.transport.RoundTrip(t.Context(), log.client.Addr, &leavegroup.Request{
		GroupID: log.GroupID(broker.OrderLane, "g"), Members: []leavegroup.RequestMember{{MemberID: memberID}},
	})
	must(t, err)
}

// consumeUntil calls work once in each generation, until it returns true.
func consumeUntil(t *testing.T, log *Log, work func(context.Context, broker.Reader) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel) // Not deferred, since a failed leave is retried only while ctx lasts.
	must(t, log.Consume(ctx, broker.OrderLane, "g", func(ctx context.Context, reader broker.Reader) error {
		if !work(ctx, reader) {
			<-ctx.Done()
		}
		return nil
	}), ctx.Err())
}

// readsPartitions writes to each of the first count partitions, and reports whether reader delivers from them all.
func readsPartitions(ctx context.Context, t *testing.T, log *Log, reader broker.Reader, count int) bool {
	t.Helper()
	for id := range count {
		must(t, log.partition(broker.OrderLane, id).produce(t.Context(), make([]broker.Record, 1)))
	}
	seen := broker.Offsets{}
	for len(seen) < count && ctx.Err() == nil {
		records, _ := reader.Fetch(ctx, count)
		seen.Raise(broker.OffsetsAfter(records))
	}
	return len(seen) == count
}

func TestMemberKeepsItsShareWhileTheCoordinatorMoves(t *testing.T) {
	t.Parallel()
	log := migrated(t, 2)
	moving := &failover{RoundTripper: log.transport, over: make(chan struct{})}
	log.client.Transport = moving
	consumeUntil(t, log, func(ctx context.Context, _ broker.Reader) bool {
		select {
		case <-moving.over:
		case <-ctx.Done():
			t.Errorf("the share was given up after %d heartbeats", moving.beats.Load())
		}
		return true
	})
}

func TestDroppedMemberJoinsAgainUnderANewID(t *testing.T) {
	t.Parallel()
	log, dropped := migrated(t, 2), ""
	spy := spyOn(log)
	consumeUntil(t, log, func(ctx context.Context, reader broker.Reader) bool {
		id := *spy.memberID.Load()
		if dropped == "" {
			dropped = id
			evict(t, log, id)
		}
		return id != dropped && readsPartitions(ctx, t, log, reader, 2)
	})
}

func TestAddedPartitionsAreSharedOut(t *testing.T) {
	t.Parallel()
	log, grown := migrated(t, 1), false
	topic := log.Topic(broker.OrderLane)
	consumeUntil(t, log, func(ctx context.Context, reader broker.Reader) bool {
		if !grown {
			grown = true
			reply, err := log.client.CreatePartitions(t.Context(), &kafkago.CreatePartitionsRequest{Topics: []kafkago.TopicPartitionsConfig{{Name: topic, Count: 3}}})
			must(t, err)
			must(t, reply.Errors[topic])
		}
		return readsPartitions(ctx, t, log, reader, 3)
	})
}

func TestRefusedLeaveIsNotTakenForDone(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	spy := spyOn(log)
	consumeUntil(t, log, func(context.Context, broker.Reader) bool {
		evict(t, log, *spy.memberID.Load())
		return true
	})
	for _, attempt := range []string{"first", "second"} {
		select {
		case code := <-spy.leaves:
			if code != kafkago.UnknownMemberId {
				t.Errorf("the %s attempt to leave gave %v", attempt, code)
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("there was no %s attempt to leave", attempt)
		}
	}
}

// longestWait is the longest timeout of any request, that of JoinGroup.
const longestWait = 10 * time.Second

// timedConn counts the reads that could wait for ever.
type timedConn struct {
	net.Conn
	bounded          bool
	reads, unbounded *atomic.Int32
}

func (c *timedConn) SetDeadline(at time.Time) error {
	c.bounded = !at.IsZero() && time.Until(at) <= longestWait
	return c.Conn.SetDeadline(at)
}

func (c *timedConn) Read(into []byte) (int, error) {
	if c.reads.Add(1); !c.bounded {
		c.unbounded.Add(1)
	}
	return c.Conn.Read(into)
}

func TestConsumeNeverWaitsLongForASilentBroker(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	var reads, unbounded atomic.Int32
	log.transport.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return &timedConn{Conn: conn, reads: &reads, unbounded: &unbounded}, err
	}
	log.dropIdleConnections()
	must(t, log.Append(t.Context(), broker.OrderLane, make([]broker.Record, 1)))
	must(t, read(t, log, 1, func(broker.Record) { time.Sleep(500 * time.Millisecond) }))
	if reads.Load() == 0 || unbounded.Load() > 0 {
		t.Errorf("%d of %d reads had no deadline within %v", unbounded.Load(), reads.Load(), longestWait)
	}
}
