//go:build e2e

package kafka

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"github.com/pintuan-go/pintuan/broker"
)

// transactor is a transactional producer, which kafka-go lacks.
type transactor struct {
	log      *Log
	id       string
	session  *kafkago.ProducerSession
	sequence int
}

func (p *transactor) retry(t *testing.T, try func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	// Kafka refuses for a moment while a coordinator loads or the last transaction ends.
	must(t, p.log.retry(ctx, "transact", func() error {
		if err := try(ctx); err != nil {
			t.Log(err)
			return io.ErrNoProgress
		}
		return nil
	}))
}

func newTransactor(t *testing.T, log *Log, name string) *transactor {
	t.Helper()
	p := &transactor{log: log, id: log.config.Namespace + name}
	p.retry(t, func(ctx context.Context) error {
		reply, err := log.client.InitProducerID(ctx, &kafkago.InitProducerIDRequest{TransactionalID: p.id, TransactionTimeoutMs: 60_000})
		if err != nil {
			return err
		}
		p.session = reply.Producer
		return reply.Error
	})
	return p
}

func (p *transactor) send(t *testing.T, value string) {
	t.Helper()
	topic := p.log.Topic(broker.OrderLane)
	p.retry(t, func(ctx context.Context) error {
		reply, err := p.log.client.AddPartitionsToTxn(ctx, &kafkago.AddPartitionsToTxnRequest{
			TransactionalID: p.id, ProducerID: p.session.ProducerID, ProducerEpoch: p.session.ProducerEpoch,
			Topics: map[string][]kafkago.AddPartitionToTxn{topic: {{}}},
		})
		if err != nil {
			return err
		}
		return reply.Topics[topic][0].Error
	})
	p.retry(t, func(ctx context.Context) error {
		reply, err := p.log.client.RawProduce(ctx, &kafkago.RawProduceRequest{
			Topic: topic, RequiredAcks: kafkago.RequireAll, TransactionalID: p.id,
			RawRecords: protocol.RawRecordSet{Reader: bytes.NewReader(p.encode(t, value))},
		})
		if err != nil {
			return err
		}
		return reply.Error
	})
	p.sequence++
}

// encode writes the producer's id, epoch and sequence into a batch's header.
func (p *transactor) encode(t *testing.T, value string) []byte {
	t.Helper()
	var encoded bytes.Buffer
	set := protocol.RecordSet{
		Version: 2, Attributes: protocol.Transactional, Records: kafkago.NewRecordReader(kafkago.Record{Value: kafkago.NewBytes([]byte(value))}),
	}
	_, err := set.WriteTo(&encoded)
	must(t, err)
	header := encoded.Bytes()[4:]
	binary.BigEndian.PutUint64(header[43:], uint64(p.session.ProducerID))
	binary.BigEndian.PutUint16(header[51:], uint16(p.session.ProducerEpoch))
	binary.BigEndian.PutUint32(header[53:], uint32(p.sequence))
	binary.BigEndian.PutUint32(header[17:], crc32.Checksum(header[21:], crc32.MakeTable(crc32.Castagnoli)))
	return encoded.Bytes()
}

func (p *transactor) end(t *testing.T, commit bool) {
	t.Helper()
	p.retry(t, func(ctx context.Context) error {
		reply, err := p.log.client.EndTxn(ctx, &kafkago.EndTxnRequest{
			TransactionalID: p.id, ProducerID: p.session.ProducerID, ProducerEpoch: p.session.ProducerEpoch, Committed: commit,
		})
		if err != nil {
			return err
		}
		return reply.Error
	})
}

func TestOnlyCommittedTransactionsAreDelivered(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	a, b := newTransactor(t, log, "a"), newTransactor(t, log, "b")
	a.send(t, "aborted")
	b.send(t, "first")
	produceForeign(t, log, 0, time.Now(), []byte("second"))
	a.send(t, "aborted")
	b.end(t, true)
	a.end(t, false)
	a.send(t, "third")
	a.end(t, true)
	b.send(t, "aborted")
	b.end(t, false)
	produceForeign(t, log, 0, time.Now(), []byte("fourth"))

	// One at a time, so that reading also resumes inside a transaction.
	var got []string
	for range 4 {
		must(t, read(t, log, 1, func(record broker.Record) { got = append(got, string(record.Value)) }))
	}
	if want := []string{"first", "second", "third", "fourth"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMarkerAtTheTailIsPassedAndNotFetchedAgain(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	p := newTransactor(t, log, "a")
	p.send(t, "aborted")
	p.end(t, false)

	spy := spyOn(log)
	consumeUntil(t, log, func(ctx context.Context, reader broker.Reader) bool {
		for resume := int64(0); resume != 2 && ctx.Err() == nil; <-time.After(50 * time.Millisecond) {
			resume, _ = marksOf(t, log)
		}
		// The broker holds a fetch at the tail for 2 s. One that repeated the marker would return at once.
		before := spy.fetches.Load()
		second, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if records, _ := reader.Fetch(second, 1); len(records) > 0 {
			t.Errorf("got %v", records)
		}
		if fetches := spy.fetches.Load() - before; fetches > 1 {
			t.Errorf("%d fetches were sent in a second", fetches)
		}
		return true
	})
}

// deleteBefore sends DeleteRecords version 0, which kafka-go lacks, for partition 0 of the order lane.
func deleteBefore(t *testing.T, log *Log, offset int64) {
	t.Helper()
	topic := log.Topic(broker.OrderLane)
	var body bytes.Buffer
	for _, field := range []any{
		int16(protocol.DeleteRecords), int16(0), int32(1), int16(-1),
		int32(1), int16(len(topic)), []byte(topic), int32(1), int32(0), offset, int32(10_000),
	} {
		must(t, binary.Write(&body, binary.BigEndian, field))
	}
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", log.cluster.brokers[0])
	must(t, err)
	defer conn.Close()
	var replySize int32
	must(t, binary.Write(conn, binary.BigEndian, int32(body.Len())), binary.Write(conn, binary.BigEndian, body.Bytes()))
	must(t, binary.Read(conn, binary.BigEndian, &replySize))
}
