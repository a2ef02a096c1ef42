package sqldb

import (
	"cmp"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/pintuan-go/pintuan/domain"
)

// connectionLifetime is how soon a pool follows an address that has moved to a new primary while the old one still answers.
// A connection that is in use, as by a migration or an export, is closed only when it is given back.
const connectionLifetime = 12 * time.Second

type mysqlDialect struct {
	address, database string
	secure            bool
}

// MySQL is a Source. Its fields are those of store.Config.
type MySQL struct {
	URL string
	TLS *tls.Config
}

// Open implements Source.
func (m MySQL) Open() (Dialect, Pools, error) {
	config, err := parseMySQLURL(m.URL, m.TLS)
	if err != nil {
		return nil, Pools{}, err
	}
	writing := config.Clone()
	writing.MultiStatements = true
	// COMMIT ignores its context, so only these bound it.
	writing.ReadTimeout, writing.WriteTimeout = Timeout, Timeout
	shortLived := map[string]string{
		"transaction_isolation":    "'READ-COMMITTED'",
		"innodb_lock_wait_timeout": "3",
		// A frozen process loses its connection, and with it its locks.
		"wait_timeout": "9", "net_read_timeout": "9", "net_write_timeout": "9",
	}
	writer, err := mysqlPool(writing, 16, shortLived)
	if err != nil {
		return nil, Pools{}, err
	}
	// Its users are few and each needs a connection at once, so the limit is never reached.
	spare, err := mysqlPool(writing.Clone(), 100, shortLived)
	if err != nil {
		return nil, Pools{}, err
	}
	snapshots := map[string]string{"transaction_isolation": "'REPEATABLE-READ'"}
	lister, err := mysqlPool(config.Clone(), 8, snapshots)
	if err != nil {
		return nil, Pools{}, err
	}
	reader, err := mysqlPool(config, 16, snapshots)
	return mysqlDialect{config.Addr, config.DBName, config.TLS != nil}, Pools{writer, reader, lister, spare}, err
}

// parseMySQLURL never quotes the URL, nor an error that might.
func parseMySQLURL(rawURL string, secure *tls.Config) (*mysql.Config, error) {
	const form = "the database URL must look like mysql://user:password@host:3306/database"
	parsed, err := url.Parse(strings.TrimSpace(rawURL))
	switch {
	case err != nil, parsed.Fragment != "", strings.Contains(parsed.Path+parsed.RawQuery, "@"):
		return nil, errors.New(form + ", with any of @ / ? # % in the password percent-encoded")
	case parsed.Scheme != "mysql" && parsed.Scheme != "mysql+tls", parsed.Hostname() == "":
		return nil, errors.New(form)
	case strings.Trim(parsed.Path, "/") == "":
		return nil, errors.New(form + ": it names no database")
	case parsed.RawQuery != "":
		return nil, errors.New(form + ": it takes no options; for TLS, start it with mysql+tls://")
	case parsed.Scheme == "mysql" && secure != nil:
		return nil, errors.New("TLS settings are given, but the database URL is plain: start it with mysql+tls://")
	}
	config := mysql.NewConfig()
	if parsed.Scheme == "mysql+tls" {
		// The driver fills in the host name, and fails if the server has no TLS.
		config.TLS = cmp.Or(secure.Clone(), new(tls.Config))
	}
	config.Net, config.Addr = "tcp", net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "3306"))
	config.DBName, config.User = strings.Trim(parsed.Path, "/"), parsed.User.Username()
	config.Passwd, _ = parsed.User.Password()
	config.Timeout, config.InterpolateParams, config.Logger = 5*time.Second, true, &mysql.NopLogger{}
	return config, nil
}

// explainLogin mentions TLS, since an account that requires it is refused in the words for a wrong password.
func explainLogin(d Dialect, err error) error {
	const accessDenied, insecureTransport = 1045, 3159
	server, _ := d.(mysqlDialect)
	if !server.secure && isMySQLError(err, accessDenied, insecureTransport) {
		return fmt.Errorf("%w; if the server or the account requires TLS, start the URL with mysql+tls://", err)
	}
	return err
}

func mysqlPool(config *mysql.Config, size int, variables map[string]string) (*sql.DB, error) {
	session := map[string]string{
		"sql_mode":   "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'",
		"autocommit": "1",
		// Past this limit a long IN list would silently scan the table.
		"range_optimizer_max_mem_size": "0",
	}
	maps.Copy(session, variables)
	var assignments []string
	for name, value := range session {
		assignments = append(assignments, name+" = "+value)
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("the database URL: %w", err)
	}
	pool := sql.OpenDB(sessionConnector{connector, "SET " + strings.Join(assignments, ", ")})
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	// After a network failure, the idle connections are gone before the first timeout ends, and cost no second one.
	pool.SetConnMaxIdleTime(2 * time.Second)
	pool.SetConnMaxLifetime(connectionLifetime)
	return pool, nil
}

func (d mysqlDialect) String() string {
	return fmt.Sprintf("MySQL database %q at %s", d.database, d.address)
}

func (mysqlDialect) Gorm(pool *sql.DB) gorm.Dialector {
	return gormmysql.New(gormmysql.Config{Conn: pool, SkipInitializeWithVersion: true})
}

// Migrations run on the reader's pool, which has no timeout to cut a long one short.
func (d mysqlDialect) Migrations(p Pools) (*goose.Provider, error) {
	return NewProvider(goose.DialectMySQL, p.Reader, "mysql", goose.WithSessionLocker(migrationLock(d.LockName("migrate"))))
}

// Now avoids UNIX_TIMESTAMP(NOW()), which is an hour off when daylight saving ends.
func (mysqlDialect) NowSQL() string {
	return "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000"
}

func (d mysqlDialect) Now(db *gorm.DB) (now domain.Time, err error) {
	err = db.Raw("SELECT " + d.NowSQL()).Scan(&now).Error
	return now, err
}

func (mysqlDialect) Using(table, index string) string {
	return table + " FORCE INDEX (" + index + ")"
}

// Beyond spells the comparison out, because MySQL makes no index range of one between rows.
func (d mysqlDialect) Beyond(columns []string, operator string, values []any) clause.Expr {
	first := columns[0] + " " + operator + " ?"
	if len(columns) == 1 {
		return gorm.Expr(first, values[0])
	}
	return gorm.Expr("("+first+" OR "+columns[0]+" = ? AND ?)", values[0], values[0], d.Beyond(columns[1:], operator, values[1:]))
}

// DeleteByKey forces the index, because a scan of a small table would wait for rows that other transactions hold.
// It takes a hint: FORCE INDEX needs the multi-table form, which scans all the same.
func (mysqlDialect) DeleteByKey(table string) string {
	return "DELETE /*+ INDEX(" + table + " PRIMARY) */ FROM " + table
}

func (mysqlDialect) OnConflict(columns []string) string {
	return " ON DUPLICATE KEY UPDATE " + JoinEach(columns, "%[1]s = VALUES(%[1]s)")
}

func (mysqlDialect) OnConflictAdd(column string) string {
	return fmt.Sprintf(" ON DUPLICATE KEY UPDATE %[1]s = %[1]s + VALUES(%[1]s)", column)
}

// StatementRows is small enough for a parsed statement to stay in the server's CPU cache.
func (mysqlDialect) StatementRows() int { return 250 }

func (mysqlDialect) IsServer() bool { return true }
