package redisstream

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker"
)

const (
	maxWriteBytes = 1 << 20
	// trimInterval is how often appends trim old events. Commits trim too, but there are none if no group reads the events.
	trimInterval = time.Second
)

// Append implements broker.Appender. All shards of a lane share one write, and so one fsync.
func (l *Log) Append(ctx context.Context, lane broker.Lane, records []broker.Record) error {
	gatherer, known := l.gatherers[lane]
	if !known {
		return broker.NotQueued(fmt.Errorf("there is no lane %q", lane))
	}
	if err := broker.CheckSizes(records); err != nil {
		return err
	}
	return gatherer.Append(ctx, records)
}

func (l *Log) write(ctx context.Context, lane broker.Lane, records []broker.Record) error {
	streams, err := l.streams(ctx, lane)
	if err == nil && lane == broker.EventLane && time.Since(l.eventsTrimmed) > trimInterval {
		l.eventsTrimmed, err = time.Now(), l.acknowledge(ctx, lane, "", streams, make([][]string, len(streams)))
	}
	if err != nil {
		return broker.NotQueued(err)
	}
	err = l.execDurably(ctx, func(pipe redis.Pipeliner) {
		for _, record := range records {
			stream := streams[crc32.ChecksumIEEE(record.Key)%uint32(len(streams))]
			pipe.Do(ctx, "XADD", stream, "*", keyField, record.Key, valueField, record.Value)
		}
	})
	if failure, is := errors.AsType[*net.OpError](err); is && failure.Op == "dial" {
		return broker.NotQueued(err)
	}
	return err
}
