package consumer

import (
	"context"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// ApplyAll takes commands as one batch, with no other loop running.
func (c *Consumer) ApplyAll(ctx context.Context, commands ...domain.Command) (err error) {
	var lane broker.Lane
	entries := make([]entry, len(commands))
	for i, command := range commands {
		entries[i].command = command
		if lane, entries[i].record, err = broker.EncodeCommand(command); err != nil {
			return err
		}
		if entries[i].record.Time, err = c.config.Store.Now(ctx); err != nil {
			return err
		}
	}
	return c.applyAll(ctx, work{lane: lane, entries: entries})
}

// Persist runs a step as the loops do.
func (c *Consumer) Persist(ctx context.Context, try func(context.Context) error) error {
	return c.retry(ctx, "a step", try)
}
