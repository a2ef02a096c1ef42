package group

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"log/slog"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/segmentio/kafka-go/protocol/fetch"
	"github.com/segmentio/kafka-go/protocol/findcoordinator"
	"github.com/segmentio/kafka-go/protocol/joingroup"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/offsetfetch"
	"github.com/segmentio/kafka-go/protocol/syncgroup"
)

const (
	testTopic, testGroup, testMember = "topic", "group", "member-1"
	// Clients are given the address of bootstrapNode. coordinatorNode coordinates the group and leads the partition.
	bootstrapNode, coordinatorNode = 0, 1
)

// maxVersions is what the fake brokers support. Every Kafka from 2.4 on supports these too.
var maxVersions = map[protocol.ApiKey]int16{
	protocol.ApiVersions: 2, protocol.Metadata: 6, protocol.FindCoordinator: 2, protocol.ListOffsets: 2, protocol.Fetch: 10,
	protocol.JoinGroup: 2, protocol.SyncGroup: 3, protocol.Heartbeat: 3, protocol.LeaveGroup: 2, protocol.DescribeGroups: 4,
	protocol.OffsetCommit: 7, protocol.OffsetFetch: 5,
}

// request is one request that a fake broker has read.
type request struct {
	protocol.Message
	version int16
	node    int
	conn    net.Conn
}

// rawReply is the body of a reply, for those that kafka-go cannot encode as a broker does.
type rawReply []byte

func (rawReply) ApiKey() protocol.ApiKey { return -1 } //nolint:revive // kafka-go's name

// handlers replace a fake cluster's answers. A handler that returns nil leaves that request to the default.
type handlers map[protocol.ApiKey]func(request) protocol.Message

// fakeCluster is two brokers with one topic of one partition, and a group in which every request succeeds.
// Like Kafka, it answers the requests on a connection one at a time.
type fakeCluster struct {
	brokers  []metadata.ResponseBroker
	handlers handlers

	mu       sync.Mutex
	received []request
}

func startCluster(t *testing.T, handlers handlers) *fakeCluster {
	t.Helper()
	c := &fakeCluster{handlers: handlers}
	for _, node := range []int{bootstrapNode, coordinatorNode} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		c.brokers = append(c.brokers, metadata.ResponseBroker{NodeID: int32(node), Host: "127.0.0.1", Port: int32(listener.Addr().(*net.TCPAddr).Port)})
		defer func() { go c.accept(listener, node) }() // once c.brokers is complete
	}
	return c
}

func (c *fakeCluster) address() string {
	return fmt.Sprintf("127.0.0.1:%d", c.brokers[bootstrapNode].Port)
}

// kafkaClient returns kafka-go's client, with connections of its own.
func (c *fakeCluster) kafkaClient(t *testing.T) *kafkago.Client {
	transport := new(kafkago.Transport)
	t.Cleanup(transport.CloseIdleConnections)
	return &kafkago.Client{Addr: kafkago.TCP(c.address()), Transport: transport, Timeout: time.Minute}
}

// ownClient returns this package's client. The tests use it to show that the fake's replies can be read correctly.
func (c *fakeCluster) ownClient(t *testing.T) *client {
	return New(Config{Kafka: c.kafkaClient(t), Logger: slog.New(slog.DiscardHandler)}).(*client)
}

// requests returns the requests of one kind that have been read so far.
func (c *fakeCluster) requests(key protocol.ApiKey) []request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.received), func(r request) bool { return r.ApiKey() != key })
}

func (c *fakeCluster) accept(listener net.Listener, node int) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go c.serve(conn, node)
	}
}

func (c *fakeCluster) serve(conn net.Conn, node int) {
	defer conn.Close()
	for {
		version, id, _, message, err := protocol.ReadRequest(conn)
		if err != nil {
			return
		}
		r := request{message, version, node, conn}
		c.mu.Lock()
		c.received = append(c.received, r)
		c.mu.Unlock()
		switch reply := c.answer(r).(type) {
		case nil:
			return
		case rawReply:
			_, _ = conn.Write(encode(int32(4+len(reply)), id, []byte(reply)))
		default:
			_ = protocol.WriteResponse(conn, version, id, reply)
		}
	}
}

