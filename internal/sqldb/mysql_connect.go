package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/pintuan-go/pintuan/broker"
)

// sessionConnector checks the server's version before it sets a connection's variables.
// The driver would set them first, and an unfit server would fail with only "unknown system variable".
type sessionConnector struct {
	driver.Connector
	// set is a SET statement.
	set string
}

type queryConn interface {
	driver.QueryerContext
	driver.ExecerContext
}

func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	session, _ := conn.(queryConn)
	if err = checkServer(ctx, session); err == nil {
		_, err = session.ExecContext(ctx, c.set, nil)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func checkServer(ctx context.Context, conn queryConn) error {
	rows, err := conn.QueryContext(ctx, "SELECT VERSION()", nil)
	if err != nil {
		return err
	}
	row := make([]driver.Value, 1)
	if err = rows.Next(row); err == nil {
		err = checkMySQLVersion(fmt.Sprintf("%s", row[0]))
	}
	return errors.Join(err, rows.Close())
}

// checkMySQLVersion refuses a server before 8.0, which has no SKIP LOCKED, and MariaDB, which lacks variables and hints that are used.
func checkMySQLVersion(version string) error {
	var major int
	if _, err := fmt.Sscanf(version, "%d.", &major); err != nil || major < 8 || strings.Contains(version, "MariaDB") {
		return fmt.Errorf("its version is %q, and Pintuan needs MySQL 8.0 or newer", version)
	}
	return nil
}

// IsDown reports whether err came of a MySQL that cannot be reached, is stopping, has no connection
// to spare, or is read-only as during a failover. Waiting may mend those.
func IsDown(err error) bool {
	const (
		tooManyConnections, shuttingDown, tooManyOfUser, offline = 1040, 1053, 1203, 3032
		// These come from MySQL Router and ProxySQL, when they cannot reach the server.
		cannotConnect, lostConnection, proxyTimeout = 2003, 2013, 9001
	)
	return isMySQLError(err, tooManyConnections, shuttingDown, tooManyOfUser, offline, cannotConnect, lostConnection, proxyTimeout) ||
		isReadOnly(err) || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) || broker.Unreachable(err)
}
