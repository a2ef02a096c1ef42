package redisstream

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker"
)

var _ broker.Tracker = (*Log)(nil)

// noEntry is the last id of a stream that has never had an entry.
const noEntry = "0-0"

// luaInfo defines the Lua function infoOf, which returns a field of XINFO STREAM, or nil if the stream does not exist.
const luaInfo = `
local function infoOf(stream, field)
  local info = redis.call('EXISTS', stream) == 1 and redis.call('XINFO', 'STREAM', stream) or {}
  for i = 1, #info, 2 do
    if info[i] == field then return info[i + 1] end
  end
end
`

// trackScript returns three ids for each stream: the last entry ever added, the first that the group has not
// acknowledged, and the last that it has committed. KEYS are the streams, then the group's committedKey.
var trackScript = redis.NewScript("#!lua flags=no-writes\n" + luaGroups + luaInfo + `
local ids = {}
for i = 1, #KEYS - 1 do
  local stream = KEYS[i]
  local group = groupsOf(stream)[ARGV[1]]
  local last = infoOf(stream, 'last-generated-id') or '` + noEntry + `'
  ids[3 * i - 2] = last
  ids[3 * i - 1] = group and (oldestOf(stream, group) or '') or '` + noEntry + `'
  ids[3 * i] = redis.call('HGET', KEYS[#KEYS], stream) or '` + noEntry + `'
end
return ids`)

// committedKey names a hash from each stream to the last id that a member of the group has committed.
func (l *Log) committedKey(lane broker.Lane, group string) string {
	return l.Topic(lane) + ":committed:" + group
}

// Ends implements broker.Tracker.
func (l *Log) Ends(ctx context.Context, lane broker.Lane) (broker.Offsets, error) {
	ends, _, err := l.track(ctx, lane, "")
	return ends, err
}

// Marks implements broker.Tracker.
func (l *Log) Marks(ctx context.Context, lane broker.Lane, group string) (broker.Marks, error) {
	_, marks, err := l.track(ctx, lane, group)
	return marks, err
}

func (l *Log) track(ctx context.Context, lane broker.Lane, group string) (ends broker.Offsets, marks broker.Marks, err error) {
	streams, err := l.streams(ctx, lane)
	if err != nil {
		return nil, marks, err
	}
	ids, err := trackScript.Run(ctx, l.conn, append(streams, l.committedKey(lane, group)), group).StringSlice()
	if err != nil {
		return nil, marks, l.conn.Failed("find where the streams stand", err)
	}
	ends, marks = broker.Offsets{}, broker.Marks{Resume: broker.Offsets{}, Committed: broker.Offsets{}}
	for shard := range streams {
		last, unacknowledged, committed := ids[3*shard], ids[3*shard+1], ids[3*shard+2]
		if last != noEntry {
			ends[shard] = offsetOf(last) + 1
		}
		if committed != noEntry {
			marks.Committed[shard] = offsetOf(committed) + 1
		}
		resume := ends[shard]
		if unacknowledged != "" {
			resume = offsetOf(unacknowledged)
		}
		if resume > 0 {
			marks.Resume[shard] = resume
		}
	}
	return ends, marks, nil
}
