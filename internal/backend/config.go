package backend

import (
	"cmp"
	"errors"
	"log/slog"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pintuan-go/pintuan/broker"
)

// Defaults of Config. Together they are the embedded back end, which needs no server.
const (
	DefaultDataDir   = "./pintuan-data"
	DefaultQueue     = "local"
	DefaultTimer     = "heap"
	DefaultNamespace = broker.DefaultNamespace
)

// Config holds the flags of the same names, which is what errors call them.
type Config struct {
	// Database is a MySQL URL. Empty is SQLite in DataDir.
	Database  string
	DataDir   string
	Queue     string
	Timer     string
	Namespace string
	// DatabaseCA, QueueCA and TimerCA are PEM files. Empty is the system's roots.
	DatabaseCA, QueueCA, TimerCA string
	// Partitions and Replicas are those of the topics that Migrate creates. Zero is the log's default.
	Partitions, Replicas int
	// WithoutTimer leaves the timer unopened, for a process that runs no consumer.
	WithoutTimer bool
	// MustExist refuses to create the SQLite database.
	MustExist bool
	// Logger hears of failures that are being retried. Nil is slog.Default().
	Logger *slog.Logger
}

// Embedded reports whether the database is SQLite.
func (c Config) Embedded() bool { return strings.TrimSpace(c.Database) == "" }

// LocalQueue reports whether the log is a table in the database.
func (c Config) LocalQueue() bool {
	return strings.EqualFold(cmp.Or(strings.TrimSpace(c.Queue), DefaultQueue), DefaultQueue)
}

// File is the path of a file in the data dir.
func (c Config) File(name string) string {
	return filepath.Join(cmp.Or(c.DataDir, DefaultDataDir), name)
}

// namespacePattern is what every back end accepts at the start of a name.
var namespacePattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,63}$`)

// checked fills in the defaults. It quotes no value, since any may be a misplaced URL with a password.
func (c Config) checked() (Config, error) {
	c.Queue = cmp.Or(strings.TrimSpace(c.Queue), DefaultQueue)
	c.Timer = cmp.Or(strings.TrimSpace(c.Timer), DefaultTimer)
	c.Namespace = cmp.Or(strings.TrimSpace(c.Namespace), DefaultNamespace)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	switch {
	case !namespacePattern.MatchString(c.Namespace), strings.HasPrefix(c.Namespace, "amq."):
		return c, errors.New(`--namespace must be 1 to 64 ASCII letters, digits, dots, hyphens or underscores, and start with a letter or digit, but not with "amq."`)
	case strings.Contains(c.DataDir, "://"):
		return c, errors.New("--data-dir must be a directory, not a URL")
	case c.DatabaseCA != "" && c.Embedded():
		return c, errors.New("--database-ca needs --database to be a mysql+tls:// URL")
	case c.QueueCA != "" && !strings.Contains(c.Queue, "://"):
		return c, errors.New("--queue-ca needs --queue to be a URL with TLS, such as kafka+tls://")
	case c.TimerCA != "" && !strings.Contains(c.Timer, "://"):
		return c, errors.New("--timer-ca needs --timer to be a URL with TLS, such as amqps://")
	}
	return c, nil
}
