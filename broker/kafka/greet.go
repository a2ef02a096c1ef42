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

// IsDown reports whether err means that the brokers are unreachable or have no leader yet, so that a later attempt may succeed.
func IsDown(err error) bool {
	if isBrokerError(err) {
		return isRetriable(err)
	}
	return broker.Unreachable(err) || errors.Is(err, protocol.ErrNoLeader)
}

// checkBroker checks that a broker answers, and that its version is supported.
func (l *Log) checkBroker(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, wire.RequestTimeout)
	defer cancel()
	reply, err := l.client.ApiVersions(ctx, new(kafkago.ApiVersionsRequest))
	if err != nil {
		return fmt.Errorf("cannot reach Kafka at %s: %w", l.address(), err)
	}
	// A broker does not report its release, so check for the Fetch version
	// that came with 2.1. The Metadata version that we use came with it.
	if !slices.ContainsFunc(reply.ApiKeys, func(api kafkago.ApiVersionsResponseApiKey) bool {
		return api.ApiKey == int(protocol.Fetch) && api.MaxVersion >= wire.FetchVersion
	}) {
		return fmt.Errorf("the Kafka broker at %s is too old: Pintuan needs 2.1 or newer", l.address())
	}
	_, err = l.describe(ctx, l.topics()...)
	return err
}
