// Package store is Pintuan's database, as a shop's own program uses it: to set a sale
// up, to look rows up and list them, and to wait for outcomes. It is MySQL or SQLite.
package store

import (
	"context"
	"crypto/tls"
	"errors"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Config says which database to open. Set URL or File.
type Config struct {
	// URL is a MySQL server: mysql://user:password@host:3306/database, or mysql+tls:// for TLS.
	URL string
	// TLS is for a mysql+tls:// URL, and is an error with any other. By default the
	// host name is verified against the system's roots.
	TLS *tls.Config
	// File is a SQLite database, such as sqlite.File("pintuan.db") from package store/sqlite. It is used when URL is empty.
	File sqldb.Source
	// Clock, if set, stands in for the database's clock. It is for tests.
	Clock func() domain.Time
}

// ledgerHandle lets Pintuan's own packages reach the ledger, through no exported name.
type ledgerHandle = ledger.Handle

// Store is safe for concurrent use, and several processes may share one database.
type Store struct {
	ledgerHandle
	db *sqldb.DB

	orders     coalescer[domain.OrderID, domain.Order]
	activities coalescer[domain.ActivityID, domain.ActivityView]
}

// Open connects. Its error is one line that names the server, and never the
// password. Call Migrate or Check before anything else.
func Open(ctx context.Context, config Config) (*Store, error) {
	source := config.File
	if config.URL != "" {
		source = sqldb.MySQL{URL: config.URL, TLS: config.TLS}
	}
	if source == nil {
		return nil, errors.New("store: set Config.URL or Config.File")
	}
	db, err := sqldb.Open(ctx, source, config.Clock)
	if err != nil {
		return nil, err
	}
	s := &Store{ledgerHandle: ledger.New(db), db: db}
	s.orders.query, s.activities.query = ledger.Of(s).OrdersByID, s.readActivities
	return s, nil
}

// Close waits for the statements under way.
func (s *Store) Close() error { return s.db.Close() }

// Migrate brings the schema up to date. It is safe to repeat, and to run twice at once.
func (s *Store) Migrate(ctx context.Context) error { return s.db.Migrate(ctx) }

// Check fails unless the database answers, with the schema that this build knows. It changes nothing.
func (s *Store) Check(ctx context.Context) error { return s.db.Check(ctx) }

// Now reads the database's clock, which all deadlines are on.
func (s *Store) Now(ctx context.Context) (domain.Time, error) { return s.db.Now(ctx) }
