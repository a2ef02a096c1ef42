package group

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
	"github.com/pintuan-go/pintuan/domain"
)

const (
	// fetchBytes is a soft limit: a broker always sends the first batch whole.
	fetchBytes = 512 << 10
	// fetchWait is how long a broker holds a fetch when it has no records. A new record ends the wait at once.
	fetchWait = 2 * time.Second
	// maxReplyBytes is a broker's default limit on the size of a request, and so of a batch.
	maxReplyBytes = 100 << 20
)

func (c *client) Fetch(ctx context.Context, partition wire.Partition, offset int64) (Records, error) {
	if err := c.readThrottle.Wait(ctx); err != nil {
		return nil, err
	}
	reply, err := c.fetch(ctx, partition, offset, fetchBytes)
	if err != nil {
		return nil, err
	}
	return func(visit func(broker.Record) error) (int64, error) {
		return reply.eachCommitted(offset, func(record broker.Record) error {
			record.Position.Partition = partition.ID
			return visit(record)
		})
	}, nil
}

func (c *client) BatchTime(ctx context.Context, partition wire.Partition, offset int64) (domain.Time, bool, error) {
	// A limit of one byte gets exactly one batch, since a broker sends the first one whole.
	reply, err := c.fetch(ctx, partition, offset, 1)
	if err != nil {
		return 0, false, err
	}
	first, _, err := cutBatch(reply.batches)
	if errors.Is(err, io.EOF) {
		return 0, false, nil
	}
	return domain.Time(first.MaxTimestamp), err == nil, err
}

// fetchReply holds undecoded batches. The last one may be incomplete.
type fetchReply struct {
	batches []byte
	// aborted lists the aborted transactions that overlap the batches, sorted by FirstOffset.
	aborted []fetch.ResponseTransaction
}

// eachCommitted visits the committed records from an offset on. The offset that it returns is
// also past transaction markers and aborted batches, so that they are not fetched again.
func (reply fetchReply) eachCommitted(from int64, visit func(broker.Record) error) (next int64, err error) {
	visitIfWanted := func(record broker.Record) error {
		// A reply starts at the beginning of a batch, which may be before the offset asked for.
		if record.Position.Offset < from {
			return nil
		}
		return visit(record)
	}
	// inAborted has the producers whose current transaction was aborted. A producer's next marker ends it.
	inAborted := map[int64]bool{}
	for next = from; ; {
		current, rest, err := cutBatch(reply.batches)
		if errors.Is(err, io.EOF) {
			return next, nil
		}
		if err != nil {
			return next, err
		}
		for len(reply.aborted) > 0 && reply.aborted[0].FirstOffset < current.end() {
			inAborted[reply.aborted[0].ProducerID] = true
			reply.aborted = reply.aborted[1:]
		}
		if current.Attributes.Control() {
			delete(inAborted, current.ProducerID)
		} else if !current.Attributes.Transactional() || !inAborted[current.ProducerID] {
			if err := current.each(visitIfWanted); err != nil {
				return next, err
			}
		}
		next, reply.batches = max(next, current.end()), rest
	}
}

func (c *client) fetch(ctx context.Context, p wire.Partition, offset int64, maxBytes int32) (fetchReply, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchWait+wire.RequestTimeout)
	defer cancel()
	call := &fetchCall{clientID: c.ClientID, request: fetch.Request{
		ReplicaID: -1, SessionEpoch: -1, IsolationLevel: int8(kafkago.ReadCommitted),
		MaxWaitTime: int32(fetchWait / time.Millisecond), MinBytes: 1, MaxBytes: maxBytes,
		Topics: []fetch.RequestTopic{{Topic: p.Topic, Partitions: []fetch.RequestPartition{{
			Partition:   int32(p.ID),
			FetchOffset: offset, PartitionMaxBytes: maxBytes, CurrentLeaderEpoch: -1, LogStartOffset: -1,
		}}}},
	}}
	if _, err := c.Kafka.Transport.RoundTrip(ctx, c.Kafka.Addr, call); errors.Is(err, wire.ErrMuted) {
		c.readThrottle.Pause(ctx, call.throttleMs)
	} else if err != nil {
		return fetchReply{}, err
	}
	if call.errorCode != 0 {
		return fetchReply{}, call.errorCode
	}
	return call.reply, nil
}

// fetchCall is a Fetch request that reads its own reply (as a protocol.RawExchanger), so that the batches stay undecoded.
type fetchCall struct {
	clientID   string
	request    fetch.Request
	reply      fetchReply
	errorCode  kafkago.Error
	throttleMs int32
}

func (*fetchCall) ApiKey() protocol.ApiKey { return protocol.Fetch } //nolint:revive // kafka-go's name

func (*fetchCall) Required(map[protocol.ApiKey]int16) bool { return true }

func (c *fetchCall) Broker(cluster protocol.Cluster) (protocol.Broker, error) {
	return c.request.Broker(cluster)
}

func (c *fetchCall) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	if err := protocol.WriteRequest(conn, wire.FetchVersion, 0, c.clientID, &c.request); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxReplyBytes {
		return nil, fmt.Errorf("a fetch's reply of %d bytes is over the limit of %d", size, maxReplyBytes)
	}
	reply := make([]byte, size)
	if _, err := io.ReadFull(conn, reply); err != nil {
		return nil, err
	}
	err := c.decode(bytes.NewBuffer(reply))
	if err == nil && c.throttleMs > 0 {
		err = wire.ErrMuted
	}
	return c, err
}

type replyHeader struct {
	_          int32 // correlation id
	ThrottleMs int32
	ErrorCode  int16
	_          int32 // session id
	Topics     int32
}

type partitionHeader struct {
	Partitions int32
	_          int32 // partition id
	ErrorCode  int16
	_, _, _    int64 // high watermark, last stable offset, log start offset
	Aborted    int32
}

var errMalformed = errors.New("the reply to a fetch is malformed")

// decode reads a reply about one partition.
func (c *fetchCall) decode(reply *bytes.Buffer) error {
	var head replyHeader
	if err := binary.Read(reply, binary.BigEndian, &head); err != nil {
		return err
	}
	c.throttleMs = head.ThrottleMs
	// A throttled fetch is answered with no topic.
	if c.errorCode = kafkago.Error(head.ErrorCode); c.errorCode != 0 || head.Topics == 0 {
		return nil
	}
	reply.Next(2 + len(c.request.Topics[0].Topic))
	var part partitionHeader
	if binary.Read(reply, binary.BigEndian, &part) != nil || part.Partitions != 1 || int(part.Aborted) > reply.Len() {
		return errMalformed
	}
	c.errorCode = kafkago.Error(part.ErrorCode)
	aborted := make([]fetch.ResponseTransaction, max(part.Aborted, 0))
	if err := binary.Read(reply, binary.BigEndian, aborted); err != nil {
		return err
	}
	slices.SortFunc(aborted, func(a, b fetch.ResponseTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	reply.Next(4) // the size of the batches, which fill the rest
	c.reply = fetchReply{batches: reply.Bytes(), aborted: aborted}
	return nil
}
