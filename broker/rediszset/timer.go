// Package rediszset is a broker.Timer on two Redis sorted sets, scored by Redis's own clock.
//
// Wake-ups wait in <namespace>:timer:waiting. A receiver moves those that are due
// to <namespace>:timer:leased, and removes them once they are handled. If it dies
// first, the lease runs out and another receiver gets them.
package rediszset

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/redisconn"
	"github.com/pintuan-go/pintuan/domain"
)

const (
	// chunkSize is the most wake-ups in one script call, which limits how long it blocks the server.
	chunkSize = 1000
	// pollInterval is the longest that a receiver sleeps, and so the longest that it can take to notice a new wake-up.
	pollInterval = 50 * time.Millisecond
)

// Config configures Open.
type Config struct {
	redisconn.Config
	// Lease is how long a dead receiver delays the wake-ups that it held. The default is 5 s.
	Lease time.Duration
}

// Timer is safe for concurrent use.
type Timer struct {
	conn *redisconn.Conn
	// keys are the waiting and the leased set.
	keys  []string
	lease time.Duration
}

// Open connects. There is nothing to declare.
func Open(ctx context.Context, config Config) (*Timer, error) {
	conn, err := redisconn.Open(ctx, config.Config)
	if err != nil {
		return nil, err
	}
	return &Timer{conn, []string{conn.Key("timer:waiting"), conn.Key("timer:leased")}, cmp.Or(config.Lease, 5*time.Second)}, nil
}

// Migrate only calls Check, because there is nothing to create.
func (t *Timer) Migrate(ctx context.Context) error { return t.Check(ctx) }

// Check returns nil if the server answers.
func (t *Timer) Check(ctx context.Context) error {
	return t.conn.Failed("check the timer", t.conn.ZCard(ctx, t.keys[0]).Err())
}

// Close fails all later calls. Wake-ups stay on the server.
func (t *Timer) Close() error { return t.conn.Close() }

// setScript adds wake-ups, given as pairs of delay and name. It adds 1 ms to each, because now is rounded down.
var setScript = redis.NewScript(redisconn.LuaNow + `
for i = 1, #ARGV, 2 do
  redis.call('ZADD', KEYS[1], 'LT', now + ARGV[i] + 1, ARGV[i + 1])
end
return 0`)

// Set implements broker.Timer.
func (t *Timer) Set(ctx context.Context, now domain.Time, wakeups []broker.Wakeup) error {
	began := time.Now()
	for deadlines := range slices.Chunk(slices.Collect(broker.DeadlinesOf(wakeups)), chunkSize) {
		present := now.Add(domain.DurationOf(time.Since(began)))
		var args []any
		for _, deadline := range deadlines {
			args = append(args, int64(max(deadline.At.Sub(present), -1)), redisconn.DeadlineName(deadline))
		}
		if err := setScript.Run(ctx, t.conn, t.keys, args...).Err(); err != nil {
			return t.conn.Failed("set wake-ups", err)
		}
	}
	return nil
}

// leaseScript returns the end of the lease, the milliseconds to sleep, and the names that it has leased.
var leaseScript = redis.NewScript(redisconn.LuaDraining + redisconn.LuaNow + `
local ends, pause, reply = now + ARGV[1], tonumber(ARGV[3]), {'', ''}
for _, key in ipairs(KEYS) do
  for _, name in ipairs(redis.call('ZRANGE', key, '-inf', now, 'BYSCORE', 'LIMIT', 0, ARGV[2])) do
    redis.call('ZREM', key, name)
    redis.call('ZADD', KEYS[2], ends, name)
    reply[#reply + 1] = name
  end
end
local first = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2]
if first then pause = math.max(0, math.min(pause, first - now)) end
reply[1], reply[2] = string.format('%d', ends), string.format('%dms', pause)
return reply`)

// endLeaseScript ends a lease. It removes the wake-ups if they were handled, and returns
// them to the waiting set if not. It skips any that another receiver has leased since.
var endLeaseScript = redis.NewScript(redisconn.LuaDraining + `
for i = 3, #ARGV do
  if tonumber(redis.call('ZSCORE', KEYS[2], ARGV[i])) == tonumber(ARGV[1]) then
    redis.call('ZREM', KEYS[2], ARGV[i])
    if ARGV[2] == '0' then redis.call('ZADD', KEYS[1], 0, ARGV[i]) end
  end
end
return 0`)

// Receive implements broker.Timer.
func (t *Timer) Receive(ctx context.Context, fire func(context.Context, []broker.Wakeup) error) error {
	for ctx.Err() == nil {
		if err := t.receiveOnce(ctx, fire); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

func (t *Timer) receiveOnce(ctx context.Context, fire func(context.Context, []broker.Wakeup) error) error {
	reply, err := leaseScript.Run(context.WithoutCancel(ctx), t.conn, t.keys, t.lease.Milliseconds(), chunkSize, pollInterval.Milliseconds()).StringSlice()
	if err != nil {
		return t.conn.Failed("receive wake-ups", err)
	}
	if ends, names := reply[0], reply[2:]; len(names) > 0 {
		return t.deliver(ctx, ends, names, fire)
	}
	pause, err := time.ParseDuration(reply[1])
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return err
}

// deliver calls fire and then ends the lease. A name that cannot be parsed is dropped.
func (t *Timer) deliver(ctx context.Context, leaseEnds string, names []string, fire func(context.Context, []broker.Wakeup) error) error {
	var wakeups []broker.Wakeup
	var held []any
	for _, name := range names {
		held = append(held, name)
		if deadline, ok := redisconn.ParseDeadline(name); ok {
			wakeups = append(wakeups, broker.Wakeup{At: deadline.At, Activities: []domain.ActivityID{deadline.ActivityID}})
		}
	}
	err := ctx.Err()
	if err == nil && len(wakeups) > 0 {
		err = fire(ctx, wakeups)
	}
	settled := endLeaseScript.Run(context.WithoutCancel(ctx), t.conn, t.keys, append([]any{leaseEnds, err == nil}, held...)...)
	return errors.Join(err, t.conn.Failed("acknowledge wake-ups", settled.Err()))
}
