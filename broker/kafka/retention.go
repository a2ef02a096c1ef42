package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

// deletionMargin allows for a broker's periodic check, and for clocks that differ.
const deletionMargin = domain.Day

// CommandsKeptSince returns a time before which all commands have been deleted from the log. The error
// wraps errors.ErrUnsupported if a topic keeps records for ever, or if Kafka refuses to show its settings.
func (l *Log) CommandsKeptSince(ctx context.Context, now domain.Time) (domain.Time, error) {
	var longest domain.Duration
	for _, lane := range []broker.Lane{broker.OrderLane, broker.ControlLane} {
		kept, err := l.lifetime(ctx, l.Topic(lane))
		if err != nil {
			return 0, fmt.Errorf("the retention of topic %s: %w", l.Topic(lane), err)
		}
		longest = max(longest, kept)
	}
	return now.Add(-longest - deletionMargin), nil
}

func (l *Log) lifetime(ctx context.Context, topic string) (domain.Duration, error) {
	reply, err := l.describeRetention(ctx, topic)
	if err != nil {
		return 0, err
	}
	return lifetimeIn(reply)
}

func (l *Log) describeRetention(ctx context.Context, topic string) (*kafkago.DescribeConfigsResponse, error) {
	return l.client.DescribeConfigs(ctx, &kafkago.DescribeConfigsRequest{Resources: []kafkago.DescribeConfigRequestResource{{
		ResourceType: kafkago.ResourceTypeTopic, ResourceName: topic, ConfigNames: []string{"cleanup.policy", "retention.ms", "segment.ms"},
	}}})
}

// refuseCompaction fails if a topic is compacted, which would keep only the last record of each activity. Migrate
// never creates such a topic, but an operator might. The check passes if this user may not read the topic's settings.
func (l *Log) refuseCompaction(ctx context.Context) error {
	for _, topic := range l.topics() {
		reply, err := l.describeRetention(ctx, topic)
		if err != nil {
			return fmt.Errorf("read the settings of topic %s: %w", topic, err)
		}
		for _, resource := range reply.Resources {
			for _, entry := range resource.ConfigEntries {
				if entry.ConfigName == "cleanup.policy" && strings.Contains(entry.ConfigValue, "compact") {
					return fmt.Errorf("%w: topic %s is compacted, which would drop records: set cleanup.policy=delete", broker.ErrFatal, topic)
				}
			}
		}
	}
	return nil
}

// lifetimeIn returns the longest that a record can be kept. That is retention.ms plus
// segment.ms, because a record is deleted only when the newest one in its segment has expired.
func lifetimeIn(reply *kafkago.DescribeConfigsResponse) (domain.Duration, error) {
	settings := map[string]string{}
	for _, resource := range reply.Resources {
		if resource.Error != nil && isRetriable(resource.Error) {
			return 0, resource.Error
		} else if resource.Error != nil {
			return 0, fmt.Errorf("%w (%w)", resource.Error, errors.ErrUnsupported)
		}
		for _, entry := range resource.ConfigEntries {
			settings[entry.ConfigName] = entry.ConfigValue
		}
	}
	// 48 bits hold thousands of years. A larger value is treated as "for ever", like -1.
	kept, keptErr := strconv.ParseUint(settings["retention.ms"], 10, 48)
	segment, segmentErr := strconv.ParseUint(settings["segment.ms"], 10, 48)
	if keptErr != nil || segmentErr != nil || !strings.Contains(settings["cleanup.policy"], "delete") {
		return 0, fmt.Errorf("no time limit follows from %v (%w)", settings, errors.ErrUnsupported)
	}
	return domain.Duration(kept + segment), nil //nolint:gosec // each has 48 bits
}
