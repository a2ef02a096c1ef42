package redisstream

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/broker"
)

var _ broker.Owned = (*Log)(nil)

// Name implements broker.Named.
func (l *Log) Name() string { return "redis/" + strings.TrimSuffix(l.conn.Key(""), ":") }

// Owner implements broker.Owned.
func (l *Log) Owner(ctx context.Context) (owner broker.Owner, err error) {
	stored, err := l.conn.Get(ctx, l.conn.Key("database")).Result()
	if errors.Is(err, redis.Nil) {
		return owner, nil
	}
	if err == nil {
		_, err = fmt.Sscanf(stored, broker.OwnerForm, &owner.Database, &owner.Epoch)
	}
	return owner, l.conn.Failed("read the log's owner", err)
}

// SetOwner implements broker.Owned.
func (l *Log) SetOwner(ctx context.Context, owner broker.Owner) error {
	return l.conn.Failed("store the log's owner", l.execDurably(ctx, func(pipe redis.Pipeliner) {
		pipe.Set(ctx, l.conn.Key("database"), fmt.Sprintf(broker.OwnerForm, owner.Database, owner.Epoch), 0)
	}))
}
