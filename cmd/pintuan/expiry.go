package main

import (
	"context"
	"fmt"

	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

type expiryCommand struct {
	Hold    holdExpiryCommand    `cmd:"" help:"Hold all timeouts, reminders and tasks until they are released."`
	Release releaseExpiryCommand `cmd:"" help:"End a hold, and the wait after an outage. What is overdue then closes."`
	Status  expiryStatusCommand  `cmd:"" help:"Tell whether expiry is held."`
}

type expiryFlags struct {
	databaseFlags
	jsonFlag
}

type (
	holdExpiryCommand    struct{ expiryFlags }
	releaseExpiryCommand struct{ expiryFlags }
	expiryStatusCommand  struct{ expiryFlags }
)

func (c *holdExpiryCommand) Run(ctx context.Context, out terminal) error {
	return c.printAfter(ctx, out, (*ledger.Ledger).HoldExpiry)
}

func (c *releaseExpiryCommand) Run(ctx context.Context, out terminal) error {
	return c.printAfter(ctx, out, (*ledger.Ledger).ReleaseExpiry)
}

func (c *expiryStatusCommand) Run(ctx context.Context, out terminal) error {
	return c.printAfter(ctx, out, func(*ledger.Ledger, context.Context) error { return nil })
}

func (f expiryFlags) printAfter(ctx context.Context, out terminal, change func(*ledger.Ledger, context.Context) error) error {
	return f.withStore(ctx, func(db *store.Store) error {
		if err := change(ledger.Of(db), ctx); err != nil {
			return err
		}
		hold, err := ledger.Of(db).ExpiryHold(ctx)
		if err != nil {
			return err
		}
		if f.JSON {
			return printJSON(out.stdout, &hold)
		}
		_, err = fmt.Fprintln(out.stdout, describeHold(hold))
		return err
	})
}

func describeHold(hold ledger.ExpiryHold) string {
	switch {
	case hold.HeldSince != 0:
		return fmt.Sprintf("Expiry has been held since %v, and stays so until pintuan expiry release.", hold.HeldSince)
	case hold.Held:
		return fmt.Sprintf("Expiry is held after an outage, until %v, for the orders placed by %v.", hold.ResumesAt, hold.OutageEndedAt)
	}
	return "Expiry is running."
}
