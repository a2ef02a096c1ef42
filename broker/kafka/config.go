package kafka

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"math"
	"regexp"

	"github.com/pintuan-go/pintuan/broker"
)

// Config says where the log is. Only URL is required.
type Config struct {
	// URL names one or more brokers: kafka://host:9092,host2:9092, or kafka+tls:// for TLS.
	// With user:password@ before the first host it logs in, by SCRAM-SHA-512 unless
	// it ends in ?sasl=scram-sha-256 or ?sasl=plain.
	//
	// The option tls-name=NAME is for brokers whose certificate does not match their host
	// name. The certificate must then match NAME, and its common name counts. tls-name=*
	// accepts any name, and requires TLS.RootCAs. The certificate chain is always verified.
	URL string
	// TLS is for a kafka+tls:// URL, and is an error with any other. Default:
	// each broker's host name is verified against the system's roots.
	TLS *tls.Config
	// Namespace is the prefix of every topic and consumer group. Default: "group-buying".
	Namespace string
	// Logger receives warnings about failures that are being retried, and about quotas. Default: none.
	Logger *slog.Logger
	// Partitions of each topic that Migrate creates. It caps how many consumers
	// share a lane. An existing topic keeps its own. Default: 8.
	Partitions int
	// Replicas of each topic that Migrate creates. From 3 up, a write needs two
	// of them. Default: 3, or every broker of a smaller cluster.
	Replicas int
}

// Kafka allows up to 249 of these characters in a topic name.
var namespacePattern = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,200}$`)

func (c Config) withDefaults() (Config, error) {
	c.Namespace = cmp.Or(c.Namespace, broker.DefaultNamespace)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	c.Partitions = cmp.Or(c.Partitions, 8)
	switch {
	case !namespacePattern.MatchString(c.Namespace):
		return c, fmt.Errorf("namespace %q must be 1 to 200 ASCII letters, digits, dots, hyphens or underscores", c.Namespace)
	case c.Partitions < 0 || c.Partitions > math.MaxInt16:
		return c, fmt.Errorf("partitions must be from 1 to %d, not %d", math.MaxInt16, c.Partitions)
	case c.Replicas < 0 || c.Replicas > math.MaxInt16:
		return c, fmt.Errorf("replicas must be from 1 to %d, not %d", math.MaxInt16, c.Replicas)
	}
	return c, nil
}
