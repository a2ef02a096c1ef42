package redisstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/redisconn"
)

// blockTimeout limits a blocking read. Cancelling a context does not
// interrupt the Redis client, so Fetch can take this long to notice.
const blockTimeout = 200 * time.Millisecond

type shard struct {
	number int
	stream string
	// cursor is the id of the last inherited entry that was delivered, or ">" once they all have been.
	cursor string
}

type reader struct {
	*member
	// shards is rotated by one at each read, so that no shard starves another.
	shards []shard
	// stop cancels work's context. A failed read must call it, because
	// Redis may have marked entries as pending that were never delivered.
	stop   context.CancelCauseFunc
	broken error

	mu sync.Mutex
	// fetched holds the ids that await Commit, by shard.
	fetched map[int][]string
}

func newReader(m *member, numbers []int64, stop context.CancelCauseFunc) *reader {
	r := &reader{member: m, stop: stop, fetched: map[int][]string{}}
	for _, number := range numbers {
		r.shards = append(r.shards, shard{int(number), m.streams[number], "0"})
	}
	return r
}

// readScript reads the member's shards until it reaches the limit. For each stream that it read, it returns
// the next cursor, the stream's last id if there was nothing to read, and four strings for each entry. It
// returns nil if the member has lost a shard, so that the member cannot take the new owner's entries. All
// owners read under the same consumer name, which is how a new owner inherits the pending entries.
var readScript = redis.NewScript(redisconn.LuaDraining + `
for i = 2, #KEYS do
  if redis.call('HGET', KEYS[1], KEYS[i]) ~= ARGV[1] then return false end
end
local left, reply = tonumber(ARGV[3]), {}
local function read(stream, cursor, out)
  local got = redis.call('XREADGROUP', 'GROUP', ARGV[2], 'owner', 'COUNT', left, 'STREAMS', stream, cursor)
  local entries = got and got[1][2] or {}
  for _, entry in ipairs(entries) do
    local fields, flat = {}, entry[2] or {}
    for f = 1, #flat, 2 do fields[flat[f]] = flat[f + 1] end
    local n = #out
    out[n + 1], out[n + 2], out[n + 3], out[n + 4] = entry[1], fields.` + keyField + ` or '', fields.` + valueField + ` or '', entry[2] and '' or 'deleted'
  end
  left = left - #entries
end
for i = 2, #KEYS do
  local out = {ARGV[i + 2], '0'}
  if out[1] ~= '>' then
    read(KEYS[i], out[1], out)
    out[1] = left > 0 and '>' or out[#out - 3]
  end
  if left > 0 then read(KEYS[i], '>', out) end
  if #out == 2 then
    local last = redis.call('XREVRANGE', KEYS[i], '+', '-', 'COUNT', 1)[1]
    if last then out[2] = last[1] end
  end
  reply[i - 1] = out
  if left == 0 then break end
end
return reply`)

// Fetch implements broker.Reader.
func (r *reader) Fetch(ctx context.Context, limit int) ([]broker.Record, error) {
	for r.broken == nil && ctx.Err() == nil {
		// The read is not cancelled with ctx, because its reply would be lost.
		records, ends, err := r.read(context.WithoutCancel(ctx), max(limit, 1))
		if err == nil && len(records) > 0 {
			return records, nil
		}
		if err == nil {
			err = r.await(context.WithoutCancel(ctx), ends)
		}
		if r.broken = r.log.conn.Failed("read", err); r.broken != nil {
			r.stop(r.broken)
		}
	}
	return nil, errors.Join(r.broken, ctx.Err())
}

// read returns the next records. If there are none, ends has the last id of each stream.
func (r *reader) read(ctx context.Context, limit int) (records []broker.Record, ends []string, err error) {
	r.shards = slices.Concat(r.shards[1:], r.shards[:1])
	keys, args := []string{r.owners}, []any{r.id, r.group, limit}
	for _, shard := range r.shards {
		keys, args = append(keys, shard.stream), append(args, shard.cursor)
	}
	replies, err := readScript.Run(ctx, r.log.conn, keys, args...).Slice()
	if errors.Is(err, redis.Nil) {
		err = errShareChanged
	}
	for i := 0; i < len(replies) && err == nil; i++ {
		var reply []string
		if reply, err = redis.NewCmdResult(replies[i], nil).StringSlice(); err == nil {
			r.shards[i].cursor, ends = reply[0], append(ends, reply[1])
			records, err = r.accept(records, r.shards[i], reply[2:])
		}
	}
	return records, ends, err
}

func (r *reader) accept(records []broker.Record, from shard, entries []string) ([]broker.Record, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for entry := range slices.Chunk(entries, 4) {
		id, key, value, deleted := entry[0], entry[1], entry[2], entry[3] != ""
		if deleted {
			return nil, fmt.Errorf("%w: entry %s of %s was deleted before it was handled; to go on without it, %s",
				broker.ErrFatal, id, from.stream, r.howToSkip(from.stream, id))
		}
		records = append(records, recordOf(from.number, id, key, value))
		r.fetched[from.number] = append(r.fetched[from.number], id)
	}
	return records, nil
}

// howToSkip tells the operator how to skip a deleted entry. `pintuan recover` handles only the command lanes.
func (r *reader) howToSkip(stream, id string) string {
	if r.lane == broker.EventLane {
		return fmt.Sprintf("run XACK %s %s %s", stream, r.group, id)
	}
	return "stop the consumers and run `pintuan recover --skip-lost`"
}

// await waits for an entry after ends, without consuming it. It is separate from readScript, because a script cannot block.
func (r *reader) await(ctx context.Context, ends []string) error {
	var streams []string
	for _, shard := range r.shards {
		streams = append(streams, shard.stream)
	}
	err := r.log.conn.XRead(ctx, &redis.XReadArgs{Streams: append(streams, ends...), Count: 1, Block: blockTimeout}).Err()
	if errors.Is(err, redis.Nil) {
		return nil
	}
	return err
}

// Commit implements broker.Reader. If it fails, it cancels work's context, because later commits would leave a gap.
func (r *reader) Commit(ctx context.Context, records []broker.Record) error {
	streams, ids, err := r.take(records)
	if err == nil && len(streams) > 0 {
		err = r.log.acknowledge(context.WithoutCancel(ctx), r.lane, r.group, streams, ids)
	}
	if err = r.log.conn.Failed("commit", err); err != nil {
		r.stop(err)
	}
	return err
}

func (r *reader) take(records []broker.Record) (streams []string, ids [][]string, err error) {
	counts := map[int]int{}
	for _, record := range records {
		counts[record.Position.Partition]++
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for number, count := range counts {
		fetched := r.fetched[number]
		if count > len(fetched) {
			return nil, nil, fmt.Errorf("only %d records of shard %d await a commit, not %d", len(fetched), number, count)
		}
		streams, ids, r.fetched[number] = append(streams, r.streams[number]), append(ids, fetched[:count]), fetched[count:]
	}
	return streams, ids, nil
}
