package consumer

import (
	"context"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// The stock is looked at twice a second. With very many activities it is less often, so that it takes a hundredth of the time.
const (
	stockPoll       = 500 * time.Millisecond
	stockRestFactor = 100
)

// announceStock announces the items that have sold out or come back. It looks now and then, and an item
// is back only if two looks in a row find it so. Stock that flickers therefore causes no storm of events.
func (c *Consumer) announceStock(ctx context.Context) error {
	var backBefore map[ledger.ItemKey]bool
	for pause := stockPoll; sleep(ctx, pause) == nil; {
		began := time.Now()
		items, err := c.ledger.UnannouncedItems(ctx)
		if err != nil {
			return err
		}
		pause = min(max(stockPoll, stockRestFactor*time.Since(began)), 10*time.Second)
		var news []*domain.ItemStock
		back := map[ledger.ItemKey]bool{}
		for _, item := range items {
			if key := ledger.KeyOfItem(item); item.Remaining == 0 || backBefore[key] {
				news = append(news, item)
			} else {
				back[key] = true
			}
		}
		if backBefore = back; len(news) == 0 {
			continue
		}
		if err := c.requireLog(ctx); err != nil {
			return err
		}
		if err := c.ledger.AnnounceItems(ctx, news); err != nil {
			return err
		}
		c.wakeRelays()
	}
	return nil
}
