package rabbitmq

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pintuan-go/pintuan/broker"
)

// IsDown reports whether err means that the server is unreachable or shutting down, so that a later attempt may succeed.
func IsDown(err error) bool {
	if errors.Is(err, broker.ErrFatal) {
		return false
	}
	return broker.Unreachable(err) || hungUp(err) || hasCode(err, amqp.ConnectionForced, amqp.InternalError) ||
		errors.Is(err, errNoHandshake) || errors.Is(err, errNoAnswer)
}

// hungUp reports whether err has one of the codes that the client uses for a broken connection.
func hungUp(err error) bool { return hasCode(err, amqp.FrameError, amqp.ChannelError) }

func hasCode(err error, codes ...int) bool {
	failure, is := errors.AsType[*amqp.Error](err)
	return is && slices.Contains(codes, failure.Code)
}

// explain adds the likely cause to the error of a first connection.
func (s server) explain(ctx context.Context, err error) error {
	switch {
	case errors.As(err, new(tls.RecordHeaderError)):
		return fmt.Errorf("%w; this port seems to have no TLS", err)
	case hungUp(err) && !s.secure:
		return broker.JudgeHangUp(ctx, fmt.Errorf("%w; if this port wants TLS, start the URL with amqps://", err), s.address)
	}
	return err
}

// checkVersion rejects RabbitMQ 3. That version treats the ready queue's x-delivery-limit
// of -1 as a real limit, and so drops a wake-up that it should redeliver.
func checkVersion(server amqp.Table) error {
	version, _ := server["version"].(string)
	var major int
	if _, err := fmt.Sscanf(version, "%d.", &major); err == nil && major < 4 && server["product"] == "RabbitMQ" {
		return fmt.Errorf("its version is %q, which would drop wake-ups, and Pintuan needs 4.0 or newer: upgrade it, or use another timer", version)
	}
	return nil
}
