// Package pack puts many records in one row, since a row costs far more than its bytes.
// A pack is a Zstandard frame of keys and values, each behind its length as a uvarint.
package pack

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/pintuan-go/pintuan/broker"
)

// MaxBytes is where a pack ends, before compression.
const MaxBytes = 1 << 20

// Making these fails only on a wrong option.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(64<<10), zstd.WithEncoderConcurrency(4), zstd.WithZeroFrames(true))
	decompressor, _ = zstd.NewReader(nil)
)

// Packer builds packs. Its zero value is ready.
type Packer struct{ plain []byte }

// Add appends a record.
func (p *Packer) Add(key, value []byte) {
	p.plain = append(binary.AppendUvarint(p.plain, uint64(len(key))), key...)
	p.plain = append(binary.AppendUvarint(p.plain, uint64(len(value))), value...)
}

// Full reports whether the pack has reached MaxBytes.
func (p *Packer) Full() bool { return len(p.plain) >= MaxBytes }

// Take returns the pack, and starts the next.
func (p *Packer) Take() []byte {
	pack := compressor.EncodeAll(p.plain, nil)
	p.plain = p.plain[:0]
	return pack
}

// Unpack returns a pack's records, and how many bytes they have.
func Unpack(pack []byte) (records []broker.Record, bytes int, err error) {
	plain, err := decompressor.DecodeAll(pack, nil)
	bytes = len(plain)
	for err == nil && len(plain) > 0 {
		var record broker.Record
		if record.Key, plain, err = cutSized(plain); err == nil {
			record.Value, plain, err = cutSized(plain)
		}
		records = append(records, record)
	}
	if err == nil && bytes == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, 0, fmt.Errorf("column payload: %w", err)
	}
	return records, bytes, nil
}

func cutSized(plain []byte) (field, rest []byte, err error) {
	size, width := binary.Uvarint(plain)
	if width <= 0 || size > uint64(len(plain)-width) {
		return nil, nil, errors.New("it is cut short")
	}
	plain = plain[width:]
	return plain[:size:size], plain[size:], nil
}
