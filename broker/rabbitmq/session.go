package rabbitmq

import (
	"context"
	"fmt"
	"net"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	// dialTimeout allows for the 3 s that the server takes to refuse a login.
	dialTimeout = 10 * time.Second
	// callTimeout bounds an exchange with the server when the caller's context doesn't.
	callTimeout  = 30 * time.Second
	closeTimeout = time.Second
)

var (
	errNoHandshake = fmt.Errorf("no answer in %v", dialTimeout)
	errNoAnswer    = fmt.Errorf("no answer in %v; a memory or disk alarm may be blocking the server", callTimeout)
)

// session is a connection with one channel in confirm mode, for one goroutine at a time.
type session struct {
	// socket is kept because the client's calls take no deadline. Closing it is the only way to interrupt them.
	socket     net.Conn
	connection *amqp.Connection
	channel    *amqp.Channel
	returns    chan amqp.Return
	failure    chan *amqp.Error
}

// dial opens a session. name appears in the server's list of connections.
func (s server) dial(ctx context.Context, name string) (*session, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, dialTimeout, errNoHandshake)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	opened := &session{socket: socket}
	if err := opened.runWithTimeout(ctx, func(*session) error { return opened.handshake(s, name) }); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return opened, nil
}

func (s *session) handshake(to server, name string) (err error) {
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("pintuan " + name)
	s.connection, err = amqp.DialConfig(to.url, amqp.Config{
		Properties:      properties,
		TLSClientConfig: to.tls.Clone(), // The client writes the host name into it.
		Dial:            func(string, string) (net.Conn, error) { return s.socket, nil },
	})
	if err != nil {
		return err
	}
	if s.channel, err = s.connection.Channel(); err != nil {
		return err
	}
	// Both channels have room for every event. A full one would stall the connection and lose the event.
	s.returns = s.channel.NotifyReturn(make(chan amqp.Return, maxUnconfirmed))
	s.failure = s.channel.NotifyClose(make(chan *amqp.Error, 1))
	return s.channel.Confirm(false)
}

// runWithTimeout runs call, and closes the socket if ctx ends or callTimeout
// passes first. After an error, the session can only be closed.
func (s *session) runWithTimeout(ctx context.Context, call func(*session) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errNoAnswer)
	defer cancel()
	stopWatching := context.AfterFunc(ctx, func() { _ = s.socket.Close() })
	err := call(s)
	if !stopWatching() {
		return context.Cause(ctx)
	}
	return err
}

// explain returns the reason why the channel closed, if it has. Otherwise it returns symptom.
func (s *session) explain(symptom error) error {
	if s.channel.IsClosed() {
		if reason := <-s.failure; reason != nil {
			return reason
		}
	}
	return symptom
}

// close closes the connection, which requeues its unacknowledged deliveries.
func (s *session) close() {
	cut := time.AfterFunc(closeTimeout, func() { _ = s.socket.Close() })
	defer cut.Stop()
	_ = s.connection.Close()
	_ = s.socket.Close()
}
