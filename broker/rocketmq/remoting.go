package rocketmq

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-json-experiment/json"
)

// The client's admin package cannot list brokers, ignores a broker's refusal to create a
// topic, and drops the context of a route query. So those few requests are made here.

type requestCode int

const (
	updateTopic     requestCode = 17
	getBrokerConfig requestCode = 26
	getMaxOffset    requestCode = 30
	getRoute        requestCode = 105
	listBrokers     requestCode = 106
)

const (
	replyOK      = 0
	replyNoTopic = 17

	requestTimeout = 10 * time.Second
	maxReplyBytes  = 16 << 20
)

var (
	errNoTopic     = errors.New("no running broker has the topic: start the broker, or run `pintuan migrate`")
	errNotRocketMQ = errors.New("the answer is not RocketMQ's")
)

type request struct {
	Code   requestCode       `json:"code"`
	Fields map[string]string `json:"extFields,omitempty"`
}

// askAny sends the request to each server in turn. It returns the first successful reply, or the last error.
func askAny(ctx context.Context, addresses []string, r request) (body []byte, err error) {
	for _, address := range addresses {
		if body, err = ask(ctx, address, r); err == nil {
			break
		}
	}
	return body, err
}

// ask makes one request on a connection of its own, and returns the reply's body.
func ask(ctx context.Context, address string, r request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if err := writeRequest(conn, r); err != nil {
		return nil, err
	}
	return readReply(conn)
}

// A frame is its length, the length of its JSON header, that header and a body.
func writeRequest(w io.Writer, r request) error {
	header, err := json.Marshal(r)
	if err != nil {
		return err
	}
	size := uint32(len(header)) //nolint:gosec // a header is a few hundred bytes
	frame := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, 4+size), size)
	_, err = w.Write(append(frame, header...))
	return err
}

func readReply(r io.Reader) ([]byte, error) {
	var sizes struct{ Frame, Header uint32 }
	if err := binary.Read(r, binary.BigEndian, &sizes); err != nil {
		return nil, fmt.Errorf("no answer: %w", err)
	}
	if sizes.Frame < 4 || sizes.Frame > maxReplyBytes || sizes.Header > sizes.Frame-4 {
		return nil, errNotRocketMQ
	}
	frame := make([]byte, sizes.Frame-4)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, fmt.Errorf("half an answer: %w", err)
	}
	var header struct {
		Code   int    `json:"code"`
		Remark string `json:"remark"`
	}
	if json.Unmarshal(frame[:sizes.Header], &header) != nil {
		return nil, errNotRocketMQ
	}
	switch header.Code {
	case replyOK:
		return frame[sizes.Header:], nil
	case replyNoTopic:
		return nil, errNoTopic
	default:
		return nil, fmt.Errorf("refused with code %d: %q", header.Code, header.Remark)
	}
}
