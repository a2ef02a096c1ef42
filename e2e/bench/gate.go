package main

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

// takeStock takes pairs of a product and its units, all or none.
var takeStock = redis.NewScript(`
for i = 1, #ARGV, 2 do
  if tonumber(redis.call('HGET', KEYS[1], ARGV[i])) < tonumber(ARGV[i + 1]) then return 0 end
end
for i = 1, #ARGV, 2 do redis.call('HINCRBY', KEYS[1], ARGV[i], -ARGV[i + 1]) end
return 1`)

var errSoldOut = errors.New("sold out")

// gate keeps a shop's stock in a Redis hash.
type gate struct {
	shop  *shop
	redis *redis.Client
	key   string
}

func (s *shop) openGate(ctx context.Context) (*gate, error) {
	url, err := stacktest.Redis.URL()
	if err != nil {
		return nil, err
	}
	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, err
	}
	options.PoolSize = 64
	g := &gate{s, redis.NewClient(options), stacktest.UniqueName()}
	s.closeLater(g.redis)
	// Shops run the gate with this setting. The stack's own, a sync for every write, would slow it.
	if err := g.redis.ConfigSet(ctx, "appendfsync", "everysec").Err(); err != nil {
		return nil, err
	}
	s.later(func(ctx context.Context) error { return g.redis.ConfigSet(ctx, "appendfsync", "always").Err() })
	s.later(func(ctx context.Context) error { return g.redis.Del(ctx, g.key).Err() })
	for i := range s.sale.products {
		_, product := s.sale.offer(i)
		if err := g.redis.HSet(ctx, g.key, string(product), int64(s.sale.stock)).Err(); err != nil {
			return nil, err
		}
	}
	return g, nil
}

func (g *gate) place(ctx context.Context, request domain.Place) error {
	var wanted []any
	for line := range new(engine.OrderOf(request)).AllLines() {
		wanted = append(wanted, string(line.ProductID), int64(line.Quantity))
	}
	taken, err := takeStock.Run(ctx, g.redis, []string{g.key}, wanted...).Bool()
	if err != nil {
		return err
	}
	if !taken {
		return errSoldOut
	}
	return g.shop.transact(ctx, func(tx *sql.Tx) error { return g.shop.writeOrder(ctx, tx, request) })
}

func (g *gate) placeAll(ctx context.Context, workers int) (time.Duration, error) {
	return g.shop.eachOrder(ctx, workers, func(_, request int) error { return g.place(ctx, g.shop.sale.requests[request]) })
}
