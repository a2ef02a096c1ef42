package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/produce"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

const (
	// produceTimeout is longer than the 9 s that a cluster takes, by default, to replace a dead leader.
	produceTimeout = 15 * time.Second
	// compressFromBytes is the smallest write that is compressed. Below it,
	// the codec's fixed cost, here and in the broker, is not worth paying.
	compressFromBytes = 16 << 10
)

// partition is one partition of a lane's topic.
type partition struct {
	wire.Partition
	log  *Log
	lane broker.Lane
}

func (l *Log) partition(lane broker.Lane, id int) partition {
	return partition{Partition: wire.Partition{Topic: l.Topic(lane), ID: id}, log: l, lane: lane}
}

// produce writes one batch. A retry may write it twice.
func (p partition) produce(ctx context.Context, records []broker.Record) error {
	// The timeout stops the retries, but cancels no attempt, because the outcome of a cancelled attempt is unknown.
	retryCtx, cancel := context.WithTimeout(ctx, produceTimeout)
	defer cancel()
	now, maybeWritten := time.Now(), false
	err := p.log.retry(retryCtx, "append to "+p.Topic, func() error {
		err := p.produceOnce(ctx, records, now)
		maybeWritten = maybeWritten || !wroteNothing(err)
		return err
	})
	if isTooLarge(err) {
		err = fmt.Errorf("%w: raise the topic's max.message.bytes: %w", broker.ErrTooLarge, err)
	}
	if err == nil || maybeWritten {
		return err
	}
	return broker.NotQueued(err)
}

// isTooLarge reports whether a batch was over its topic's max.message.bytes or segment.bytes.
func isTooLarge(err error) bool {
	return errors.Is(err, kafkago.MessageSizeTooLarge) || errors.Is(err, kafkago.RecordListTooLarge)
}

func (p partition) produceOnce(ctx context.Context, records []broker.Record, now time.Time) error {
	reply, err := p.log.client.Produce(ctx, &kafkago.ProduceRequest{
		Topic: p.Topic, Partition: p.ID, RequiredAcks: kafkago.RequireAll,
		Compression: compressionFor(records), Records: &recordSource{rest: records, now: now, events: p.lane == broker.EventLane},
	})
	if err != nil {
		return err
	}
	if reply.Error == nil && reply.LogAppendTime.UnixMilli() > 0 {
		p.log.skew.Store(time.Until(reply.LogAppendTime).Milliseconds())
	}
	return reply.Error
}

func compressionFor(records []broker.Record) kafkago.Compression {
	size := 0
	for _, record := range records {
		if size += len(record.Value); size >= compressFromBytes {
			return kafkago.Snappy
		}
	}
	return 0
}

// wroteNothing reports whether err is one that occurs before a broker appends. "Not the leader" and "unknown
// partition" do not count, because a broker can also return them after appending, while it waits for replicas.
func wroteNothing(err error) bool {
	if _, unroutable := errors.AsType[*produce.Error](err); unroutable {
		return true
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op == "dial"
	}
	code, _ := errors.AsType[kafkago.Error](err)
	return code == kafkago.NotEnoughReplicas || isTooLarge(err) ||
		code == kafkago.InvalidRecord || code == kafkago.InvalidTimestamp || code == kafkago.TopicAuthorizationFailed
}

// cloudEventHeader is how the Kafka binding of CloudEvents marks a value that is a whole event in JSON.
var cloudEventHeader = kafkago.Header{Key: "content-type", Value: []byte("application/cloudevents+json")}

// recordSource is a kafkago.RecordReader that reuses one Record, so that it does not allocate for each.
type recordSource struct {
	rest       []broker.Record
	now        time.Time
	events     bool
	current    kafkago.Record
	key, value field
	headers    [2]kafkago.Header
}

type field struct{ bytes.Reader }

func (*field) Close() error { return nil }

func (s *recordSource) ReadRecord() (*kafkago.Record, error) {
	if len(s.rest) == 0 {
		return nil, io.EOF
	}
	s.key.Reset(s.rest[0].Key)
	s.value.Reset(s.rest[0].Value)
	s.current = kafkago.Record{Time: s.now, Key: &s.key, Value: &s.value, Headers: s.headers[:0]}
	if s.events {
		s.current.Headers = append(s.current.Headers, cloudEventHeader)
	}
	if traceParent := s.rest[0].TraceParent; len(traceParent) > 0 {
		s.current.Headers = append(s.current.Headers, kafkago.Header{Key: broker.TraceHeader, Value: traceParent})
	}
	s.rest = s.rest[1:]
	return &s.current, nil
}
