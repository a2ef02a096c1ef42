package subscriber

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/retry"
)

const (
	fetchLimit = 500
	firstPause = 50 * time.Millisecond
)

// read commits each record after its handler, so that a restart repeats as little as it can.
func (s *Subscriber) read(ctx context.Context, reader broker.Reader) error {
	for {
		records, err := reader.Fetch(ctx, fetchLimit)
		if err != nil {
			return err
		}
		for i, record := range records {
			if err := s.deliver(ctx, record); err != nil {
				return err
			}
			if err := reader.Commit(context.WithoutCancel(ctx), records[i:i+1]); err != nil {
				return err
			}
		}
	}
}

// deliver reads the type first, since a future type's data may have any shape.
func (s *Subscriber) deliver(ctx context.Context, record broker.Record) error {
	var head struct {
		Type domain.EventType `json:"type"`
	}
	switch err := json.Unmarshal(record.Value, &head); {
	case err != nil:
		return s.unreadable(ctx, record, err)
	case head.Type == "":
		return s.unreadable(ctx, record, errors.New("it has no type"))
	case !slices.Contains(s.config.Types, head.Type):
		return nil
	}
	event, err := broker.DecodeEvent(record)
	if err != nil {
		return s.unreadable(ctx, record, err)
	}
	return s.handle(ctx, s.config.Logger.With("event", event.ID, "type", event.Type), func() error { return s.config.Handle(ctx, event) })
}

func (s *Subscriber) unreadable(ctx context.Context, record broker.Record, cause error) error {
	at := record.Position
	if s.config.Unreadable == nil {
		return fmt.Errorf("%w: offset %d of partition %d is not an event, and Config.Unreadable is not set: %w", broker.ErrFatal, at.Offset, at.Partition, cause)
	}
	return s.handle(ctx, s.config.Logger.With("partition", at.Partition, "offset", at.Offset), func() error { return s.config.Unreadable(ctx, record, cause) })
}

func (s *Subscriber) handle(ctx context.Context, logger *slog.Logger, handler func() error) error {
	return s.retry(ctx, logger, func() error {
		err := handler()
		if errors.Is(err, ErrSkip) {
			logger.WarnContext(ctx, "skipped an event", "error", err)
			return nil
		}
		return err
	})
}

// retry calls try until it succeeds or ctx ends.
func (s *Subscriber) retry(ctx context.Context, logger *slog.Logger, try func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return retry.Policy{FirstPause: min(firstPause, s.config.MaxPause), LongestPause: s.config.MaxPause, Warn: func(err error) {
		logger.WarnContext(ctx, "failed, and will keep trying", "error", err)
	}}.Do(ctx, try)
}
