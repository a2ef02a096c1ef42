package sqldb

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
)

// statementBytes keeps an INSERT, even with every byte escaped, below any usual max_allowed_packet.
const statementBytes = 1 << 20

// Insert fails if a row exists.
func (t Table[T]) Insert(s Session, rows []*T) error { return s.Exec(t.Inserts(s.Dialect, rows, "")) }

// InsertMissing leaves a row that exists as it is.
func (t Table[T]) InsertMissing(s Session, rows []*T) error {
	return s.Exec(t.Inserts(s.Dialect, rows, s.Dialect.OnConflict([]string{t.Key()})))
}

// Upsert inserts each row, or overwrites its mutable columns.
func (t Table[T]) Upsert(s Session, rows []*T) error { return s.Exec(t.Upserts(s.Dialect, rows)) }

// Upserts is the one kind of statement that gives many rows different values in both dialects.
func (t Table[T]) Upserts(d Dialect, rows []*T) Statements {
	if len(rows) == 0 {
		return InOrder()
	}
	changing := t.mutable().names()
	if len(changing) == 0 {
		changing = []string{t.Key()}
	}
	return t.Inserts(d, rows, d.OnConflict(changing))
}

// Inserts is the INSERT statements for rows. Each has ending appended.
func (t Table[T]) Inserts(d Dialect, rows []*T, ending string) Statements {
	return func(emit func(Statement) error) error {
		for rows := t.InKeyOrder(rows); len(rows) > 0; {
			values, err := t.values(rows[:min(len(rows), d.StatementRows())])
			if err != nil {
				return err
			}
			count := len(values) / len(t.Columns)
			names, values := t.withoutUnsetColumns(values)
			if err := emit(Statement{insertSQL(t.Name, names, count) + ending, values}); err != nil {
				return err
			}
			rows = rows[count:]
		}
		return nil
	}
}

// InKeyOrder lets the server go on from where it put the last row, and fill its pages.
func (t Table[T]) InKeyOrder(rows []*T) []*T {
	key := t.Columns[0].text
	return slices.SortedStableFunc(slices.Values(rows), func(a, b *T) int { return strings.Compare(key(a), key(b)) })
}

// values lists, row after row, the columns of as many leading rows as fit in a statement.
func (t Table[T]) values(rows []*T) ([]any, error) {
	values := make([]any, 0, len(rows)*len(t.Columns))
	bytes := 0
	for _, row := range rows {
		for _, column := range t.Columns {
			value, err := column.value(row)
			if err != nil {
				return nil, fmt.Errorf("%w: encode %s.%s: %w", ErrPoison, t.Name, column.Name, err)
			}
			bytes += sizeOf(value)
			values = append(values, value)
		}
		if bytes > statementBytes {
			break
		}
	}
	return values, nil
}

func sizeOf(value driver.Value) int {
	switch sized := value.(type) {
	case []byte:
		return len(sized)
	case string:
		return len(sized)
	}
	return 0
}

// withoutUnsetColumns leaves out the columns that are unset in every row, which the server would only have to parse.
func (t Table[T]) withoutUnsetColumns(values []any) (names []string, kept []any) {
	width := len(t.Columns)
	var used []int
	for i, column := range t.Columns {
		for at := i; at < len(values); at += width {
			if values[at] != column.unset {
				names, used = append(names, column.Name), append(used, i)
				break
			}
		}
	}
	kept = values[:0]
	for start := 0; start < len(values); start += width {
		for _, i := range used {
			kept = append(kept, values[start+i])
		}
	}
	return names, kept
}

func insertSQL(table string, columns []string, rows int) string {
	row := placeholders(len(columns))
	return "INSERT INTO " + table + " (" + strings.Join(columns, ",") + ") VALUES " + row + strings.Repeat(","+row, rows-1)
}

func placeholders(count int) string { return "(?" + strings.Repeat(",?", count-1) + ")" }

// JoinEach formats each name, and joins them with commas.
func JoinEach(names []string, format string) string {
	return strings.Join(Map(names, func(name string) string { return fmt.Sprintf(format, name) }), ", ")
}
