package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/webhook"
	"github.com/pintuan-go/pintuan/store"
)

type webhookFlags struct {
	WebhookURL        string     `placeholder:"URL" help:"Where events are posted."`
	WebhookSecret     string     `placeholder:"SECRET" help:"Signs them as Standard Webhooks: whsec_ and at least 24 random bytes in base64."`
	WebhookURLFile    secretFile `placeholder:"FILE" help:"A file that holds --webhook-url."`
	WebhookSecretFile secretFile `placeholder:"FILE" help:"A file that holds --webhook-secret."`
	WebhookTypes      []string   `placeholder:"TYPE" help:"Post only these: event types, or prefixes such as pintuan.order.*."`
	WebhookSince      string     `placeholder:"TIME" help:"Skip events from before this RFC 3339 time. Without it, a new webhook gets all that the queue still holds."`
	WebhookGroup      string     `default:"${webhookGroup}" help:"The reader group that keeps the webhook's place. A new one starts at the oldest event."`
}

func (f webhookFlags) webhook() (webhook.Config, error) {
	config := webhook.Config{URL: strings.TrimSpace(f.WebhookURL), Secret: f.WebhookSecret, Types: f.WebhookTypes, Group: f.WebhookGroup}
	if config.URL == "" && (f.WebhookSecret+f.WebhookSince != "" || len(f.WebhookTypes) > 0) {
		return config, errors.New("--webhook-url is required with the other --webhook flags")
	}
	var since domain.Time
	if f.WebhookSince != "" && since.UnmarshalText([]byte(f.WebhookSince)) != nil {
		return config, errors.New("--webhook-since must be a time with an offset, such as 2027-11-11T00:00:00+08:00")
	}
	config.Since = since
	return config, nil
}

type webhooksCommand struct {
	List   listWebhooksCommand   `cmd:"" help:"Print the events that the webhook refused for a day, one JSON object a line."`
	Replay replayWebhooksCommand `cmd:"" help:"Have a running server post parked events again."`
}

type listWebhooksCommand struct{ databaseFlags }

func (c *listWebhooksCommand) Run(ctx context.Context, out terminal) error {
	return c.withStore(ctx, func(db *store.Store) error {
		return eachItem(ctx, webhook.DeliveriesOf(db).Parked, func(delivery *webhook.Delivery) error { return printJSON(out.stdout, delivery) })
	})
}

type replayWebhooksCommand struct {
	databaseFlags
	EventIDs []string `arg:"" optional:"" name:"event-id" help:"The events to replay."`
	All      bool     `env:"-" help:"Replay every parked event."`
}

func (c *replayWebhooksCommand) Run(ctx context.Context, out terminal) error {
	if c.All == (len(c.EventIDs) > 0) {
		return cannotRunError{errors.New("give event ids or --all, but not both")}
	}
	return c.withStore(ctx, func(db *store.Store) error {
		count, err := c.replay(ctx, db)
		fmt.Fprintf(out.stdout, "Parked events due again: %d.\n", count)
		if err == nil && count < len(c.EventIDs) {
			return fmt.Errorf("%d of the ids named no parked event", len(c.EventIDs)-count)
		}
		return err
	})
}

func (c *replayWebhooksCommand) replay(ctx context.Context, db *store.Store) (int, error) {
	if c.All {
		return webhook.DeliveriesOf(db).ReplayAll(ctx)
	}
	return webhook.DeliveriesOf(db).Replay(ctx, c.EventIDs)
}
