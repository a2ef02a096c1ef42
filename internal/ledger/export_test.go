package ledger

import (
	"context"

	"github.com/pintuan-go/pintuan/internal/engine"
)

// ApplySlowly is Apply with pauses. It calls before ahead of each pass of loading, and last ahead of the commit.
func (l *Ledger) ApplySlowly(ctx context.Context, requests []engine.Request, before func(engine.Need), last func()) (changes *engine.Changes, err error) {
	err = l.transact(ctx, func(tx session) error {
		batch := engine.NewBatch(requests)
		changes, err = batch.Decide(func(need engine.Need, state *engine.State) error {
			before(need)
			return (&loader{session: tx}).load(need, state)
		})
		if err != nil {
			return err
		}
		defer last()
		return tx.Exec(tx.writes(batch, changes))
	})
	return changes, err
}
