package ledger

import (
	"context"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// OrdersByID looks up many orders, with their payments and refunds. It leaves out those that do not exist.
func (l *Ledger) OrdersByID(ctx context.Context, ids []domain.OrderID) (map[domain.OrderID]*domain.Order, error) {
	state := &engine.State{Orders: map[domain.OrderID]*domain.Order{}}
	return state.Orders, l.loadSnapshot(ctx, engine.Need{Orders: ids}, state)
}

// Answers implements store.Store.Answers.
func (l *Ledger) Answers(ctx context.Context, commands []domain.OnceCommand) ([]domain.Answer, error) {
	answers := make([]domain.Answer, 0, len(commands))
	err := sqldb.IsolateBadRows(commands, func(some []domain.OnceCommand) error {
		found, err := engine.Answers(some, func(need engine.Need, state *engine.State) error { return l.loadSnapshot(ctx, need, state) })
		answers = append(answers, found...)
		return err
	}, func(domain.OnceCommand, error) { answers = append(answers, domain.Answer{}) })
	if err != nil {
		return nil, err
	}
	return answers, nil
}

// loadSnapshot needs no transaction for orders that have never changed, which is true of those that a crowd waits for.
func (l *Ledger) loadSnapshot(ctx context.Context, need engine.Need, state *engine.State) error {
	if len(need.Payments)+len(need.Outcomes)+len(need.Refunds)+len(need.Groups)+len(need.Adjustments) == 0 {
		orders, err := sqldb.ReadKeys(l.DB.Reader(ctx), tables.Orders, need.Orders)
		if err != nil || !slices.ContainsFunc(orders, tables.MayHaveMoney) {
			sqldb.Index(state.Orders, orders, tables.OrderID)
			return err
		}
	}
	return l.DB.LookUpSnapshot(ctx, l.adapt(func(view session) error { return (&loader{session: view}).load(need, state) }))
}
