package redisstream

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// The fields of an entry.
const (
	keyField   = "key"
	valueField = "value"
)

// sequenceBits is how many low bits of an offset hold the sequence number.
// The other bits hold milliseconds, and last until the year 2109.
const sequenceBits = 21

// offsetOf packs an entry's id, which is <milliseconds>-<sequence number>, into an offset.
func offsetOf(id string) int64 {
	first, second, _ := strings.Cut(id, "-")
	millis, _ := strconv.ParseInt(first, 10, 64)
	sequence, _ := strconv.ParseInt(second, 10, 64)
	return millis<<sequenceBits + sequence
}

func idOf(offset int64) string {
	return fmt.Sprintf("%d-%d", offset>>sequenceBits, offset&(1<<sequenceBits-1))
}

// recordOf takes the time and the offset from the id.
func recordOf(shard int, id, key, value string) broker.Record {
	offset := offsetOf(id)
	return broker.Record{
		Key: []byte(key), Value: []byte(value), Time: domain.Time(offset >> sequenceBits),
		Position: broker.Position{Partition: shard, Offset: offset},
	}
}
