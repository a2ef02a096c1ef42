package kafka

import (
	"context"
	"errors"
	"io"
	"net"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"

	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

// quotaTransport is the client's transport. It records the throttle time of each write.
type quotaTransport struct {
	*kafkago.Transport
	writes *wire.Throttle
}

func (t quotaTransport) RoundTrip(ctx context.Context, address net.Addr, request kafkago.Request) (kafkago.Response, error) {
	write, is := request.(*produce.Request)
	if !is {
		return t.Transport.RoundTrip(ctx, address, request)
	}
	call := &produceCall{Request: write, clientID: t.ClientID}
	reply, err := t.Transport.RoundTrip(ctx, address, call)
	if errors.Is(err, wire.ErrMuted) {
		t.writes.Pause(ctx, call.reply.ThrottleTimeMs)
		return call.reply, nil
	}
	return reply, err
}

// produceCall is a Produce request that closes its connection if the reply is throttled. See wire.Throttle.
type produceCall struct {
	*produce.Request
	clientID string
	version  int16
	reply    *produce.Response
}

func (c *produceCall) Required(versions map[protocol.ApiKey]int16) bool {
	c.version = versions[protocol.Produce]
	return true
}

func (c *produceCall) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	reply, err := protocol.RoundTrip(conn, c.version, 0, c.clientID, c.Request)
	if c.reply, _ = reply.(*produce.Response); err == nil && c.reply.ThrottleTimeMs > 0 {
		return nil, wire.ErrMuted
	}
	return reply, err
}
