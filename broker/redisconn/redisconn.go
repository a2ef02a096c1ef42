// Package redisconn connects the Redis back ends to their server.
package redisconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/pintuan-go/pintuan/broker"
)

// Timeout bounds the wait for one reply.
const Timeout = 10 * time.Second

// LuaNow starts a script: it sets now to the server's clock, in milliseconds.
const LuaNow = `
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
`

// LuaDraining is the first line of a script that must run even when the server is out of memory, because it helps to free some.
const LuaDraining = "#!lua flags=allow-oom\n"

// Config says where the server is. Only URL is required.
type Config struct {
	// URL is redis://user:password@host:6379/0, or rediss:// for TLS.
	URL string
	// TLS is for a rediss:// URL, and is an error with any other. By default the
	// host name is verified against the system's roots.
	TLS *tls.Config
	// Namespace is the prefix of every key. The default is broker.DefaultNamespace.
	Namespace string
}

// Conn is a pool of connections that never sends a command twice.
type Conn struct {
	*redis.Client
	namespace string
}

// Open connects and logs in. Its errors never hold the password.
func Open(ctx context.Context, config Config) (*Conn, error) {
	options, err := parse(config)
	if err != nil {
		return nil, err
	}
	// A resent XADD would repeat a record, and a resent read would skip the first reply.
	options.MaxRetries, options.DialerRetries = -1, 1
	options.Protocol, options.ContextTimeoutEnabled = 2, true
	options.ReadTimeout, options.WriteTimeout = Timeout, Timeout
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	c := &Conn{Client: redis.NewClient(options), namespace: cmp.Or(config.Namespace, broker.DefaultNamespace)}
	// The client honours a context's deadline, but not its cancellation, so close the client to interrupt it.
	keepOpen := context.AfterFunc(ctx, func() { _ = c.Close() })
	if err = c.checkServer(ctx); !keepOpen() {
		return nil, c.Failed("connect", ctx.Err())
	}
	if err != nil {
		return nil, errors.Join(c.Failed("connect", err), c.Close())
	}
	return c, nil
}

// IsDown reports whether err means that the server is unreachable, is loading its data, has
// too many clients, or is a replica (as during a failover). A later attempt may then succeed.
func IsDown(err error) bool {
	return broker.Unreachable(err) || redis.IsLoadingError(err) || redis.IsMaxClientsError(err) || redis.IsReadOnlyError(err) || redis.IsMasterDownError(err)
}

// parse parses the URL. It never returns a parser's own error, which could quote the password. It rejects an "@" after
// the host: that means that an unescaped character ended the password early, and the supposed host is part of it.
func parse(config Config) (*redis.Options, error) {
	malformed := errors.New("the URL of Redis must look like redis://user:password@host:6379/0, " +
		"with characters such as @ / ? # % in the password percent-encoded")
	u, err := url.Parse(strings.TrimSpace(config.URL))
	if err != nil || u.Hostname() == "" || u.RawQuery+u.Fragment != "" || strings.Contains(u.Path, "@") {
		return nil, malformed
	}
	options, err := redis.ParseURL(u.String())
	switch {
	case err != nil || options.Network != "tcp":
		return nil, malformed
	case config.TLS == nil:
	case options.TLSConfig == nil:
		return nil, errors.New("TLS settings are given, but the URL of Redis is plain: start it with rediss://")
	default:
		options.TLSConfig = config.TLS.Clone()
	}
	return options, nil
}

func (c *Conn) checkServer(ctx context.Context) error {
	info, err := c.InfoMap(ctx).Result()
	switch {
	case broker.HungUp(err) && c.Options().TLSConfig == nil:
		return broker.JudgeHangUp(ctx, fmt.Errorf("%w; if this port wants TLS, start the URL with rediss://", err), c.Options().Addr)
	case err == nil && info["Cluster"]["cluster_enabled"] == "1":
		return errors.New("cluster-enabled is yes, and Redis Cluster is not supported")
	case err == nil:
		return checkVersion(info["Server"]["redis_version"])
	}
	return err
}

// checkVersion rejects a server older than 7.2, which lacks WAITAOF or features that the scripts use.
func checkVersion(version string) error {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || cmp.Or(major-7, minor-2) < 0 {
		return fmt.Errorf("its version is %q, and Pintuan needs 7.2 or newer", version)
	}
	return nil
}

// Key returns name with the namespace as its prefix.
func (c *Conn) Key(name string) string { return c.namespace + ":" + name }

// Failed wraps err with the action and the server's address. It returns nil if err is nil.
func (c *Conn) Failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s on Redis at %s: %w", action, c.Options().Addr, err)
}
