//go:build e2e

package kafka

import (
	"errors"
	"testing"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

func TestCommandsAreKeptForRetentionASegmentAndAMargin(t *testing.T) {
	t.Parallel()
	log := migrated(t, 1)
	const now = domain.Time(100 * domain.Day)
	var since domain.Time
	must(t, log.retry(t.Context(), "ask", func() (err error) {
		since, err = log.CommandsKeptSince(t.Context(), now)
		return err
	}))
	// A broker's default segment.ms is 7 days.
	if now.Sub(since) != (14+7+1)*domain.Day {
		t.Errorf("%s keeps commands for %v", log.Topic(broker.OrderLane), now.Sub(since))
	}
}

func TestUnlimitedOrRefusedRetentionIsUnsupported(t *testing.T) {
	t.Parallel()
	topic := func(policy, kept string) kafkago.DescribeConfigResponseResource {
		return kafkago.DescribeConfigResponseResource{ConfigEntries: []kafkago.DescribeConfigResponseConfigEntry{
			{ConfigName: "cleanup.policy", ConfigValue: policy}, {ConfigName: "retention.ms", ConfigValue: kept}, {ConfigName: "segment.ms", ConfigValue: "1"},
		}}
	}
	for _, resource := range []kafkago.DescribeConfigResponseResource{
		topic("delete", "-1"), topic("delete", "9223372036854775807"), topic("compact", "5"), {Error: kafkago.TopicAuthorizationFailed}, {},
	} {
		if _, err := lifetimeIn(&kafkago.DescribeConfigsResponse{Resources: []kafkago.DescribeConfigResponseResource{resource}}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%v: got %v", resource, err)
		}
	}
}
