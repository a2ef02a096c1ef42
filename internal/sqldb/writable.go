package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// The reasons why a database that answers takes no writes.
var (
	ErrReadOnly = errors.New("the database is read-only")
	ErrDiskFull = errors.New("the database's disk is full or cannot be written")
)

func (d mysqlDialect) CheckWritable(ctx context.Context, p Pools) error {
	conn, err := p.Spare.Conn(ctx)
	if err == nil {
		defer conn.Close()
		err = checkPrimary(ctx, conn)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d, err)
	}
	return nil
}

// checkPrimary fails with ErrReadOnly unless conn leads to a MySQL that takes writes.
// It asks in a transaction, which a proxy does not send to a replica.
func checkPrimary(ctx context.Context, conn *sql.Conn) error {
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	// Providers have their own ways to refuse writes, which only a write finds. This one matches no row.
	if _, err := tx.ExecContext(ctx, "DELETE FROM "+PinnedTable+" WHERE FALSE"); isReadOnly(err) {
		return fmt.Errorf("%w: %w", ErrReadOnly, err)
	} else if err != nil {
		return err
	}
	// An administrator's account may write to a read-only server, but should not.
	var readOnly bool
	if err := tx.QueryRowContext(ctx, "SELECT @@global.read_only").Scan(&readOnly); err != nil || !readOnly {
		return err
	}
	return fmt.Errorf("%w: read_only is ON", ErrReadOnly)
}

func isReadOnly(err error) bool {
	const tableReadOnly, preventedByOption, readOnlyTransaction, readOnlyMode, innodbReadOnly = 1036, 1290, 1792, 1836, 1874
	return isMySQLError(err, tableReadOnly, preventedByOption, readOnlyTransaction, readOnlyMode, innodbReadOnly)
}
