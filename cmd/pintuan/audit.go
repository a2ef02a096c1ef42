package main

import (
	"context"
	"errors"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

type auditCommand struct {
	databaseFlags
	Grace time.Duration `default:"${grace}" help:"How long something may be overdue before it is a violation."`
}

func (c *auditCommand) Validate() error {
	if c.Grace < 0 {
		return errors.New("--grace must not be negative")
	}
	return nil
}

func (c *auditCommand) Run(ctx context.Context, out terminal) error {
	err := c.audit(ctx, out)
	if err != nil && !errors.Is(err, audit.ErrViolated) {
		return cannotRunError{err}
	}
	return err
}

func (c *auditCommand) audit(ctx context.Context, out terminal) error {
	return c.withStore(ctx, func(db *store.Store) error {
		bar := newProgress(out.stderr, "Auditing rows", unknownTotal, progressbar.OptionShowCount())
		defer bar.clear()
		return audit.PrintWithProgress(ctx, bar.shareWith(out.stdout), ledger.Of(db).DB, domain.DurationOf(c.Grace), bar.add)
	})
}
