// Package redisstream is a broker.Log on Redis Streams. It needs Redis 7.2 or newer.
//
// A lane is a fixed number of streams (shards) named <namespace>:<lane>:<shard>, and a
// record's key picks one. Within a group, each shard has one owner, which holds a lease on it.
// A new owner inherits the shard's pending entries, and delivers them before any new ones.
//
// An entry is deleted only after every group of its stream has acknowledged it. In addition, a command is
// kept until Config.Group exists, and an event until Config.EventRetention has passed. A new group starts at
// the oldest remaining entry. An abandoned group prevents deletion until it is removed with XGROUP DESTROY.
package redisstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/redisconn"
)

// maxShards limits how long a script that visits all of a lane's shards blocks the server.
const maxShards = 256

var lanes = []broker.Lane{broker.OrderLane, broker.ControlLane, broker.EventLane}

var errNotMigrated = errors.New("the log does not exist yet: run `pintuan migrate`")

// Config configures Open.
type Config struct {
	redisconn.Config
	// Shards is the number of streams in each lane, and so the most members
	// that can share it. Only the first Migrate uses it. The default is 8.
	Shards int
	// Group is the group that decides commands. The default is broker.ConsumerGroup.
	Group string
	// EventRetention is how long events are kept for groups that do not exist yet. The default is 24 hours.
	EventRetention time.Duration
	// Lease is how long the shards of a dead member wait for a new owner. The default is 5 s.
	Lease time.Duration
}

// Log is safe for concurrent use.
type Log struct {
	conn      *redisconn.Conn
	config    Config
	gatherers map[broker.Lane]*broker.Gatherer
	// shards caches the shard count that is stored on the server. It is 0 until that has been read.
	shards atomic.Int64
	// eventsTrimmed is when events were last trimmed. Only the event lane's writer goroutine uses it.
	eventsTrimmed time.Time
}

var _ broker.Log = (*Log)(nil)

// Open connects, and refuses a server that could lose an acknowledged entry. It creates nothing: see Migrate.
func Open(ctx context.Context, config Config) (*Log, error) {
	config.Shards = cmp.Or(config.Shards, 8)
	config.Group = cmp.Or(config.Group, broker.ConsumerGroup)
	config.EventRetention = cmp.Or(config.EventRetention, 24*time.Hour)
	config.Lease = cmp.Or(config.Lease, 5*time.Second)
	if config.Shards < 1 || config.Shards > maxShards {
		return nil, fmt.Errorf("partitions on Redis must be from 1 to %d, not %d", maxShards, config.Shards)
	}
	conn, err := redisconn.Open(ctx, config.Config)
	if err != nil {
		return nil, err
	}
	l := &Log{conn: conn, config: config, gatherers: map[broker.Lane]*broker.Gatherer{}}
	if err = l.checkSettings(ctx); err == nil {
		err = l.checkSync(ctx)
	}
	if err != nil {
		return nil, errors.Join(conn.Failed("open the log", err), conn.Close())
	}
	for _, lane := range lanes {
		l.gatherers[lane] = broker.NewGatherer(maxWriteBytes, func(ctx context.Context, records []broker.Record) error {
			return conn.Failed("append", l.write(ctx, lane, records))
		})
	}
	return l, nil
}

// Migrate stores the shard count, unless one is stored already. It is safe to repeat, and to run twice at once.
func (l *Log) Migrate(ctx context.Context) error {
	return l.conn.Failed("create the log", l.execDurably(ctx, func(pipe redis.Pipeliner) {
		pipe.SetNX(ctx, l.conn.Key("shards"), l.config.Shards, 0)
	}))
}

// Check returns nil if Migrate has run, and the server's settings still keep entries.
func (l *Log) Check(ctx context.Context) error {
	_, err := l.Partitions(ctx, broker.ControlLane)
	if err != nil {
		return err
	}
	return l.conn.Failed("check the log", l.checkSettings(ctx))
}

// Close fails the appends under way and all later calls.
func (l *Log) Close() error {
	for _, gatherer := range l.gatherers {
		gatherer.Close()
	}
	return l.conn.Close()
}

// Topic is the prefix of a lane's keys.
func (l *Log) Topic(lane broker.Lane) string { return l.conn.Key(string(lane)) }

// Partitions asks the server for the shard count, which is the same for every lane.
func (l *Log) Partitions(ctx context.Context, _ broker.Lane) (int, error) {
	count, err := l.conn.Get(ctx, l.conn.Key("shards")).Int()
	switch {
	case errors.Is(err, redis.Nil):
		err = errNotMigrated
	case err == nil && (count < 1 || count > maxShards):
		err = fmt.Errorf("%s must be from 1 to %d, not %d", l.conn.Key("shards"), maxShards, count)
	case err == nil:
		l.shards.Store(int64(count))
	}
	return count, l.conn.Failed("read the shard count", err)
}

// streams lists a lane's keys by shard.
func (l *Log) streams(ctx context.Context, lane broker.Lane) ([]string, error) {
	if l.shards.Load() == 0 {
		if _, err := l.Partitions(ctx, lane); err != nil {
			return nil, err
		}
	}
	streams := make([]string, l.shards.Load())
	for shard := range streams {
		streams[shard] = l.Topic(lane) + ":" + strconv.Itoa(shard)
	}
	return streams, nil
}
