package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/httpapi"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

type messagesCommand struct {
	List    listMessagesCommand   `cmd:"" help:"List parked messages, the oldest first."`
	Show    showMessageCommand    `cmd:"" help:"Print a parked message, with its bytes."`
	Replay  replayMessagesCommand `cmd:"" help:"Try parked messages again, now."`
	Discard discardMessageCommand `cmd:"" help:"Give up on a message: a payment is refunded, an order rejected, and any other command refused. A record that cannot be decoded is dropped, with no refund."`
}

type messageFlags struct {
	databaseFlags
	jsonFlag
}

// tabulate runs work, which prints each message with row.
func (f messageFlags) tabulate(ctx context.Context, out terminal, work func(db *ledger.Ledger, row func(*ledger.Parked) error) error) error {
	return f.withStore(ctx, func(db *store.Store) error {
		if f.JSON {
			return work(ledger.Of(db), func(p *ledger.Parked) error { return printJSON(out.stdout, httpapi.MessageOf(p)) })
		}
		table := newMessageTable(out.stdout)
		return errors.Join(work(ledger.Of(db), table.add), table.Flush())
	})
}

func eachMessage(ctx context.Context, db *ledger.Ledger, state ledger.ParkedState, visit func(*ledger.Parked) error) error {
	return eachItem(ctx, func(ctx context.Context, paging store.Paging) (store.Page[ledger.Parked], error) {
		return db.ParkedMessages(ctx, state, paging)
	}, visit)
}

// aboutMessage names a message in err. Only an id of the right form is quoted, since a stray argument may be a secret.
func aboutMessage(id string, err error) error {
	if strings.Trim(id, "0123456789abcdef") != "" || len(id) != ledger.ParkedIDBytes {
		id = "..."
	}
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("there is no parked message %q", id)
	}
	return fmt.Errorf("message %s: %s", id, httpapi.Printable(err.Error()))
}

type listMessagesCommand struct {
	messageFlags
	State string `env:"-" help:"waiting, failed, applied or discarded. Without it, those that are waiting or failed."`
}

func (c *listMessagesCommand) Run(ctx context.Context, out terminal) error {
	state := ledger.ParkedState(strings.ToLower(c.State))
	if domain.CheckOptionalChoice("--state", state, ledger.ParkedStates()) != nil {
		return cannotRunError{fmt.Errorf("--state must be one of %v", ledger.ParkedStates())}
	}
	return c.tabulate(ctx, out, func(db *ledger.Ledger, row func(*ledger.Parked) error) error { return eachMessage(ctx, db, state, row) })
}

type showMessageCommand struct {
	messageFlags
	ID string `arg:"" name:"message-id" help:"The message to show."`
}

func (c *showMessageCommand) Run(ctx context.Context, out terminal) error {
	return c.withStore(ctx, func(db *store.Store) error {
		message, err := ledger.Of(db).ParkedMessage(ctx, c.ID)
		switch {
		case err != nil:
			return aboutMessage(c.ID, err)
		case c.JSON:
			return printJSON(out.stdout, httpapi.MessageOf(message))
		}
		return printMessage(out.stdout, httpapi.MessageOf(message))
	})
}

type replayMessagesCommand struct {
	messageFlags
	IDs []string `arg:"" optional:"" name:"message-id" help:"The messages to replay, in this order."`
	All bool     `env:"-" help:"Replay every message that is waiting or failed, the oldest first."`
}

func (c *replayMessagesCommand) Run(ctx context.Context, out terminal) error {
	if c.All == (len(c.IDs) > 0) {
		return cannotRunError{errors.New("give message ids or --all, but not both")}
	}
	return c.tabulate(ctx, out, func(db *ledger.Ledger, row func(*ledger.Parked) error) error {
		if c.All {
			if err := eachMessage(ctx, db, "", func(p *ledger.Parked) error { c.IDs = append(c.IDs, p.ID); return nil }); err != nil {
				return err
			}
		}
		return settleEach(ctx, c.IDs, db.ReplayParked, ledger.ParkedApplied, row)
	})
}

type discardMessageCommand struct {
	messageFlags
	ID string `arg:"" name:"message-id" help:"The message to discard."`
}

func (c *discardMessageCommand) Run(ctx context.Context, out terminal) error {
	return c.tabulate(ctx, out, func(db *ledger.Ledger, row func(*ledger.Parked) error) error {
		return settleEach(ctx, []string{c.ID}, db.DiscardParked, ledger.ParkedDiscarded, row)
	})
}

// settleEach goes on past an unknown id, or a message that does not reach the wanted state, and then fails.
func settleEach(ctx context.Context, ids []string, settle func(context.Context, string) (*ledger.Parked, error), want ledger.ParkedState, row func(*ledger.Parked) error) error {
	var problems []error
	missed := 0
	for _, id := range ids {
		message, err := settle(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			problems = append(problems, aboutMessage(id, err))
			continue
		}
		if err == nil {
			err = row(message)
		}
		if err != nil {
			return errors.Join(append(problems, aboutMessage(id, err))...)
		}
		if message.State != want {
			missed++
		}
	}
	if missed > 0 {
		problems = append(problems, fmt.Errorf("not %s: %d of %d", want, missed, len(ids)))
	}
	return errors.Join(problems...)
}
