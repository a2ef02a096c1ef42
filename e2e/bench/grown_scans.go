package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

const (
	digests = "performance_schema.events_statements_summary_by_digest"
	// mostPassedOver is how many rows a statement may read and not return. The counts that have a limit read each row twice.
	mostPassedOver = 2*max(store.ReasonSample, ledger.StatusCountLimit) + 5000
)

// digest is what MySQL has recorded of all the statements of one form.
type digest struct {
	text                string
	calls, withoutIndex int64
	// passedOver is the rows that were read, and neither returned nor changed.
	passedOver int64
}

// scans is true of a statement that reads a copied table with no index, or a long stretch of any index.
// MySQL also counts reading a derived table as using no index, so such a statement is judged by its rows alone.
func (d digest) scans(tables []copiedTable) bool {
	words := strings.Fields(strings.ReplaceAll(d.text, "`", " "))
	readsCopied := slices.ContainsFunc(tables, func(t copiedTable) bool { return slices.Contains(words, t.name) })
	return d.withoutIndex > 0 && readsCopied && !strings.Contains(d.text, "FROM ( SELECT") || d.passedOver > mostPassedOver*d.calls
}

// makeRoomForDigests empties the server's digests if they are half full, since it records no new form once they are full.
func (s *shop) makeRoomForDigests(ctx context.Context) error {
	crowded, err := s.count(ctx, "SELECT COUNT(*) > @@performance_schema_digests_size / 2 FROM "+digests)
	if err == nil && crowded > 0 {
		_, err = s.db.ExecContext(ctx, "TRUNCATE TABLE "+digests)
	}
	return err
}

// scans prints and counts the forms of statement that have scanned in the shop's database. It
// scans once itself, and fails unless it finds that: the digests would be off, full or misread.
func (s *shop) scans(ctx context.Context, tables []copiedTable) (scans int, err error) {
	if _, err := s.count(ctx, "SELECT COUNT(*) AS deliberate_scan FROM products WHERE held < 0"); err != nil {
		return 0, err
	}
	forms, sawOwn := 0, false
	query := `SELECT digest_text, count_star, sum_no_index_used, CAST(sum_rows_examined AS SIGNED) - CAST(sum_rows_sent + sum_rows_affected AS SIGNED)
		FROM ` + digests + ` WHERE schema_name = DATABASE() AND digest_text NOT LIKE '%information_schema%' AND digest_text NOT LIKE '%performance_schema%'`
	err = eachRow(ctx, s.db, query, func(rows *sql.Rows) error {
		var d digest
		err := rows.Scan(&d.text, &d.calls, &d.withoutIndex, &d.passedOver)
		switch forms++; {
		case err != nil || !d.scans(tables):
		case strings.Contains(d.text, "deliberate_scan"):
			sawOwn = true
		default:
			scans++
			fmt.Printf("  SCAN: %d calls, %d with no index, %d rows passed over in each: %s\n", d.calls, d.withoutIndex, d.passedOver/d.calls, d.text)
		}
		return err
	})
	if err == nil && !sawOwn {
		err = errors.New("MySQL's statement digests do not show a deliberate scan, so they cannot show any other")
	}
	fmt.Printf("  %d of %d forms of statement scan\n", scans, forms)
	return scans, err
}
