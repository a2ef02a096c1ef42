package redisstream

import (
	"context"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// Examine implements broker.Examiner.
func (l *Log) Examine(ctx context.Context) []broker.Finding {
	return append(l.conn.Examine(ctx, broker.Failed), l.conn.ExamineRights(ctx,
		"XADD key * field value", "XREAD STREAMS key 0", "XREADGROUP GROUP group owner STREAMS key 0", "XACK key group 0",
		"XGROUP CREATE key group 0", "XINFO GROUPS key", "XINFO STREAM key", "XPENDING key group",
		"XLEN key", "XRANGE key - +", "XREVRANGE key + -", "XTRIM key MAXLEN 0", "EXISTS key",
		"ZADD key 0 member", "ZRANGE key 0 0", "ZSCORE key member", "ZREM key member", "ZREMRANGEBYSCORE key 0 0",
		"HGET key field", "HSET key field value", "HDEL key field"))
}

// Now reads the server's clock, which sets the time of each record.
func (l *Log) Now(ctx context.Context) (domain.Time, error) {
	now, err := l.conn.Time(ctx).Result()
	return domain.TimeOf(now), l.conn.Failed("read the clock", err)
}
