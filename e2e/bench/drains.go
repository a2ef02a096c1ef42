package main

import "github.com/pintuan-go/pintuan/domain"

// Baselines that take a transaction per order get a sale of a few seconds, or a run
// would take many minutes. Their tables stay smaller, which is in their favour.
const (
	drainRequests     = 300_000
	redisGateRequests = 9_000
	rowLockRequests   = 3_000
)

var (
	hot  = saleShape{activities: 1, products: 1, ids: ulids}
	wide = saleShape{activities: 2000, products: 1500, ids: uuids}
)

func hotDrain(o options) contestant {
	c := onDemand("pintuan", func() contestant { return drainOnStack(newSale(o, hot, drainRequests)) })
	c.sharedAs = "hot drain"
	return c
}

func hotGate(o options) contestant {
	c := redisGate(newSale(o, hot, redisGateRequests))
	c.sharedAs, c.tunedAs = "hot gate", "hot gate"
	return c
}

func drainHot(o options) []contestant {
	return []contestant{hotDrain(o), hotGate(o), bareInsert(newSale(o, hot, drainRequests)), rowLock(newSale(o, hot, rowLockRequests))}
}

func drainWide(o options) []contestant {
	return []contestant{drainOnStack(newSale(o, wide, drainRequests)), redisGate(newSale(o, wide, redisGateRequests))}
}

func drainCart(o options) []contestant {
	carts := saleShape{activities: 1, products: 5, ids: ulids, cart: true}
	return []contestant{drainOnStack(newSale(o, carts, drainRequests)), redisGate(newSale(o, carts, redisGateRequests))}
}

func drainSoldOut(o options) []contestant {
	scarce := hot
	scarce.stock = domain.Units(o.scaled(1000))
	soldOut := onDemand("pintuan", func() contestant {
		sale := newSale(o, scarce, 500_000)
		// Nobody can join a group that was never opened, so each request would open its own.
		for i := range sale.requests {
			sale.requests[i].GroupID = ""
		}
		return drainOnStack(sale)
	})
	return []contestant{soldOut, hotDrain(o).reporting("pintuan", "drain-hot")}
}

func embedded(o options) []contestant {
	return []contestant{onDemand("pintuan", func() contestant { return drainEmbedded(newSale(o, hot, drainRequests)) }), hotGate(o)}
}

func memory(o options) []contestant {
	const name = "mb-3m"
	return []contestant{
		onDemand(name, func() contestant { return peakMemory(name, newSale(o, hot, 10*drainRequests), o.scaled(drainRequests)) }),
		hotDrain(o).reporting("detail-rss-mb", "mb-300k"),
	}
}
