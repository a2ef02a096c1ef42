package redisstream

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/redisconn"
)

// renewalsPerLease is how many times a lease is renewed within its duration.
// Each renewal also checks whether the member's shards have changed.
const renewalsPerLease = 15

var errShareChanged = errors.New("the member's share has changed")

// member is one member of a group, for the length of one call to Consume.
type member struct {
	log     *Log
	lane    broker.Lane
	group   string
	id      string
	streams []string
	// members is the key of a sorted set of member ids, scored by when their
	// leases expire. owners is the key of a hash from stream to member id.
	members, owners string
}

func (l *Log) membersKey(lane broker.Lane, group string) string {
	return l.Topic(lane) + ":members:" + group
}

// Consume implements broker.Log. A member with no shards waits for some before it calls work.
func (l *Log) Consume(ctx context.Context, lane broker.Lane, group string, work func(context.Context, broker.Reader) error) error {
	streams, err := l.streams(ctx, lane)
	if err == nil {
		m := &member{l, lane, group, rand.Text(), streams, l.membersKey(lane, group), l.Topic(lane) + ":owners:" + group}
		defer m.leave(ctx)
		for err == nil && ctx.Err() == nil {
			err = m.serveShare(ctx, work)
		}
	}
	if ctx.Err() != nil && !errors.Is(err, broker.ErrFatal) {
		return nil
	}
	return err
}

// shareScript renews a member's lease and returns its share: the shards that are assigned to it, and that no other
// live member still owns. If take is set, the member becomes their owner, and releases all its other shards.
var shareScript = redis.NewScript(redisconn.LuaDraining + redisconn.LuaNow + luaGroups + `
local members, owners, me, group, take = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[4] == '1'
redis.call('ZREMRANGEBYSCORE', members, '-inf', now)
redis.call('ZADD', members, now + ARGV[3], me)
local live, share = redis.call('ZRANGE', members, 0, -1), {}
table.sort(live)
for shard = 0, #KEYS - 3 do
  local stream = KEYS[shard + 3]
  local owner = redis.call('HGET', owners, stream)
  local available = not owner or owner == me or not redis.call('ZSCORE', members, owner)
  if take and not groupsOf(stream)[group] then redis.call('XGROUP', 'CREATE', stream, group, 0, 'MKSTREAM') end
  if available and live[shard % #live + 1] == me then
    share[#share + 1] = shard
    if take then redis.call('HSET', owners, stream, me) end
  elseif take and owner == me then
    redis.call('HDEL', owners, stream)
  end
end
return share`)

func (m *member) share(ctx context.Context, take bool) ([]int64, error) {
	keys := append([]string{m.members, m.owners}, m.streams...)
	shards, err := shareScript.Run(context.WithoutCancel(ctx), m.log.conn, keys, m.id, m.group, m.log.config.Lease.Milliseconds(), take).Int64Slice()
	return shards, m.log.conn.Failed("renew the lease", err)
}

// serveShare takes the member's shards and runs work on them. It returns nil when the share has changed.
func (m *member) serveShare(ctx context.Context, work func(context.Context, broker.Reader) error) error {
	shards, err := m.share(ctx, true)
	if err != nil {
		return err
	}
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	done := make(chan error, 1)
	go func() {
		var err error
		if len(shards) > 0 {
			err = work(working, newReader(m, shards, stop))
		}
		if err == nil {
			<-working.Done()
		}
		done <- err
	}()
	err = m.renewUntil(ctx, done, shards, stop)
	switch cause := context.Cause(working); {
	case cause == nil || errors.Is(err, broker.ErrFatal):
		return err
	case errors.Is(cause, errShareChanged):
		return nil
	default:
		return cause
	}
}

// renewUntil renews the lease until work has returned, so that no other member repeats the batch in progress.
func (m *member) renewUntil(ctx context.Context, done <-chan error, held []int64, stop context.CancelCauseFunc) error {
	renewals := time.NewTicker(m.log.config.Lease / renewalsPerLease)
	defer renewals.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-renewals.C:
		}
		if due, err := m.share(ctx, false); err != nil {
			stop(err)
		} else if !slices.Equal(due, held) {
			stop(errShareChanged)
		}
	}
}

// leave releases the member's shards at once. If it fails, they are released when the lease expires.
func (m *member) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	m.log.conn.ZRem(ctx, m.members, m.id)
}
