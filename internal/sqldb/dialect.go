package sqldb

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/pintuan-go/pintuan/domain"
)

// Dialect is all that differs between MySQL and SQLite. Its String names the database, without secrets.
type Dialect interface {
	fmt.Stringer
	Gorm(*sql.DB) gorm.Dialector
	Migrations(Pools) (*goose.Provider, error)
	// Exclusively and CheckWritable are as for DB.
	Exclusively(ctx context.Context, p Pools, purpose string, work func(context.Context) error) error
	CheckWritable(context.Context, Pools) error
	Now(*gorm.DB) (domain.Time, error)
	// NowSQL is an expression for what Now returns.
	NowSQL() string
	// Using makes a query read table through index, whatever the statistics say.
	Using(table, index string) string
	// Beyond is the condition that columns, compared in turn by operator, come after values. An index on them serves it.
	Beyond(columns []string, operator string, values []any) clause.Expr
	// DeleteByKey starts a DELETE that locks only the rows whose keys it names.
	DeleteByKey(table string) string
	// OnConflict ends an INSERT so that it overwrites the columns of a row whose key exists.
	OnConflict(columns []string) string
	// OnConflictAdd ends an INSERT so that it adds to a column of a row whose key exists.
	OnConflictAdd(column string) string
	// StatementRows is how many rows one INSERT should carry.
	StatementRows() int
	// IsServer is true if the database locks rows and not the whole file, and a statement costs a round trip.
	IsServer() bool
	// RejectsData reports whether err is the server's refusal of a value. An error that it does not know counts as an outage.
	RejectsData(err error) bool
	// IsConflict reports whether another transaction has caused err, so that an immediate retry may succeed.
	IsConflict(err error) bool
	// IsDuplicateKey reports whether err is a duplicate key that IsConflict covers.
	IsDuplicateKey(err error) bool
	// IsLockTimeout reports whether err ends a wait for a row's lock.
	IsLockTimeout(err error) bool
}

// PrimaryKey names a table's primary key where an index is asked for.
const PrimaryKey = "PRIMARY"
