package kafka

import (
	"context"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
	"github.com/pintuan-go/pintuan/domain"
)

const timerLane broker.Lane = "timer"

// Delayed is the topic <namespace>-timer-topic, in which each partition delays its records by a fixed
// time. The records of a partition therefore become due in the order in which they were appended.
type Delayed struct{ log *Log }

// OpenDelayed is Open for a topic with a partition for each delay. It ignores config.Partitions.
func OpenDelayed(ctx context.Context, config Config, delays []domain.Duration) (*Delayed, error) {
	config.Partitions = len(delays)
	log, err := openLog(ctx, config, delays)
	if err != nil {
		return nil, err
	}
	return &Delayed{log}, nil
}

// Migrate creates the topic if it is missing. It is safe to repeat, and to run twice at once.
func (d *Delayed) Migrate(ctx context.Context) error {
	if err := d.log.Migrate(ctx); err != nil {
		return err
	}
	return d.Check(ctx)
}

// Check asks a broker whether the topic exists, with a partition for each delay.
func (d *Delayed) Check(ctx context.Context) error {
	if _, err := d.log.Partitions(ctx, timerLane); err != nil {
		return err
	}
	return d.log.refuseCompaction(ctx)
}

// Close fails the appends under way and closes the connections. End every Consume first.
func (d *Delayed) Close() error { return d.log.Close() }

// Append returns nil once every record is durable. Each one's Position.Partition is the index of its delay.
func (d *Delayed) Append(ctx context.Context, records []broker.Record) error {
	return d.log.Append(ctx, timerLane, records)
}

// Consume is like Log.Consume, but its Reader delivers a record only after its delay. The wait blocks
// neither other partitions nor a rebalance. Records that Kafka has deleted are skipped, with a warning.
func (d *Delayed) Consume(ctx context.Context, work func(context.Context, broker.Reader) error) error {
	return d.log.Consume(ctx, timerLane, broker.ConsumerGroup, work)
}

func (l *Log) isDelayed() bool { return len(l.delays) > 0 }

func (l *Log) checkDelays(partitions int) error {
	if l.isDelayed() && partitions != len(l.delays) {
		return fmt.Errorf("topic %s has %d partitions, but needs %d, one for each delay: delete it and %w",
			l.Topic(timerLane), partitions, len(l.delays), errNotMigrated)
	}
	return nil
}

// dueAt returns the time, on this machine's clock, at which a record has waited for its partition's delay.
func (l *Log) dueAt(record broker.Record, fetchedAt time.Time) time.Time {
	if record.Position.Partition >= len(l.delays) {
		return fetchedAt
	}
	// The age cannot be negative, whatever the broker's clock says: the record was appended before it was fetched.
	age := max(fetchedAt.Sub(time.UnixMilli(int64(record.Time)-l.skew.Load())), 0)
	return fetchedAt.Add(l.delays[record.Position.Partition].Std() - age)
}

// warnOfLostTimers lets reading continue at the oldest record. Unlike a lost command, a lost timer needs no operator.
func (l *Log) warnOfLostTimers(ctx context.Context, partition wire.Partition, offset int64, _ kafkago.PartitionOffsets) error {
	l.config.Logger.WarnContext(ctx, "Kafka has lost timers; the sweep closes what they were for", "partition", partition.String(), "offset", offset)
	return nil
}
