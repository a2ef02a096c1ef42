package redisexpiry

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker/redisconn"
)

var errNotificationsOff = errors.New("key-expiry notifications are off: put `notify-keyspace-events Ex` in the server's configuration")

// Migrate only calls Check. It does not change the server's settings.
func (t *Timer) Migrate(ctx context.Context) error { return t.Check(ctx) }

// Check verifies that notifications are on, by letting a key expire
// and listening for it. That works even where CONFIG is disabled.
func (t *Timer) Check(ctx context.Context) error {
	return t.conn.Failed("check the timer", t.probe(ctx))
}

func (t *Timer) probe(ctx context.Context) error {
	subscription, err := t.subscribe(ctx)
	if err != nil {
		return err
	}
	defer subscription.Close()
	key := t.conn.Key("probe:" + rand.Text())
	if err := t.expire(ctx, key); err != nil {
		return err
	}
	// The key has been deleted, so its notification, if any, arrives before the reply to this ping.
	if err := subscription.Ping(ctx); err != nil {
		return err
	}
	for {
		message, err := subscription.ReceiveTimeout(ctx, redisconn.Timeout)
		if err != nil {
			return err
		}
		if expired, is := message.(*redis.Message); !is {
			return errNotificationsOff
		} else if expired.Payload == key {
			return nil
		}
	}
}

// expire sets a key with a short TTL, and polls until it is gone. Redis deletes an expired key when it is accessed.
func (t *Timer) expire(ctx context.Context, key string) error {
	err := t.conn.Set(ctx, key, "", time.Millisecond).Err()
	for left := int64(1); left > 0 && err == nil; {
		time.Sleep(2 * time.Millisecond)
		left, err = t.conn.Exists(ctx, key).Result()
	}
	return err
}
