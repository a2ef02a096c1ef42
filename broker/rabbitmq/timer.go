// Package rabbitmq is a broker.Timer on RabbitMQ's queue TTLs and dead-lettering. It needs 4.0 or newer, and no plug-in.
//
// RabbitMQ expires only the head of a queue. So each delay queue has a single TTL, and a short delay never waits
// behind a long one. The TTLs form a ladder, whose rungs double from 25 ms to 19 days. Every delay queue dead-letters
// to one ready queue. A wake-up is sent to the longest rung that expires no more than 25 ms after it is due.
//
// Most wake-ups therefore fire early, and the receiver must set them again, as broker.Timer
// requires. Each hop at least halves the remaining time. That time is recomputed at each
// hop, so lateness does not add up, and an outage delays only the hop in progress.
package rabbitmq

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/pintuan-go/pintuan/broker"
)

// maxNamespaceBytes leaves room for a suffix within AMQP's 255 bytes for a name.
const maxNamespaceBytes = 200

// Config configures Open.
type Config struct {
	// URL is amqp://user:password@host:5672/vhost, or amqps:// for TLS. It is required.
	URL string
	// TLS is for an amqps:// URL, and is an error with any other. By default the
	// host name is verified against the system's roots.
	TLS *tls.Config
	// Namespace is the prefix of the exchange and of every queue. The default is broker.DefaultNamespace.
	Namespace string
	// Logger receives reports of dropped messages, and of queues that were declared again. By default they are discarded.
	Logger *slog.Logger
}

// Timer is safe for concurrent use. After a failure, the next call dials again.
type Timer struct {
	server   server
	topology topology
	logger   *slog.Logger

	// A memory or disk alarm blocks any connection that publishes, so publishing has a connection of its own.
	publishing, declaring *link

	closed    chan struct{}
	closeOnce sync.Once
}

var _ broker.Timer = (*Timer)(nil)

var errClosed = errors.New("the timer is closed")

// Open connects and logs in, but declares nothing: see Migrate. Its errors never hold the password.
func Open(ctx context.Context, config Config) (*Timer, error) {
	server, err := parseServer(config.URL, config.TLS)
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(config.Namespace, broker.DefaultNamespace)
	if len(namespace) > maxNamespaceBytes || strings.HasPrefix(namespace, "amq.") {
		return nil, server.failed("open", fmt.Errorf(`the namespace must have at most %d bytes and not start with "amq."`, maxNamespaceBytes))
	}
	t := &Timer{
		server:     server,
		topology:   topology{namespace},
		logger:     cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		publishing: newLink(server, namespace+" publishing"),
		declaring:  newLink(server, namespace+" declaring"),
		closed:     make(chan struct{}),
	}
	if err := t.declaring.use(ctx, func(s *session) error { return checkVersion(s.connection.Properties) }); err != nil {
		return nil, server.failed("connect", server.explain(ctx, err))
	}
	return t, nil
}

// Migrate declares the exchange and the queues. It is safe to repeat, and to run twice at once.
// For a user who may not declare them, it is enough that they exist.
func (t *Timer) Migrate(ctx context.Context) error {
	err := t.declaring.use(ctx, t.topology.declare)
	if isRefused(err) {
		missing := t.declaring.use(ctx, t.topology.check)
		if missing == nil {
			return nil
		}
		err = fmt.Errorf("%w, and this user may not declare it: have an administrator run `pintuan migrate`: %w", missing, err)
	}
	return t.server.failed("declare the timer queues", err)
}

// Check returns nil if the server answers, and the exchange and every queue exist. It changes nothing.
func (t *Timer) Check(ctx context.Context) error {
	return t.server.failed("check the timer queues", t.declaring.use(ctx, t.topology.check))
}

// Close fails the calls under way and all later ones. Wake-ups stay on the server. It always returns nil.
func (t *Timer) Close() error {
	t.closeOnce.Do(func() {
		close(t.closed)
		t.publishing.close()
		t.declaring.close()
	})
	return nil
}

// withRedeclare runs attempt. If that fails because the exchange, a queue
// or a binding is missing, it declares them and tries once more.
func (t *Timer) withRedeclare(ctx context.Context, attempt func() error) error {
	err := attempt()
	if !isMissing(err) {
		return err
	}
	t.logger.WarnContext(ctx, "declaring missing timer queues", "address", t.server.address, "cause", err)
	if failure := t.declaring.use(ctx, t.topology.declare); failure != nil {
		return fmt.Errorf("%w, and declaring it failed: %w", err, failure)
	}
	return attempt()
}
