package redisstream

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/redisconn"
	"github.com/pintuan-go/pintuan/domain"
)

// luaGroups defines two Lua functions. groupsOf returns a stream's groups by name. oldestOf returns the id
// of the first entry that a group has not acknowledged, or of the stream's first entry if the group is nil.
const luaGroups = `
local function groupsOf(stream)
  local groups = {}
  if redis.call('EXISTS', stream) == 0 then return groups end
  for _, fields in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
    local group = {}
    for i = 1, #fields, 2 do group[fields[i]] = fields[i + 1] end
    groups[group.name] = group
  end
  return groups
end
local function oldestOf(stream, group)
  if group and group.pending > 0 then return redis.call('XPENDING', stream, group.name)[2] end
  local entry = redis.call('XRANGE', stream, group and '(' .. group['last-delivered-id'] or '-', '+', 'COUNT', 1)[1]
  return entry and entry[1]
end
local function split(id)
  local ms, sequence = string.match(id, '(%d+)-(%d+)')
  return tonumber(ms), tonumber(sequence)
end
`

// acknowledgeScript acknowledges entries and trims the streams. KEYS are the streams, then the
// group's committedKey. ARGV are the group, the group that must exist before anything is deleted (or
// ""), the retention in milliseconds (or 0), and then a space-separated list of ids for each stream.
var acknowledgeScript = redis.NewScript(redisconn.LuaDraining + redisconn.LuaNow + luaGroups + `
local function earlier(a, b)
  if not a or not b then return a or b end
  local ams, aseq = split(a)
  local bms, bseq = split(b)
  return (ams < bms or ams == bms and aseq < bseq) and a or b
end
for i = 1, #KEYS - 1 do
  local stream, last = KEYS[i], nil
  for id in string.gmatch(ARGV[3 + i], '%S+') do
    if redis.call('XACK', stream, ARGV[1], id) == 1 then last = id end
  end
  if last then redis.call('HSET', KEYS[#KEYS], stream, last) end
  local groups = groupsOf(stream)
  if ARGV[2] == '' or groups[ARGV[2]] then
    local keep = ARGV[3] ~= '0' and string.format('%d-0', math.max(0, now - ARGV[3]))
    for _, group in pairs(groups) do keep = earlier(keep, oldestOf(stream, group)) end
    if keep then redis.call('XTRIM', stream, 'MINID', keep) else redis.call('XTRIM', stream, 'MAXLEN', 0) end
  end
end
return 0`)

// acknowledge marks each stream's ids as done, and deletes what no one needs any more.
func (l *Log) acknowledge(ctx context.Context, lane broker.Lane, group string, streams []string, ids [][]string) error {
	args := []any{group, l.config.Group, 0}
	if lane == broker.EventLane {
		args = []any{group, "", max(1, l.config.EventRetention.Milliseconds())}
	}
	for _, some := range ids {
		args = append(args, strings.Join(some, " "))
	}
	return acknowledgeScript.Run(ctx, l.conn, append(streams, l.committedKey(lane, group)), args...).Err()
}

// backlogScript returns the count and the age of the entries that a group has not acknowledged, and the count of all
// entries ever added. After an XDEL, Redis cannot compute a group's lag, so the stream's length is used instead.
var backlogScript = redis.NewScript("#!lua flags=no-writes\n" + redisconn.LuaNow + luaGroups + luaInfo + `
local count, age, added = 0, 0, 0
for _, stream in ipairs(KEYS) do
  added = added + (infoOf(stream, 'entries-added') or 0)
  local group = groupsOf(stream)[ARGV[1]]
  local oldest = oldestOf(stream, group)
  if oldest then
    count = count + (group and group.lag and group.lag + group.pending or redis.call('XLEN', stream))
    age = math.max(age, now - split(oldest))
  end
end
return {count, age, added}`)

// Backlog implements broker.Gauge.
func (l *Log) Backlog(ctx context.Context, lane broker.Lane, group string) (broker.Backlog, error) {
	streams, err := l.streams(ctx, lane)
	if err != nil {
		return broker.Backlog{}, err
	}
	reply, err := backlogScript.Run(ctx, l.conn, streams, group).Int64Slice()
	if err != nil {
		return broker.Backlog{}, l.conn.Failed("measure the backlog", err)
	}
	return broker.Backlog{Records: reply[0], Age: domain.Duration(reply[1]), Appended: reply[2]}, nil
}

// CommandsKeptSince returns the time of the oldest remaining command, on the same clock as now.
func (l *Log) CommandsKeptSince(ctx context.Context, now domain.Time) (domain.Time, error) {
	var age domain.Duration
	for _, lane := range []broker.Lane{broker.OrderLane, broker.ControlLane} {
		// For a group that does not exist, the backlog is every remaining entry.
		left, err := l.Backlog(ctx, lane, "")
		if err != nil {
			return 0, err
		}
		age = max(age, left.Age)
	}
	return now.Add(-age), nil
}
