package domain

import "fmt"

// RowFault is what is wrong with a stored row.
type RowFault string

// The faults of a row.
const (
	// RowDamaged is a row that cannot be decoded, or that contradicts the rows that refer to it.
	RowDamaged RowFault = "damaged"
	// RowMissing is a row that other rows refer to, and that does not exist.
	RowMissing RowFault = "missing"
	// RowLocked is a row that another transaction keeps locked.
	RowLocked RowFault = "locked"
)

// BadRowError names a stored row that cannot be used. It is no outage: other rows can be.
type BadRowError struct {
	Table, ID string
	Fault     RowFault
	// Detail says how a row is damaged.
	Detail string
}

func (e *BadRowError) Error() string {
	text := fmt.Sprintf("row %q of table %s is %s", e.ID, e.Table, e.Fault)
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}
