package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/status"
)

type statusCommand struct {
	backendFlags
	jsonFlag
}

// Run prints what it could read, and then fails if that is not all.
func (c *statusCommand) Run(ctx context.Context, out terminal) error {
	config := c.config(out)
	config.WithoutTimer = true
	parts, outages, err := backend.OpenEach(ctx, config)
	if err != nil {
		return err
	}
	defer parts.Close()
	reading, err := status.Read(ctx, parts.Store, parts.Log)
	if len(outages) > 0 {
		err = nil // it would only say that they are not connected
	}
	for _, outage := range outages {
		err = errors.Join(err, outage.Err)
	}
	return errors.Join(show(out.stdout, c.jsonFlag, &reading, describeStatus), err)
}

func describeStatus(reading *status.Reading) (tables []table) {
	if queue := reading.Queue; queue != nil {
		row := func(name string, lane status.LaneReading) []string {
			return []string{name, fmt.Sprint(lane.Appended), fmt.Sprint(lane.Backlog), spellAge(lane.AgeMs)}
		}
		tables = append(tables, table{{"LANE", "APPENDED", "BACKLOG", "OLDEST"}, row("order", queue.Order), row("control", queue.Control)})
	}
	var rest table
	if db := reading.Database; db != nil {
		rest = table{
			{"Database time", db.Time.String()},
			{"Oldest in outbox", fmt.Sprintf("events %s, timer %s", spellAge(db.Outbox.EventsAgeMs), spellAge(db.Outbox.TimerAgeMs))},
			{"Parked messages", fmt.Sprintf("%s waiting, %s failed", spellCount(db.Parked.Waiting), spellCount(db.Parked.Failed))},
			{"Refunds", fmt.Sprintf("%s due, %s in review", spellCount(db.Refunds.Due), spellCount(db.Refunds.Review))},
			{"Oldest due refund", spellAge(db.Refunds.OldestDueAgeMs)},
			{"Expiry", describeHold(db.Expiry)},
		}
	}
	if reading.Halt != nil {
		rest.add("Halted", reading.Halt.Detail)
	}
	for _, part := range reading.Unavailable {
		rest.add("Unavailable", string(part))
	}
	return append(tables, rest)
}

func spellAge(ms int64) string {
	if ms == 0 {
		return "-"
	}
	return (time.Duration(ms) * time.Millisecond).String()
}

func spellCount(count int64) string {
	if count >= ledger.StatusCountLimit {
		return fmt.Sprint(count, " or more")
	}
	return fmt.Sprint(count)
}
