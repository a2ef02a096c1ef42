package rabbitmq

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"
)

// server holds the settings for connecting. Only address may be logged, because url contains the password.
type server struct {
	url     string
	address string
	secure  bool
	// tls may be nil even if secure is true. The client then takes its TLS settings from the URL.
	tls *tls.Config
}

// parseServer parses the URL. It never returns a parser's own error, which would quote the password.
func parseServer(raw string, secure *tls.Config) (server, error) {
	raw = strings.TrimSpace(raw)
	uri, err := amqp.ParseURI(raw)
	if err != nil || !hasUnambiguousHost(raw) {
		return server{}, errors.New("RabbitMQ" + hostHint(raw) +
			": the URL must look like amqp://user:password@host:5672/vhost, with characters such as @ / ? # % in the password percent-encoded")
	}
	s := server{url: raw, address: net.JoinHostPort(uri.Host, strconv.Itoa(uri.Port)), secure: uri.Scheme == "amqps", tls: secure}
	// In both cases the client would silently ignore some TLS settings.
	switch inURL := uri.CACertFile+uri.CertFile+uri.KeyFile+uri.ServerName != ""; {
	case !s.secure && (inURL || secure != nil):
		return server{}, s.failed("open", errors.New("TLS settings are given, but the URL is plain: start it with amqps://"))
	case inURL && secure != nil:
		return server{}, s.failed("open", errors.New("TLS settings are given both in the URL and beside it"))
	}
	return s, nil
}

// hasUnambiguousHost is false if an "@" follows the host. That means that an unescaped
// "/", "?" or "#" ended the password early, and the supposed port is part of it.
func hasUnambiguousHost(raw string) bool {
	u, err := url.Parse(raw)
	return err == nil && u.Hostname() != "" && !strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@")
}

// hostHint returns the host of a malformed URL for an error message, or "" if it cannot be separated from the password.
func hostHint(raw string) string {
	if at := strings.LastIndex(raw, "@"); at >= 0 {
		raw = "//" + raw[at+1:]
	}
	if u, err := url.Parse(raw); err == nil && u.Host != "" {
		return " at " + u.Host
	}
	return ""
}

// failed wraps err with the server's address and the action. It returns nil if err is nil.
func (s server) failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("RabbitMQ at %s: %s: %w", s.address, action, err)
}
