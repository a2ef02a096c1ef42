package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/recovery"
)

// recoveryGCPercent is low because a recovery keeps much live, unlike a consumer.
const recoveryGCPercent = 50

type recoverCommand struct {
	backendFlags
	jsonFlag
	SkipLost    bool          `env:"-" help:"Go on without the records that the queue has lost."`
	OutageGrace time.Duration `default:"${outageGrace}" help:"The longest that unpaid orders stay open afterwards, while the providers resend."`
}

func (c *recoverCommand) Validate() error {
	if c.OutageGrace < 0 {
		return errors.New("--outage-grace must not be negative")
	}
	return nil
}

func (c *recoverCommand) Run(ctx context.Context, out terminal) error {
	config := c.config(out)
	config.WithoutTimer, config.MustExist = true, true
	parts, err := backend.Open(ctx, config)
	if err != nil {
		return err
	}
	defer parts.Close()
	// The backup may be from before an upgrade.
	prepare := parts.Migrate
	if c.SkipLost {
		prepare = parts.Reclaim
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	log, outlivesRestore := parts.Log.(broker.Archive)
	if !outlivesRestore {
		return show(out.stdout, c.jsonFlag, &recovery.Report{}, func(*recovery.Report) []table {
			return []table{{{"Nothing to replay: the local queue is in the database, and is restored with it. Restart any process that ran through the restore."}}}
		})
	}
	defer debug.SetGCPercent(debug.SetGCPercent(recoveryGCPercent))
	bar := newProgress(out.stderr, "Replaying commands", unknownTotal, progressbar.OptionShowCount())
	defer bar.clear()
	err = recovery.Run(ctx, recovery.Config{
		Store: parts.Store, Log: log, SkipLost: c.SkipLost, OutageGrace: domain.DurationOf(c.OutageGrace), Progress: bar.add,
		Deliver: func(report *recovery.Report) error {
			return show(bar.shareWith(out.stdout), c.jsonFlag, report, describeRecovery)
		},
	})
	if missing, is := errors.AsType[*recovery.MissingError](err); is {
		return errors.Join(err, show(out.stdout, c.jsonFlag, missing, describeMissing))
	}
	return err
}

func describeMissing(refusal *recovery.MissingError) []table {
	rows := table{{"MISSING", "WHAT IT NEEDS"}}
	for _, missing := range refusal.Missing {
		rows.add(missing.Subject(), missing.Need)
	}
	return []table{rows}
}

func describeRecovery(report *recovery.Report) (tables []table) {
	if !report.Recovered {
		return []table{{{"Nothing to recover: the database has all that the consumers have committed."}}}
	}
	if len(report.Differences) > 0 {
		rows := table{{"ORDER", "REFUND", "ANNOUNCED", "NOW"}}
		for _, differs := range report.Differences {
			rows.add(string(differs.OrderID), string(differs.RefundID), spellOutcome(differs.Announced), spellOutcome(differs.Now))
		}
		tables = append(tables, rows)
	}
	var summary table
	for _, loss := range report.Lost {
		summary.add(fmt.Sprintf("Went on without %s.", loss))
	}
	summary.add(fmt.Sprintf("Replayed: %d. Parked: %d. Outcomes that differ from what was announced: %d.", report.Replayed, report.Parked, len(report.Differences)))
	if report.ExpiryHeld {
		summary.add("Payments may be lost, so expiry is held. Once they have been sent again, run pintuan expiry release.")
	}
	summary.add("The consumers can start.")
	return append(tables, summary)
}

func spellOutcome(outcome recovery.Outcome) string {
	if outcome.Status == "" {
		return "none"
	}
	spelled := fmt.Sprintf("%s, amount %d", withReason(outcome.Status, outcome.Reason), outcome.Amount)
	if outcome.GroupID != "" {
		spelled += ", group " + string(outcome.GroupID)
	}
	return spelled
}
