// Package kafkadelay is a broker.Timer on Kafka alone.
//
// Each partition of its topic has a fixed delay, from none to 7.3 hours. The delays form a ladder, and
// each is called a rung. A partition's reader sleeps until the first record is due, so a short delay
// never waits behind a long one. A wake-up is written to the longest rung that fits its remaining time.
//
// Most wake-ups therefore fire early, and the receiver must set them again, as broker.Timer
// requires. The remaining time is recomputed at each hop, so lateness does not add up.
package kafkadelay

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka"
	"github.com/pintuan-go/pintuan/domain"
)

const (
	// maxActivities keeps a record far below broker.MaxRecordBytes.
	maxActivities = 1024
	// maxBatch bounds the wake-ups of one call to fire.
	maxBatch = 4096
)

// Timer is safe for concurrent use.
type Timer struct {
	topic  *kafka.Delayed
	logger *slog.Logger
}

var _ broker.Timer = (*Timer)(nil)

// Open checks that a broker answers. It creates nothing: see Migrate. It ignores config.Partitions.
func Open(ctx context.Context, config kafka.Config) (*Timer, error) {
	topic, err := kafka.OpenDelayed(ctx, config, ladder())
	if err != nil {
		return nil, err
	}
	return &Timer{topic: topic, logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler))}, nil
}

// Migrate creates the topic if it is missing. It is safe to repeat, and to run twice at once.
func (t *Timer) Migrate(ctx context.Context) error { return t.topic.Migrate(ctx) }

// Check returns nil if a broker answers, and the topic is as Migrate leaves it.
func (t *Timer) Check(ctx context.Context) error { return t.topic.Check(ctx) }

// Close closes the connections. End every Receive first. Wake-ups stay on the server.
func (t *Timer) Close() error { return t.topic.Close() }

// Set implements broker.Timer. It returns nil once the wake-ups are durable.
func (t *Timer) Set(ctx context.Context, now domain.Time, wakeups []broker.Wakeup) error {
	var records []broker.Record
	for _, wakeup := range wakeups {
		position := broker.Position{Partition: rungFor(wakeup.At.Sub(now))}
		for activities := range slices.Chunk(wakeup.Activities, maxActivities) {
			value, err := json.Marshal(broker.Wakeup{At: wakeup.At, Activities: activities})
			if err != nil {
				return err
			}
			records = append(records, broker.Record{Value: value, Position: position})
		}
	}
	return t.topic.Append(ctx, records)
}

// Receive implements broker.Timer. A rebalance cancels fire's context, and the wake-ups that
// it had not finished fire again. A record that cannot be decoded is logged and dropped.
func (t *Timer) Receive(ctx context.Context, fire func(context.Context, []broker.Wakeup) error) error {
	err := t.topic.Consume(ctx, func(ctx context.Context, reader broker.Reader) error {
		for {
			if err := t.fireNext(ctx, reader, fire); err != nil {
				return err
			}
		}
	})
	if ctx.Err() == nil {
		return err
	}
	return nil
}

func (t *Timer) fireNext(ctx context.Context, reader broker.Reader, fire func(context.Context, []broker.Wakeup) error) error {
	records, err := reader.Fetch(ctx, maxBatch)
	if err != nil {
		return err
	}
	if wakeups := t.decode(ctx, records); len(wakeups) > 0 {
		if err := fire(ctx, wakeups); err != nil {
			return err
		}
	}
	return reader.Commit(ctx, records)
}

func (t *Timer) decode(ctx context.Context, records []broker.Record) (wakeups []broker.Wakeup) {
	for _, record := range records {
		var wakeup broker.Wakeup
		if err := json.Unmarshal(record.Value, &wakeup); err != nil {
			t.logger.ErrorContext(ctx, "dropping a timer record that cannot be decoded", "position", record.Position, "cause", err)
			continue
		}
		wakeups = append(wakeups, wakeup)
	}
	return wakeups
}
