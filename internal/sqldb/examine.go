package sqldb

import (
	"context"
	"database/sql"
	"errors"

	"github.com/pintuan-go/pintuan/broker"
)

// Examine implements broker.Examiner. Check tells whether the schema is up to date.
func (db *DB) Examine(ctx context.Context) []broker.Finding {
	if !db.Dialect.IsServer() {
		return db.examineSQLite(ctx)
	}
	reading := db.Reader(ctx)
	settings := broker.Settings{}
	err := EachRow(reading.Gorm.Raw("SHOW GLOBAL VARIABLES"), func(rows *sql.Rows) error {
		var name, value sql.NullString
		err := rows.Scan(&name, &value)
		settings[name.String] = value.String
		return err
	})
	if err != nil {
		return []broker.Finding{{Grade: broker.Failed, Check: "settings", Found: err.Error(), Mend: "Let this user run SHOW GLOBAL VARIABLES."}}
	}
	findings := judgeMySQL(settings)
	if db.Check(ctx) == nil {
		findings = append(findings, reading.examineRights())
	}
	return findings
}

func judgeMySQL(settings broker.Settings) []broker.Finding {
	fixWith := func(why string) func(string) string {
		return func(assignment string) string {
			return why + ": SET PERSIST " + assignment + ", or set it in the provider's parameters."
		}
	}
	findings := []broker.Finding{
		settings.Expect(broker.Failed, "read_only", "OFF", func(string) string { return "Point --database at the one writable server." }),
		settings.Expect(broker.Failed, "innodb_flush_log_at_trx_commit", "1", fixWith("A crash can lose committed orders")),
		settings.Expect(broker.Warned, "log_bin", "ON", func(string) string {
			return "A backup cannot be rolled forward to the last commit: start the server with log_bin."
		}),
	}
	if settings["log_bin"] != "ON" {
		return findings
	}
	return append(findings,
		settings.Expect(broker.Failed, "sync_binlog", "1", fixWith("A crash can lose commits from the binary log")),
		settings.Expect(broker.Failed, "binlog_format", "ROW", fixWith("Writes under READ COMMITTED are logged only as rows")).Unless(settings["binlog_format"] != "STATEMENT"),
	)
}

// examineRights relies on EXPLAIN needing the rights of its statement, however they were granted, and running nothing.
func (s Session) examineRights() broker.Finding {
	var err error
	for _, statement := range []string{
		"SELECT pinned FROM " + PinnedTable, "INSERT INTO " + PinnedTable + " (name, pinned) VALUES ('', 0)",
		"UPDATE " + PinnedTable + " SET pinned = 0 WHERE name = ''", "DELETE FROM " + PinnedTable + " WHERE name = ''",
	} {
		err = errors.Join(err, s.Gorm.Exec("EXPLAIN "+statement).Error)
	}
	const rights = "SELECT, INSERT, UPDATE, DELETE"
	return broker.Finding{Grade: broker.Failed, Check: "rights", Found: rights, Mend: "GRANT " + rights + " on the whole database to this user."}.UnlessNil(err)
}

// examineSQLite takes the write lock for a statement that matches no row. Durability is set by each connection, and needs no check.
func (db *DB) examineSQLite(ctx context.Context) []broker.Finding {
	if db.Check(ctx) != nil {
		return nil
	}
	err := db.Transact(ctx, func(tx Session) error { return tx.Gorm.Exec("DELETE FROM " + PinnedTable + " WHERE 0").Error })
	return []broker.Finding{broker.Finding{
		Grade: broker.Failed, Check: "rights", Found: "read and write", Mend: "Run as the user who owns the data dir, on a disk that can be written.",
	}.UnlessNil(err)}
}
