package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

// IsDown reports whether err came of brokers that cannot be reached or have no leader yet, so that waiting may mend it.
func IsDown(err error) bool {
	if isRefusal(err) {
		return mayHeal(err)
	}
	return broker.Unreachable(err) || errors.Is(err, protocol.ErrNoLeader)
}

// greet fails unless a broker answers, in a version that works.
func (l *Log) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, wire.RequestTimeout)
	defer cancel()
	reply, err := l.client.ApiVersions(ctx, new(kafkago.ApiVersionsRequest))
	if err != nil {
		return fmt.Errorf("cannot reach Kafka at %s: %w", l.address(), err)
	}
	// A broker does not tell its release. This version of Fetch came with 2.1, as did that of Metadata.
	if !slices.ContainsFunc(reply.ApiKeys, func(api kafkago.ApiVersionsResponseApiKey) bool {
		return api.ApiKey == int(protocol.Fetch) && api.MaxVersion >= wire.FetchVersion
	}) {
		return fmt.Errorf("the Kafka broker at %s is too old: Pintuan needs 2.1 or newer", l.address())
	}
	_, err = l.describe(ctx, l.topics()...)
	return err
}
