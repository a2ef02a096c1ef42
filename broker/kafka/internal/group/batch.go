package group

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/segmentio/kafka-go/protocol"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// The layout of a record batch, format version 2.
const (
	lengthEnd        = 12
	magicAt          = 16
	checksumEnd      = 21
	batchHeaderBytes = 61
	logAppendTime    = 1 << 3
)

// maxKeptBytes limits the size of a decoded record. With compression, another producer can store
// a record of any size. A longer one is truncated, so the consumer parks it as undecodable.
const maxKeptBytes = 2 << 20

type batchHeader struct {
	BaseOffset      int64
	_, _            int32 // length, leader epoch
	_               int8  // magic
	Checksum        uint32
	Attributes      protocol.Attributes
	LastOffsetDelta int32
	BaseTimestamp   int64
	MaxTimestamp    int64
	ProducerID      int64
	_               int16 // producer epoch
	_               int32 // base sequence
	Count           int32
}

type batch struct {
	batchHeader
	body []byte
}

// cutBatch splits data into its first batch and the rest. It returns io.EOF if the first batch is incomplete.
func cutBatch(data []byte) (batch, []byte, error) {
	if len(data) <= magicAt {
		return batch{}, nil, io.EOF
	}
	if data[magicAt] != 2 {
		return batch{}, nil, fmt.Errorf("%w: the records are in format %d, from before Kafka 0.11", broker.ErrFatal, data[magicAt])
	}
	size := lengthEnd + int(binary.BigEndian.Uint32(data[lengthEnd-4:]))
	if size > len(data) {
		return batch{}, nil, io.EOF
	}
	var b batch
	_, err := binary.Decode(data[:size], binary.BigEndian, &b.batchHeader)
	if err != nil || crc32.Checksum(data[checksumEnd:size], crc32.MakeTable(crc32.Castagnoli)) != b.Checksum {
		return batch{}, nil, fmt.Errorf("the batch at offset %d fails its checksum", b.BaseOffset)
	}
	b.body = data[batchHeaderBytes:size]
	return b, data[size:], nil
}

// end is the offset after the batch.
func (b *batch) end() int64 { return b.BaseOffset + int64(b.LastOffsetDelta) + 1 }

// each calls yield for every record. It decompresses as a stream, so memory use does not depend on the compression ratio.
func (b *batch) each(yield func(broker.Record) error) error {
	if b.Attributes.Compression() == 0 {
		return b.eachOf(bytes.NewReader(b.body), len(b.body), yield)
	}
	codec := b.Attributes.Compression().Codec()
	if codec == nil {
		return fmt.Errorf("%w: the batch at offset %d has an unknown compression", broker.ErrFatal, b.BaseOffset)
	}
	inflated := codec.NewReader(bytes.NewReader(b.body))
	return errors.Join(b.eachOf(bufio.NewReader(inflated), 4*len(b.body), yield), inflated.Close())
}

type byteStream interface {
	io.Reader
	io.ByteReader
}

func (b *batch) eachOf(stream byteStream, likelyBytes int, yield func(broker.Record) error) error {
	records := recordStream{stream: stream, slabBytes: min(likelyBytes, 32<<10)}
	for range b.Count {
		encoded, err := records.next()
		if err != nil {
			return fmt.Errorf("the batch at offset %d is malformed: %w", b.BaseOffset, err)
		}
		if err := yield(b.decode(encoded)); err != nil {
			return err
		}
	}
	return nil
}

// decode does not validate the record's layout, because the broker did when it accepted the batch.
func (b *batch) decode(encoded fields) broker.Record {
	encoded.take(1) // attributes
	timestamp := b.BaseTimestamp + encoded.varint()
	if b.Attributes&logAppendTime != 0 {
		timestamp = b.MaxTimestamp
	}
	record := broker.Record{Time: domain.Time(timestamp)}
	record.Position.Offset = b.BaseOffset + encoded.varint()
	record.Key = encoded.take(encoded.varint())
	record.Value = encoded.take(encoded.varint())
	record.TraceParent = encoded.header(broker.TraceHeader)
	return record
}

// recordStream reads length-prefixed records. They share larger blocks of memory (slabs), to save an allocation per record.
type recordStream struct {
	stream    byteStream
	slabBytes int
	slab      fields
}

func (s *recordStream) next() (fields, error) {
	size, err := binary.ReadVarint(s.stream)
	if err != nil {
		return nil, err
	}
	kept := min(size, maxKeptBytes)
	if kept > int64(len(s.slab)) {
		s.slab = make(fields, max(kept, int64(s.slabBytes)))
	}
	encoded := s.slab.take(kept)
	if _, err = io.ReadFull(s.stream, encoded); err == nil && size > kept {
		_, err = io.CopyN(io.Discard, s.stream, size-kept)
	}
	return encoded, err
}

// fields is the unread rest of a record.
type fields []byte

func (f *fields) varint() int64 {
	value, size := binary.Varint(*f)
	f.take(int64(size))
	return value
}

// header returns the value of the named header. If there are several, the last one wins, as in the Java client.
func (f *fields) header(name string) (found []byte) {
	for count := f.varint(); count > 0 && len(*f) > 0; count-- {
		left := len(*f)
		key, value := f.take(f.varint()), f.take(f.varint())
		if len(*f) == left {
			break // malformed
		}
		if string(key) == name {
			found = value
		}
	}
	return found
}

// take consumes up to size bytes. It returns nil for a negative size, which is how Kafka encodes null.
func (f *fields) take(size int64) []byte {
	if size < 0 {
		return nil
	}
	size = min(size, int64(len(*f)))
	taken := (*f)[:size:size]
	*f = (*f)[size:]
	return taken
}
