package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/google/uuid"
	"github.com/oklog/ulid/v2"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

const (
	price        domain.Money = 1990
	perUserLimit domain.Units = 5
	// joinSpread is how many requests may lie between the members of a group, so that many groups span batches.
	joinSpread = 3000
)

type idShape string

const (
	ulids      idShape = "ulid"
	uuids      idShape = "uuid"
	snowflakes idShape = "snowflake"
)

type saleShape struct {
	activities, products int
	ids                  idShape
	// stock is that of each product. Zero is enough for every request.
	stock domain.Units
	// payTimeout and groupTTL are long enough for nothing to expire, unless set.
	payTimeout, groupTTL domain.Duration
	// cart has each order take one unit of every product. tiers gives every member of a formed group a refund.
	cart, tiers, turnAway bool
	// prefix starts the ids of activities and products, and day moves the time in order ids, for sales that share a database.
	prefix string
	day    int
}

// sale is a workload's requests. The same options and shape always give the same sale.
type sale struct {
	saleShape
	options  options
	requests []domain.Place
	// groups holds the indexes in requests of each group's members, its leader first.
	groups [][]int
	// started is about how many requests a crowd has sent.
	started atomic.Int64
}

// start returns a request that is about to be sent.
func (s *sale) start(index int) *domain.Place {
	if index%256 == 0 {
		s.started.Store(int64(index))
	}
	return &s.requests[index]
}

func newSale(o options, shape saleShape, requests int) *sale {
	requests = max(1, o.scaled(requests)/o.GroupSize) * o.GroupSize
	shape.ids, shape.stock = cmp.Or(o.IDs, shape.ids), cmp.Or(shape.stock, domain.Units(requests))
	shape.payTimeout, shape.groupTTL = cmp.Or(shape.payTimeout, 15*domain.Minute), cmp.Or(shape.groupTTL, 24*domain.Hour)
	s := &sale{saleShape: shape, options: o, requests: make([]domain.Place, 0, requests), groups: make([][]int, requests/o.GroupSize)}

	source := rand.NewChaCha8([32]byte([]byte(fmt.Sprintf("%032d", o.Seed))))
	random := rand.New(source)
	lines := s.everyProduct()
	popularity := rand.NewZipf(random, 1.1, 1, uint64(shape.activities-1))
	for i, group := range arrivals(random, requests, o.GroupSize) {
		request := domain.Place{
			OrderID:  shape.ids.make(source, shape.day, i),
			UserID:   domain.UserID("u" + strconv.FormatInt(random.Int64N(1e14), 10)),
			Quantity: 1,
			Metadata: metadata(source, o.Metadata),
		}
		if members := s.groups[group]; len(members) == 0 {
			request.ActivityID, request.ProductID = s.offer(int(popularity.Uint64()))
		} else {
			leader := s.requests[members[0]]
			request.ActivityID, request.ProductID, request.GroupID = leader.ActivityID, leader.ProductID, domain.GroupID(leader.OrderID)
		}
		if shape.cart {
			request.ProductID, request.Quantity, request.Lines = "", 0, lines
		}
		s.groups[group], s.requests = append(s.groups[group], i), append(s.requests, request)
	}
	return s
}

// arrivals gives the group of each request, in the order of the queue.
func arrivals(random *rand.Rand, requests, groupSize int) []int {
	type arrival struct{ turn, group int }
	queue := make([]arrival, requests)
	for i := range queue {
		queue[i] = arrival{i + random.IntN(joinSpread), i / groupSize}
	}
	slices.SortFunc(queue, func(a, b arrival) int { return cmp.Or(a.turn-b.turn, a.group-b.group) })
	groups := make([]int, requests)
	for i, next := range queue {
		groups[i] = next.group
	}
	return groups
}

// make returns the nth id. Those that carry a time are made at 50 a millisecond, by several web servers.
func (shape idShape) make(source *rand.ChaCha8, day, nth int) domain.OrderID {
	ms := uint64(1_800_000_000_000 + day*int(domain.Day) + nth/50)
	switch shape {
	case uuids:
		return domain.OrderID(uuid.Must(uuid.NewRandomFromReader(source)).String())
	case snowflakes:
		return domain.OrderID(strconv.FormatUint(ms<<22|source.Uint64()%16<<12|uint64(nth%50), 10))
	default:
		return domain.OrderID(ulid.MustNew(ms, source).String())
	}
}

// metadata is an object of about so many bytes, which compress to half.
func metadata(source *rand.ChaCha8, bytes int) domain.JSON {
	if bytes == 0 {
		return ""
	}
	noise := make([]byte, bytes/2)
	_, _ = source.Read(noise) // it never fails
	return domain.JSON(fmt.Sprintf(`{"note":"%x"}`, noise))
}

func (s *sale) offer(activity int) (domain.ActivityID, domain.ProductID) {
	return domain.ActivityID(fmt.Sprint(s.prefix, "sale-", activity)), domain.ProductID(fmt.Sprint(s.prefix, "sku-", activity%s.products))
}

func (s *sale) everyProduct() []domain.Line {
	lines := make([]domain.Line, s.products)
	for i := range lines {
		_, lines[i].ProductID = s.offer(i)
		lines[i].Quantity = 1
	}
	return lines
}

func (s *sale) items(product domain.ProductID) []domain.Item {
	switch {
	case s.cart:
		return sqldb.Map(s.everyProduct(), func(line domain.Line) domain.Item { return domain.Item{ProductID: line.ProductID, Price: new(price)} })
	case s.tiers:
		return []domain.Item{{ProductID: product, Price: new(price), Tiers: []domain.Tier{{Members: 2, Price: new(price - 100)}}}}
	}
	return []domain.Item{{ProductID: product, Price: new(price)}}
}

// setUp is the commands that create the sale's products and activities.
func (s *sale) setUp(now domain.Time) []domain.Command {
	var commands []domain.Command
	for _, line := range s.everyProduct() {
		commands = append(commands, domain.AdjustStock{ProductID: line.ProductID, AdjustmentID: "opening", Delta: s.stock})
	}
	for i := range s.activities {
		activity, product := s.offer(i)
		commands = append(commands, domain.PutActivity{ActivityID: activity, Settings: domain.Settings{
			StartsAt: now.Add(-domain.Hour), EndsAt: now.Add(domain.Day),
			GroupSize: s.options.GroupSize, GroupTTL: s.groupTTL, PayTimeout: s.payTimeout, PerUserLimit: perUserLimit, TurnAway: s.turnAway,
			Items: s.items(product),
		}})
	}
	return commands
}
