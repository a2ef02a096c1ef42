//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pintuan-go/pintuan/e2e/chaos/books"
)

const (
	saleCount    = 12
	payTimeout   = 3 * time.Second
	groupTTL     = 6 * time.Second
	perUserLimit = 3
	quota        = 200

	// Every sale offers these. Scarce is topped up more slowly than it sells, and rationed has a quota.
	plentiful, scarce, rationed = "plentiful", "scarce", "rationed"
)

var prices = map[string]int64{plentiful: 990, scarce: 2500, rationed: 100}

type sale struct {
	id        string
	groupSize int64
	turnsAway bool
	// invitations holds the ids of groups to join.
	invitations chan string
}

func openShop(ctx context.Context, d *Deployment) (*shop, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	s := &shop{api: d.API, history: books.History{Activities: map[string]books.Activity{}, OutageGrace: outageGrace.Milliseconds()}}
	if d.Stack != nil {
		s.foreign = d.newForeignProducer()
	}
	s.supply(ctx, plentiful, 1e9)
	s.supply(ctx, rationed, 1e9)
	s.supply(ctx, scarce, 50)
	for number := range int64(saleCount) {
		s.open(ctx, &sale{fmt.Sprint("sale-", number), 2 + number%3, number%2 == 0, make(chan string, 16)})
	}
	return s, errors.Join(append(s.surprises, ctx.Err())...)
}

func (s *shop) close() {
	if s.foreign != nil {
		s.foreign.close()
	}
}

func (s *shop) open(ctx context.Context, sale *sale) {
	s.call(ctx, http.MethodPut, "/activities/"+sale.id, fmt.Appendf(nil, `{"startsAt":"2020-01-01T00:00:00Z","endsAt":"2100-01-01T00:00:00Z",
		"groupSize":%d,"groupTtl":%q,"payTimeout":%q,"perUserLimit":%d,"turnAway":%t,
		"items":[{"productId":%q,"price":%d},{"productId":%q,"price":%d},{"productId":%q,"price":%d,"quota":%d}]}`,
		sale.groupSize, groupTTL, payTimeout, perUserLimit, sale.turnsAway, plentiful, prices[plentiful], scarce, prices[scarce], rationed, prices[rationed], quota))
	s.sales = append(s.sales, sale)
	s.history.Activities[sale.id] = books.Activity{
		GroupSize: sale.groupSize, PerUserLimit: perUserLimit, PayTimeout: payTimeout.Milliseconds(), GroupTTL: groupTTL.Milliseconds(),
		Quotas: map[string]int64{rationed: quota},
	}
}

// invite asks one more buyer than there are free seats.
func (s *sale) invite(group string) {
	for range s.groupSize {
		select {
		case s.invitations <- group:
		default:
		}
	}
}
