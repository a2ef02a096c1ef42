package audit

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// ErrViolated means that the audit ran, and found violations.
var ErrViolated = errors.New("the audit failed")

// Print writes a line for each violation as it is found, and then a summary.
func Print(ctx context.Context, out io.Writer, db *sqldb.DB, grace domain.Duration) error {
	return PrintWithProgress(ctx, out, db, grace, func(int) {})
}

// PrintWithProgress is Print, and calls progress as rows are read.
func PrintWithProgress(ctx context.Context, out io.Writer, db *sqldb.DB, grace domain.Duration, progress func(rows int)) error {
	summary, err := RunWithProgress(ctx, db, grace, func(violation Violation) { fmt.Fprintln(out, violation) }, progress)
	if err != nil {
		return fmt.Errorf("the audit could not finish: %w", err)
	}
	fmt.Fprintf(out, "Audited as of %v: orders %d, groups %d, payments %d, refunds %d, products %d.\n",
		summary.At, total(summary.Orders), total(summary.Groups), summary.Payments, summary.Refunds, summary.Products)
	if summary.Parked > 0 {
		fmt.Fprintf(out, "Parked messages: %d. An order with a parked payment does not expire; see pintuan messages list.\n", summary.Parked)
	}
	if summary.ExpiryHeld {
		fmt.Fprintln(out, "Expiry is held, so nothing counts as overdue; see pintuan expiry status.")
	}
	if summary.Violations > 0 {
		return fmt.Errorf("%w; violations: %d", ErrViolated, summary.Violations)
	}
	fmt.Fprintln(out, "The audit passed: no violations.")
	return nil
}

func total[Status comparable](counts map[Status]int) (sum int) {
	for _, count := range counts {
		sum += count
	}
	return sum
}