func (c *fakeCluster) answer(r request) protocol.Message {
	if handle := c.handlers[r.ApiKey()]; handle != nil {
		if reply := handle(r); reply != nil {
			return reply
		}
	}
	switch r.ApiKey() { //nolint:exhaustive // any other request closes the connection
	case protocol.ApiVersions:
		reply := new(apiversions.Response)
		for key, version := range maxVersions {
			reply.ApiKeys = append(reply.ApiKeys, apiversions.ApiKeyResponse{ApiKey: int16(key), MaxVersion: version})
		}
		return reply
	case protocol.Metadata:
		return &metadata.Response{Brokers: c.brokers, Topics: []metadata.ResponseTopic{{Name: testTopic, Partitions: []metadata.ResponsePartition{{LeaderID: coordinatorNode}}}}}
	case protocol.FindCoordinator:
		return &findcoordinator.Response{NodeID: coordinatorNode, Host: "127.0.0.1", Port: c.brokers[coordinatorNode].Port}
	case protocol.JoinGroup:
		return &joingroup.Response{GenerationID: 1, ProtocolName: "range", LeaderID: "another", MemberID: testMember}
	case protocol.SyncGroup:
		const version, topics, partitions, partition, userData = int16(0), int32(1), int32(1), int32(0), int32(0)
		return &syncgroup.Response{Assignments: encode(version, topics, testTopic, partitions, partition, userData)}
	case protocol.Heartbeat, protocol.LeaveGroup:
		return errorCodeReply(r, 0)
	case protocol.OffsetFetch:
		return &offsetfetch.Response{Topics: []offsetfetch.ResponseTopic{{Name: testTopic, Partitions: []offsetfetch.ResponsePartition{{}}}}}
	case protocol.OffsetCommit:
		return &offsetcommit.Response{Topics: []offsetcommit.ResponseTopic{{Name: testTopic, Partitions: []offsetcommit.ResponsePartition{{}}}}}
	}
	return nil
}

// errorCodeReply answers a Heartbeat or a LeaveGroup. From version 1 on, a throttle time comes before the error code.
func errorCodeReply(r request, code kafkago.Error) rawReply {
	if r.version == 0 {
		return encode(int16(code))
	}
	return encode(int32(0), int16(code))
}

// fakePartition is the content of the fake topic.
type fakePartition struct {
	// batches are in order, and the partition starts at the first.
	batches []fakeBatch
	aborted []fetch.ResponseTransaction
}

type fakeBatch struct {
	offset                 int64
	attributes             protocol.Attributes
	producerID             int64
	senderTime, brokerTime int64
	key                    string
	values                 []string
	// corrupt changes one bit of the last value after the checksum has been computed.
	corrupt bool
}

func (p fakePartition) handlers() handlers {
	last := p.batches[len(p.batches)-1]
	start, end := p.batches[0].offset, last.offset+int64(len(last.values))
	return handlers{
		protocol.ListOffsets: func(r request) protocol.Message {
			found := listoffsets.ResponsePartition{Offset: end}
			if r.Message.(*listoffsets.Request).Topics[0].Partitions[0].Timestamp == kafkago.FirstOffset {
				found.Offset = start
			}
			return &listoffsets.Response{Topics: []listoffsets.ResponseTopic{{Topic: testTopic, Partitions: []listoffsets.ResponsePartition{found}}}}
		},
		protocol.Fetch: func(r request) protocol.Message {
			var code kafkago.Error
			var batches []byte
			switch offset := r.Message.(*fetch.Request).Topics[0].Partitions[0].FetchOffset; {
			case offset < start:
				code = kafkago.OffsetOutOfRange
			case offset >= end:
				time.Sleep(10 * time.Millisecond) // A broker holds a fetch at the end.
			default:
				for _, b := range p.batches {
					batches = append(batches, b.encode()...)
				}
			}
			const topics, partitions, partition = int32(1), int32(1), int32(0)
			return encode([]byte(fetchReplyHeader(0)), topics, testTopic, partitions, partition, int16(code), end, end, start,
				int32(len(p.aborted)), p.aborted, int32(len(batches)), batches)
		},
	}
}

func fetchReplyHeader(throttleMs int32) rawReply {
	const errorCode, session = int16(0), int32(0)
	return encode(throttleMs, errorCode, session)
}

func (b fakeBatch) encode() []byte {
	var records []byte
	for i, value := range b.values {
		record := binary.AppendVarint([]byte{0, 0}, int64(i)) // attributes, time delta, offset delta
		record = append(binary.AppendVarint(record, int64(len(b.key))), b.key...)
		record = append(binary.AppendVarint(record, int64(len(value))), value...)
		record = append(record, 0) // no headers
		records = append(binary.AppendVarint(records, int64(len(record))), record...)
	}
	if codec := b.attributes.Compression().Codec(); codec != nil {
		var compressed bytes.Buffer
		writer := codec.NewWriter(&compressed)
		_, _ = writer.Write(records)
		_ = writer.Close()
		records = compressed.Bytes()
	}
	const leaderEpoch, magic, producerEpoch, sequence = int32(0), int8(2), int16(0), int32(0)
	count := int32(len(b.values))
	checked := encode(b.attributes, count-1, b.senderTime, b.brokerTime, b.producerID, producerEpoch, sequence, count, records)
	checksum := crc32.Checksum(checked, crc32.MakeTable(crc32.Castagnoli))
	if b.corrupt {
		checked[len(checked)-2] ^= 1
	}
	return encode(b.offset, int32(checksumEnd-lengthEnd+len(checked)), leaderEpoch, magic, checksum, checked)
}

// encode writes fields as Kafka does: big-endian, with a 16-bit length before each string.
func encode(fields ...any) (encoded rawReply) {
	for _, field := range fields {
		if text, is := field.(string); is {
			field = encode(int16(len(text)), []byte(text))
		}
		var err error
		if encoded, err = binary.Append(encoded, binary.BigEndian, field); err != nil {
			panic(err)
		}
	}
	return encoded
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
