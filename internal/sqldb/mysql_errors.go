package sqldb

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// The errors that a concurrent transaction can cause.
const (
	mysqlDuplicateKey    = 1062
	mysqlLockWaitTimeout = 1205
	mysqlDeadlock        = 1213
	mysqlWouldWait       = 3572
)

func isMySQLError(err error, numbers ...uint16) bool {
	failure, is := errors.AsType[*mysql.MySQLError](err)
	return is && slices.Contains(numbers, failure.Number)
}

// RejectsData knows the SQLSTATE classes of a cut value (01), a bad value (22), a
// broken constraint (23) and a trigger's SIGNAL (45), and such errors that have no class.
func (d mysqlDialect) RejectsData(err error) bool {
	const rowTooLarge, packetTooLarge, noDefault, wrongValue, checkViolated = 1118, 1153, 1364, 1366, 3819
	failure, is := errors.AsType[*mysql.MySQLError](err)
	return is && !d.IsConflict(err) && (slices.Contains([]string{"01", "22", "23", "45"}, string(failure.SQLState[:2])) ||
		isMySQLError(err, rowTooLarge, packetTooLarge, noDefault, wrongValue, checkViolated))
}

func (mysqlDialect) IsConflict(err error) bool {
	return isMySQLError(err, mysqlDuplicateKey, mysqlLockWaitTimeout, mysqlDeadlock, mysqlWouldWait)
}

func (mysqlDialect) IsDuplicateKey(err error) bool { return isMySQLError(err, mysqlDuplicateKey) }

func (mysqlDialect) IsLockTimeout(err error) bool { return isMySQLError(err, mysqlLockWaitTimeout) }
