package group

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"testing"

	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol"

	"github.com/pintuan-go/pintuan/broker"
)

func encodedBatch(tb testing.TB, codec compress.Compression) []byte {
	var encoded bytes.Buffer
	set := protocol.RecordSet{Version: 2, Attributes: protocol.Attributes(codec), Records: protocol.NewRecordReader(
		protocol.Record{Key: protocol.NewBytes([]byte("sale")), Value: protocol.NewBytes([]byte(`{"orderId":1}`))},
		protocol.Record{Headers: []protocol.Header{{Key: "trace"}}},
	)}
	if _, err := set.WriteTo(&encoded); err != nil {
		tb.Fatal(err)
	}
	return encoded.Bytes()[4:] // after the size of the set
}

// sealed gives data a true length and checksum, without which no mutation would get past the header.
func sealed(data []byte) []byte {
	if data = bytes.Clone(data); len(data) >= checksumEnd {
		binary.BigEndian.PutUint32(data[lengthEnd-4:], uint32(len(data)-lengthEnd))
		binary.BigEndian.PutUint32(data[magicAt+1:], crc32.Checksum(data[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)))
	}
	return data
}

func FuzzDecodeBatch(f *testing.F) {
	for _, codec := range []compress.Compression{compress.None, compress.Gzip, compress.Snappy, compress.Lz4, compress.Zstd} {
		f.Add(encodedBatch(f, codec))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, data := range [][]byte{data, sealed(data)} {
			b, rest, err := cutBatch(data)
			if err != nil {
				continue
			}
			if batchHeaderBytes+len(b.body)+len(rest) != len(data) {
				t.Fatalf("%d bytes were cut into %d and %d", len(data), len(b.body), len(rest))
			}
			var count int32
			err = b.each(func(record broker.Record) error {
				if size := len(record.Key) + len(record.Value); size > maxKeptBytes {
					t.Fatalf("a record keeps %d bytes", size)
				}
				if count++; count > 10_000 {
					return io.EOF
				}
				return nil
			})
			if err == nil && count != max(b.Count, 0) {
				t.Fatalf("%d of %d records came", count, b.Count)
			}
		}
	})
}
