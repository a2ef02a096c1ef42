package ledger

import (
	"cmp"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// loader reads what the engine asks for.
type loader struct {
	session
	// skipsDamage leaves every damaged row out, as if it were missing. The rules of expiry set aside whatever needs it, and close the rest.
	skipsDamage bool
	// damagedDue lists the damaged rows that were due themselves, and that the rules therefore never saw.
	damagedDue []engine.BadRow
}

// load is an engine.Loader. No statement runs for a list that is empty.
func (l *loader) load(need engine.Need, state *engine.State) error {
	s, skipping := l.session, l.session
	skipping.Session = s.SkippingDamage(func(bad *domain.BadRowError) { state.Damaged[engine.RowName{Table: bad.Table, ID: bad.ID}] = bad })
	if l.skipsDamage {
		s = skipping
	}
	return sqldb.RunAll(
		func() error { return s.lockActivities(need.Activities, state) },
		func() error { return s.loadOrders(need.Orders, state.Orders) },
		func() error { return skipping.loadMembers(need.Members, state) },
		loadInto(s, tables.Groups, need.Groups, state.Groups, tables.GroupID),
		loadInto(s, tables.Payments, need.Payments, state.Payments, tables.PaymentID),
		loadInto(s, tables.Refunds, need.Refunds, state.Refunds, tables.RefundID),
		loadInto(s, tables.Tasks, need.Tasks, state.Tasks, tables.TaskID),
		func() error { return s.loadListed(need.Listed, state) },
		func() error { return s.loadOutcomes(need.Outcomes, state) },
		func() error { return s.loadAdjustments(need.Adjustments, state) },
		func() error { return tables.Bought.Load(s.Session, need.Bought, state.Bought) },
		func() error { return l.loadDue(need.Due, state) },
		loadInto(s, tables.Products, need.Products, state.Products, tables.ProductID, tables.Products.Locked),
		loadInto(s, tables.Coupons, need.Coupons, state.Coupons, tables.CouponID, tables.Coupons.Locked),
		func() error { return tables.Redeemed.Load(s.Session, need.Redeemed, state.Redeemed) },
	)
}

func loadInto[T any, K ~string](s session, t sqldb.Table[T], keys []K, into map[K]*T, key func(*T) K, scopes ...sqldb.Scope) func() error {
	return func() error { return sqldb.LoadKeys(s.Session, t, keys, into, key, scopes...) }
}

// loadFirstPart is load for a transaction that holds its activities' locks and has written
// nothing. Any connection then sees the same rows, so a second one reads the orders meanwhile.
func (l *loader) loadFirstPart(need engine.Need, state *engine.State) error {
	if !l.Dialect.IsServer() || len(need.Orders) < largeBatch || len(need.Due.Activities) > 0 {
		return l.load(need, state)
	}
	var second errgroup.Group
	orders := need.Orders
	second.Go(func() error {
		return l.onSecondConnection(func(other session) error { return other.loadOrders(orders, state.Orders) })
	})
	need.Orders = nil
	err := l.load(need, state)
	return cmp.Or(second.Wait(), err)
}

func (s session) loadOrders(ids []domain.OrderID, into map[domain.OrderID]*domain.Order) error {
	orders, err := sqldb.ReadKeys(s.Session, tables.Orders, ids)
	if err != nil || len(orders) == 0 {
		return err
	}
	if _, err = tables.WithMoney(s.Session, orders); err == nil {
		sqldb.Index(into, orders, tables.OrderID)
	}
	return err
}

// loadMembers leaves out an order whose payment or refund is damaged, and notes that as the order's damage.
func (s session) loadMembers(ids []domain.OrderID, state *engine.State) error {
	return sqldb.IsolateBadRows(ids, func(some []domain.OrderID) error { return s.loadOrders(some, state.Orders) }, func(id domain.OrderID, err error) {
		state.Damaged[engine.RowName{Table: tables.Orders.Name, ID: string(id)}], _ = errors.AsType[*domain.BadRowError](err)
	})
}

// loadOutcomes reads by subject, which has few outcomes, and keeps those with a wanted command id.
func (s session) loadOutcomes(keys []domain.OutcomeKey, state *engine.State) error {
	for chunk := range slices.Chunk(keys, sqldb.KeysPerQuery) {
		subjects := sqldb.Map(chunk, func(key domain.OutcomeKey) string { return key.Subject })
		commands := sqldb.Map(chunk, func(key domain.OutcomeKey) domain.CommandID { return key.CommandID })
		outcomes, err := sqldb.ReadKeys(s.Session, tables.Outcomes, subjects, sqldb.FilterIn("command_id", commands))
		if err != nil {
			return err
		}
		sqldb.Index(state.Outcomes, outcomes, func(outcome *domain.Outcome) domain.OutcomeKey { return outcome.OutcomeKey })
	}
	return nil
}

func (s session) loadAdjustments(keys []domain.AdjustmentKey, state *engine.State) error {
	for _, key := range keys {
		found, err := tables.Adjustments.Read(s.From(tables.Adjustments.Name, sqldb.PrimaryKey).
			Where("product_id = ? AND adjustment_id = ?", key.ProductID, key.AdjustmentID))
		if err != nil {
			return err
		}
		sqldb.Index(state.Adjustments, found, func(a *domain.Adjustment) domain.AdjustmentKey { return a.AdjustmentKey })
	}
	return nil
}

func (s session) loadListed(queries []engine.ListedQuery, state *engine.State) error {
	for _, query := range queries {
		groups, err := s.undamagedListedGroups(query, state.Now)
		if err != nil {
			return err
		}
		sqldb.Index(state.Groups, groups, tables.GroupID)
		state.Listed[query.ActivityID] = groups
	}
	return nil
}

// undamagedListedGroups passes over damaged groups, which would stay first in the list and fail every order that matches.
func (s session) undamagedListedGroups(query engine.ListedQuery, now domain.Time) ([]*domain.Group, error) {
	for spare := 0; ; {
		groups, damaged, err := tables.Groups.ReadAll(tables.ListedGroups(s.Session, query.ActivityID, now).Order(tables.ClosestGroups.SQL()).Limit(query.Limit + spare))
		if len(damaged) <= spare {
			return sqldb.WithoutDamaged(groups, damaged), err
		}
		spare = 2 * len(damaged)
	}
}
