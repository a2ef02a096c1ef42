package tables

import (
	"database/sql"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// UserCount is a count that a per-user limit applies to. It is not stored, but
// added up from the user's live orders, so it cannot drift from them.
type UserCount[Key comparable] struct {
	// column is what, besides the user, the count is kept by. units is what each order adds.
	column, units string
	key           func(user domain.UserID, id string) Key
	split         func(Key) (user domain.UserID, id string)
}

// Bought is the units that a buyer has kept in an activity.
var Bought = UserCount[engine.Buyer]{
	column: "activity_id", units: "quantity - COALESCE(restocked, 0)",
	key: func(user domain.UserID, id string) engine.Buyer {
		return engine.Buyer{ActivityID: domain.ActivityID(id), UserID: user}
	},
	split: func(buyer engine.Buyer) (domain.UserID, string) { return buyer.UserID, string(buyer.ActivityID) },
}

// Redeemed is how many of a user's live orders hold a coupon.
var Redeemed = UserCount[engine.Holder]{
	column: "coupon_id", units: "1",
	key: func(user domain.UserID, id string) engine.Holder {
		return engine.Holder{CouponID: domain.CouponID(id), UserID: user}
	},
	split: func(holder engine.Holder) (domain.UserID, string) { return holder.UserID, string(holder.CouponID) },
}

func liveOrders(s sqldb.Session) *gorm.DB {
	return s.From(Orders.Name, "orders_by_user").Where("rejected IS NULL AND status <> ?", domain.OrderClosed)
}

// Load reads the counts of keys. It adds up in Go, which is about twice as fast as a GROUP BY.
func (t UserCount[Key]) Load(s sqldb.Session, keys []Key, into map[Key]domain.Units) error {
	for chunk := range slices.Chunk(keys, sqldb.KeysPerQuery) {
		users, ids := make([]domain.UserID, len(chunk)), make([]string, len(chunk))
		for i, key := range chunk {
			users[i], ids[i] = t.split(key)
		}
		slices.Sort(users)
		query := liveOrders(s).Where("user_id IN ?", sqldb.Args(users)).Scopes(sqldb.FilterIn(t.column, ids))
		counts := map[Key]domain.Units{}
		if err := t.scan(query, func(key Key, units domain.Units) { counts[key] += units }); err != nil {
			return err
		}
		// The query finds other pairs of these users and ids too, whose counts the batch may have changed.
		for _, key := range chunk {
			into[key] = counts[key]
		}
	}
	return nil
}

// EachAboveOne visits every count that could be over a limit. It adds up one user at a
// time, in the order of the index. A GROUP BY would need a temporary table of every count.
func (t UserCount[Key]) EachAboveOne(s sqldb.Session, visit func(Key, domain.Units)) error {
	var user domain.UserID
	counts := map[string]domain.Units{}
	finishUser := func() {
		for _, id := range slices.Sorted(maps.Keys(counts)) {
			if counts[id] > 1 {
				visit(t.key(user, id), counts[id])
			}
		}
		clear(counts)
	}
	err := t.scan(liveOrders(s).Where(t.column+" IS NOT NULL").Order("user_id"), func(key Key, units domain.Units) {
		next, id := t.split(key)
		if next != user {
			finishUser()
			user = next
		}
		counts[id] += units
	})
	if err == nil {
		finishUser()
	}
	return err
}

func (t UserCount[Key]) scan(query *gorm.DB, visit func(Key, domain.Units)) error {
	return sqldb.EachRow(query.Select("user_id, "+t.column+", "+t.units), func(rows *sql.Rows) error {
		var user, id string
		var count int64
		if err := rows.Scan(&user, &id, &count); err != nil {
			return err
		}
		visit(t.key(domain.UserID(user), id), domain.Units(count))
		return nil
	})
}
