package sqldb

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// A named lock is released by the server the moment its holder dies, unlike a lease in a
// table. A holder that is frozen or cut off loses it with its connection, after wait_timeout.

const (
	lockPingEvery   = time.Second
	lockPingTimeout = 5 * time.Second
)

// LockName fits MySQL's limit of 64 characters. Names are shared by all of a server's databases.
func (d mysqlDialect) LockName(purpose string) string {
	return fmt.Sprintf("pintuan-%.20x", sha256.Sum256(fmt.Appendf(nil, "%q %q", d.database, purpose)))
}

// awaitLock asks for a second at a time, so that no timeout of the connection is reached.
func awaitLock(ctx context.Context, conn *sql.Conn, name string) error {
	for held := (sql.NullBool{}); !held.Bool; {
		if err := conn.QueryRowContext(ctx, "SELECT GET_LOCK(?, 1)", name).Scan(&held); err != nil {
			return err
		}
	}
	return nil
}

// migrationLock is a goose session locker.
type migrationLock string

func (name migrationLock) SessionLock(ctx context.Context, conn *sql.Conn) error {
	return awaitLock(ctx, conn, string(name))
}

func (name migrationLock) SessionUnlock(ctx context.Context, conn *sql.Conn) error {
	_, err := conn.ExecContext(ctx, "DO RELEASE_LOCK(?)", string(name))
	return err
}

func (d mysqlDialect) Exclusively(ctx context.Context, p Pools, purpose string, work func(context.Context) error) error {
	conn, err := p.Spare.Conn(ctx)
	if err != nil {
		return err
	}
	// Dropping the connection is the one release that cannot fail.
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	if err := awaitLock(ctx, conn, d.LockName(purpose)); err != nil {
		return err
	}
	done := make(chan struct{})
	holding, held := errgroup.WithContext(ctx)
	holding.Go(func() error { return keepAlive(context.WithoutCancel(ctx), conn, done) })
	err = work(held)
	close(done)
	return errors.Join(holding.Wait(), err)
}

// keepAlive also gives up a lock that a failover has left on the old primary, where it excludes no one.
func keepAlive(ctx context.Context, conn *sql.Conn, done <-chan struct{}) error {
	for {
		select {
		case <-done:
			return nil
		case <-time.After(lockPingEvery):
		}
		pinging, cancel := context.WithTimeout(ctx, lockPingTimeout)
		err := checkPrimary(pinging, conn)
		if cancel(); err != nil {
			return fmt.Errorf("lost the lock that holds a lane: %w", err)
		}
	}
}
