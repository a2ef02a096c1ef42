package redisstream

import (
	"context"
	"iter"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/redisconn"
	"github.com/pintuan-go/pintuan/domain"
)

const scanEntries = 1000

var _ broker.Archive = (*Log)(nil)

// startsScript returns, for each stream, the id of its oldest entry: "0-0" if none has ever been deleted, and "" if all have.
var startsScript = redis.NewScript("#!lua flags=no-writes\n" + luaGroups + luaInfo + `
local ids = {}
for i, stream in ipairs(KEYS) do
  ids[i] = infoOf(stream, 'entries-added') == infoOf(stream, 'length') and '` + noEntry + `' or oldestOf(stream) or ''
end
return ids`)

// Starts implements broker.Archive. A command is deleted as soon as it is committed, so none can be read again.
func (l *Log) Starts(ctx context.Context, lane broker.Lane) (broker.Offsets, error) {
	starts, err := l.Ends(ctx, lane)
	if err != nil {
		return nil, err
	}
	streams, err := l.streams(ctx, lane)
	if err != nil {
		return nil, err
	}
	ids, err := startsScript.Run(ctx, l.conn, streams).StringSlice()
	for shard, id := range ids {
		if id != "" {
			starts[shard] = offsetOf(id)
		}
	}
	return starts, l.conn.Failed("find where the streams start", err)
}

// Seek implements broker.Archive.
func (l *Log) Seek(ctx context.Context, lane broker.Lane, since domain.Time) (broker.Offsets, error) {
	offsets, err := l.Ends(ctx, lane)
	for shard, end := range offsets {
		offsets[shard] = min(end, int64(max(0, since))<<sequenceBits)
	}
	return offsets, err
}

// Scan implements broker.Archive.
func (l *Log) Scan(ctx context.Context, lane broker.Lane, shard int, from, to int64) iter.Seq2[[]broker.Record, error] {
	return func(yield func([]broker.Record, error) bool) {
		for next := from; next < to; {
			records, err := l.readRange(ctx, lane, shard, next, to)
			if len(records) == 0 && err == nil || !yield(records, err) || err != nil {
				return
			}
			next = records[len(records)-1].Position.Offset + 1
		}
	}
}

func (l *Log) readRange(ctx context.Context, lane broker.Lane, shard int, from, to int64) (records []broker.Record, err error) {
	streams, err := l.streams(ctx, lane)
	if err != nil {
		return nil, err
	}
	entries, err := l.conn.XRangeN(ctx, streams[shard], idOf(from), idOf(to-1), scanEntries).Result()
	for _, entry := range entries {
		key, _ := entry.Values[keyField].(string)
		value, _ := entry.Values[valueField].(string)
		records = append(records, recordOf(shard, entry.ID, key, value))
	}
	return records, l.conn.Failed("read", err)
}

var membersScript = redis.NewScript("#!lua flags=no-writes\n" + redisconn.LuaNow + `return redis.call('ZCOUNT', KEYS[1], now, '+inf')`)

// Members implements broker.Archive.
func (l *Log) Members(ctx context.Context, lane broker.Lane, group string) (int, error) {
	count, err := membersScript.Run(ctx, l.conn, []string{l.membersKey(lane, group)}).Int()
	return count, l.conn.Failed("count the members", err)
}

// skipScript acknowledges the pending entries that have been deleted, and clears the commits of any stream that
// has been deleted. It returns the shards that it changed. KEYS are the streams, then the group's committedKey.
var skipScript = redis.NewScript(redisconn.LuaDraining + luaGroups + `
local moved = {}
for i = 1, #KEYS - 1 do
  local stream, changes = KEYS[i], 0
  local group = groupsOf(stream)[ARGV[1]]
  if not group or group['last-delivered-id'] == '` + noEntry + `' then
    changes = redis.call('HDEL', KEYS[#KEYS], stream)
  elseif group.pending > 0 then
    for _, entry in ipairs(redis.call('XPENDING', stream, group.name, '-', '+', group.pending)) do
      if #redis.call('XRANGE', stream, entry[1], entry[1]) == 0 then changes = changes + redis.call('XACK', stream, group.name, entry[1]) end
    end
  end
  if changes > 0 then moved[#moved + 1] = i - 1 end
end
return moved`)

// SkipLost implements broker.Archive.
func (l *Log) SkipLost(ctx context.Context, lane broker.Lane, group string) (moved []int, err error) {
	streams, err := l.streams(ctx, lane)
	if err != nil {
		return nil, err
	}
	shards, err := skipScript.Run(ctx, l.conn, append(streams, l.committedKey(lane, group)), group).Int64Slice()
	for _, shard := range shards {
		moved = append(moved, int(shard))
	}
	return moved, l.conn.Failed("skip the deleted entries", err)
}
