package dbtest

import (
	"fmt"
	"regexp"
	"strings"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// plans runs work, and returns the database's plan for each of its statements on a table.
func (s Shop) plans(work func()) (plans []string) {
	var statements []string
	note := func(db *gorm.DB) {
		if sql := db.Explain(db.Statement.SQL.String(), db.Statement.Vars...); strings.Contains(sql, " WHERE ") {
			statements = append(statements, strings.ReplaceAll(sql, `"`, "'"))
		}
	}
	Check(s.T, s.Ledger.DB.Reader(s.Context()).Gorm.Callback().Row().After("gorm:row").Register("note", note))
	Check(s.T, s.Ledger.DB.Lister(s.Context()).Gorm.Callback().Row().After("gorm:row").Register("note", note))
	Check(s.T, s.Ledger.DB.Transact(s.Context(), func(tx sqldb.Session) error {
		return tx.Gorm.Callback().Raw().After("gorm:raw").Register("note", note)
	}))
	work()
	for _, statement := range statements {
		explain := map[bool]string{true: "EXPLAIN FORMAT=TRADITIONAL ", false: "EXPLAIN QUERY PLAN "}[s.Ledger.DB.Dialect.IsServer()]
		var rows []map[string]any
		Check(s.T, s.OtherLedger.DB.Transact(s.Context(), func(tx sqldb.Session) error { return tx.Gorm.Raw(explain + statement).Scan(&rows).Error }))
		for _, row := range rows {
			for key, value := range row {
				if pointer, is := value.(*any); is {
					row[key] = *pointer
				}
			}
		}
		plans = append(plans, fmt.Sprintf("%.90s: %s", statement, rows))
	}
	return plans
}

var wholeTable = regexp.MustCompile(`type:(ALL|index)\b|filesort|TEMP B-TREE|SCAN (orders|outcomes|tasks|payments|refunds|log_packs)`)

// ExpectIndexed wants no statement of work to scan or sort a table.
func (s Shop) ExpectIndexed(work func()) {
	plans := s.plans(work)
	if all := strings.Join(plans, "\n"); !strings.Contains(all, "type:range") && !strings.Contains(all, "SEARCH") {
		s.Errorf("no plan is an index range: %s", all)
	}
	for _, plan := range plans {
		if wholeTable.MatchString(plan) {
			s.Error(plan)
		}
	}
}
