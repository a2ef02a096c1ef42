package broker

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// probeTimeout is how long a port must stay open to a silent client to count as a running server.
const probeTimeout = time.Second

// Unreachable reports whether err means that a server refused the connection, closed it or timed out, so that
// a later attempt may succeed. It is false for a malformed address, a rejected certificate and ErrFatal.
func Unreachable(err error) bool {
	if errors.Is(err, ErrFatal) || errors.As(err, new(*net.AddrError)) {
		return false
	}
	// A TLS alert is also an OpError, but with a different Op.
	if failure, is := errors.AsType[*net.OpError](err); is {
		return failure.Op == "dial" || failure.Op == "read" || failure.Op == "write"
	}
	return HungUp(err) || errors.Is(err, context.DeadlineExceeded)
}

// HungUp reports whether err says that the other side closed the connection.
func HungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// JudgeHangUp returns the error hangUp, and marks it as ErrFatal if a server is running at one of the addresses.
//
// A server hangs up on a client that speaks the wrong protocol, and a proxy hangs up when its server is down.
// A connection that sends nothing tells them apart: only a running server keeps it open.
func JudgeHangUp(ctx context.Context, hangUp error, addresses ...string) error {
	verdict := hangUp
	for _, address := range addresses {
		conn, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, "tcp", address)
		if err != nil {
			continue
		}
		if !staysOpen(ctx, conn) {
			return hangUp
		}
		verdict = wrongProtocolError{hangUp}
	}
	return verdict
}

// staysOpen reports whether the server keeps conn open while nothing is sent. It closes conn.
func staysOpen(ctx context.Context, conn net.Conn) bool {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(probeTimeout))
	_, err := conn.Read(make([]byte, 1))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

type wrongProtocolError struct{ error }

func (e wrongProtocolError) Unwrap() []error { return []error{e.error, ErrFatal} }
