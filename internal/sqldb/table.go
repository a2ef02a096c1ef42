package sqldb

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
)

// Table maps a type to its rows. GORM builds and runs the queries; its own
// mapping reflects on every field of every row, which is too slow for a batch.
type Table[T any] struct {
	Name string
	// Columns starts with the first column of the primary key.
	Columns []Column[T]
}

// Scope adds to a query.
type Scope = func(*gorm.DB) *gorm.DB

// Key names the first column of the primary key.
func (t Table[T]) Key() string { return t.Columns[0].Name }

// KeyOnly is the table with only the first column of its primary key.
func (t Table[T]) KeyOnly() Table[T] { return Table[T]{t.Name, t.Columns[:1]} }

// Without is the table less some columns.
func (t Table[T]) Without(names ...string) Table[T] {
	return Table[T]{t.Name, slices.DeleteFunc(slices.Clone(t.Columns), func(c Column[T]) bool { return slices.Contains(names, c.Name) })}
}

// Read runs a query that lacks only its SELECT list. A row that cannot be decoded fails it with a *domain.BadRowError.
func (t Table[T]) Read(query *gorm.DB) ([]*T, error) {
	found, damaged, err := t.ReadAll(query)
	if len(damaged) > 0 {
		return nil, damaged[0].Cause
	}
	return found, err
}

// Damaged is a row of which some column could not be decoded. Its other fields are set.
type Damaged[T any] struct {
	Row   *T
	Cause *domain.BadRowError
}

// ReadAll is like Read, but goes on past damage. The damaged rows are among those found, too.
func (t Table[T]) ReadAll(query *gorm.DB) (found []*T, damaged []Damaged[T], err error) {
	var row *T
	var damage string
	var names []string
	var targets []any
	for _, column := range t.Columns {
		if column.scan != nil {
			names = append(names, column.Name)
			targets = append(targets, scanner(func(value driver.Value) error {
				if err := column.scan(row, value); err != nil {
					damage = fmt.Sprintf("column %s: %v", column.Name, err)
				}
				return nil
			}))
		}
	}
	err = EachRow(query.Select(strings.Join(names, ", ")), func(rows *sql.Rows) error {
		row, damage = new(T), ""
		found = append(found, row)
		err := rows.Scan(targets...)
		if damage != "" {
			damaged = append(damaged, Damaged[T]{row, &domain.BadRowError{Table: t.Name, ID: t.IDOf(row), Fault: domain.RowDamaged, Detail: damage}})
		}
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", t.Name, err)
	}
	return found, damaged, nil
}

// IDOf is the first column of a row's primary key.
func (t Table[T]) IDOf(row *T) string { return t.Columns[0].text(row) }

type scanner func(driver.Value) error

func (s scanner) Scan(value any) error {
	if value == nil {
		return nil
	}
	return s(value)
}
