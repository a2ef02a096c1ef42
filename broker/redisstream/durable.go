package redisstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker/redisconn"
)

// syncTimeout limits the wait for an fsync. With appendfsync everysec, that takes about a second.
const syncTimeout = 5 * time.Second

var errNotSynced = fmt.Errorf("a write was not on disk after %v: appendfsync must be always or everysec, on a disk that keeps up", syncTimeout)

// checkSettings fails if the server could lose entries. It reads INFO, because hosted servers disable CONFIG.
func (l *Log) checkSettings(ctx context.Context) error {
	info, err := l.conn.InfoMap(ctx, "persistence", "memory").Result()
	if err != nil {
		return err
	}
	if info["Persistence"]["aof_enabled"] != "1" {
		err = errors.New("a restart would lose acknowledged commands: set appendonly to yes")
	}
	if policy := info["Memory"]["maxmemory_policy"]; policy != "noeviction" {
		err = errors.Join(err, fmt.Errorf("eviction would lose acknowledged commands: set maxmemory-policy to noeviction, not %q", policy))
	}
	return err
}

// checkSync checks that a write reaches the disk, because INFO does not show appendfsync. The write
// is allowed on a server that is out of memory, so that consumers can still start and free some.
func (l *Log) checkSync(ctx context.Context) error {
	const script = redisconn.LuaDraining + "redis.call('SET', KEYS[1], '') return redis.call('DEL', KEYS[1])"
	return l.execDurably(ctx, func(pipe redis.Pipeliner) { pipe.Eval(ctx, script, []string{l.conn.Key("probe")}) })
}

// execDurably runs commands, and returns nil once they are on disk. They share a
// pipeline with WAITAOF, which waits only for the writes of its own connection.
func (l *Log) execDurably(ctx context.Context, queue func(redis.Pipeliner)) error {
	pipe := l.conn.Pipeline()
	queue(pipe)
	wait := pipe.Do(ctx, "WAITAOF", 1, 0, syncTimeout.Milliseconds())
	if _, err := pipe.Exec(ctx); redis.HasErrorPrefix(err, "unknown command") {
		return fmt.Errorf("the log needs Redis 7.2 or newer, with WAITAOF and EVAL: %w", err)
	} else if err != nil {
		return err
	}
	synced, err := wait.Int64Slice()
	if err == nil && (len(synced) == 0 || synced[0] < 1) {
		return errNotSynced
	}
	return err
}
