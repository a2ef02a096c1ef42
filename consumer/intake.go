package consumer

import (
	"context"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// entry is a decoded record. Its command is nil if the record has been parked.
type entry struct {
	record  broker.Record
	command domain.Command
	// message is the id of the parked message that the record comes from. It is empty for a record from the log.
	message string
}

// parkedFor returns the entry as a message that has failed with cause.
func (e entry) parkedFor(lane broker.Lane, cause error) *ledger.Parked {
	message := ledger.ParkedFor(lane, e.record, cause)
	message.Replaces = e.message
	return message
}

// intake fetches and decodes records, while the batch before them is in the database.
func (c *Consumer) intake(ctx context.Context, lane broker.Lane, reader broker.Reader, entries chan<- entry) error {
	for {
		records, err := reader.Fetch(ctx, c.config.MaxBatch)
		if err != nil {
			return err
		}
		decoded, undecodable := decode(lane, records)
		if err := c.park(ctx, undecodable); err != nil {
			return err
		}
		if err := pass(ctx, decoded, entries); err != nil {
			return err
		}
	}
}

func pass(ctx context.Context, entries []entry, to chan<- entry) error {
	for _, next := range entries {
		select {
		case to <- next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// decode counts a record of a newer wire version as undecodable. It is parked until a newer consumer tries it.
func decode(lane broker.Lane, records []broker.Record) (decoded []entry, undecodable []*ledger.Parked) {
	decoded = make([]entry, 0, len(records))
	for _, record := range records {
		command, err := broker.DecodeCommand(lane, record.Value)
		if err != nil {
			undecodable = append(undecodable, ledger.ParkedFor(lane, record, err))
			command, record = nil, broker.Record{Position: record.Position}
		}
		decoded = append(decoded, entry{record: record, command: command})
	}
	return decoded, undecodable
}

// resume applies messages that have been waiting. w says how, and has no entries yet.
func (c *Consumer) resume(ctx context.Context, w work, messages []*ledger.Parked) error {
	var damaged []*ledger.Parked
	for _, message := range messages {
		next := entry{record: message.Record, message: message.ID}
		var err error
		if next.command, err = broker.DecodeCommand(w.lane, next.record.Value); err != nil {
			damaged = append(damaged, next.parkedFor(w.lane, err))
		} else {
			w.entries = append(w.entries, next)
		}
	}
	if err := c.park(ctx, damaged); err != nil {
		return err
	}
	w.resumed = true
	return c.applyAll(ctx, w)
}

func (c *Consumer) park(ctx context.Context, messages []*ledger.Parked) error {
	if len(messages) == 0 {
		return nil
	}
	return c.retry(ctx, "parking", func(ctx context.Context) error {
		if err := c.requireLog(ctx); err != nil {
			return err
		}
		fresh, err := c.ledger.Park(ctx, messages, c.config.Retries)
		if err == nil {
			c.reportParked(ctx, fresh)
		}
		return err
	})
}

// reportParked takes newly parked messages. It logs those that may need an operator: each bad row, and one for all others.
func (c *Consumer) reportParked(ctx context.Context, messages []*ledger.Parked) {
	var others []*ledger.Parked
	for _, message := range messages {
		switch {
		case message.WaitsFor == ledger.WaitForOrder:
			c.paymentDeferred.raise()
		case message.WaitsFor != "":
		case message.BadRow != nil && !c.reported.first(message.BadRow.Error()):
		case message.BadRow != nil:
			c.config.Logger.ErrorContext(ctx, "a bad row holds up what needs it; see pintuan messages",
				"table", message.BadRow.Table, "id", message.BadRow.ID, "message", message.ID, "problem", message.Problem)
		default:
			others = append(others, message)
		}
	}
	if len(others) > 0 {
		c.config.Logger.WarnContext(ctx, "parked records that cannot be applied; see pintuan messages",
			"lane", others[0].Lane, "count", len(others), "first", others[0].ID, "problem", others[0].Problem)
	}
}
