package sqldb

import (
	"database/sql"
	"errors"
	"slices"

	"gorm.io/gorm"
)

// ErrNotFound is the answer of a look-up by an id that nothing has.
var ErrNotFound = errors.New("not found")

// First returns the first of the rows that a query has found, or ErrNotFound.
func First[T any](rows []*T, err error) (*T, error) {
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, ErrNotFound
	}
	return rows[0], nil
}

// KeysPerQuery keeps an IN list well below SQLite's limit of 32,766 parameters.
const KeysPerQuery = 5000

// ReadWhere reads the rows whose column is one of values, through index.
func ReadWhere[T any, V ~string](s Session, t Table[T], index, column string, values []V, scopes ...Scope) ([]*T, error) {
	var found []*T
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(values))), KeysPerQuery) {
		rows, damaged, err := t.ReadAll(s.From(t.Name, index).Where(column+" IN ?", Args(chunk)).Scopes(scopes...))
		if err != nil {
			return nil, err
		}
		for _, bad := range damaged {
			if s.onDamage == nil {
				return nil, bad.Cause
			}
			s.onDamage(bad.Cause)
		}
		found = append(found, WithoutDamaged(rows, damaged)...)
	}
	return found, nil
}

// WithoutDamaged takes what Table.ReadAll has returned, and removes the damaged rows from rows.
func WithoutDamaged[T any](rows []*T, damaged []Damaged[T]) []*T {
	// Both are in the order of the query.
	return slices.DeleteFunc(rows, func(row *T) bool {
		isDamaged := len(damaged) > 0 && damaged[0].Row == row
		if isDamaged {
			damaged = damaged[1:]
		}
		return isDamaged
	})
}

// ReadKeys reads the rows whose primary key starts with one of keys.
func ReadKeys[T any, K ~string](s Session, t Table[T], keys []K, scopes ...Scope) ([]*T, error) {
	return ReadWhere(s, t, PrimaryKey, t.Key(), keys, scopes...)
}

// EachRow calls visit for each row of a query.
func EachRow(query *gorm.DB, visit func(*sql.Rows) error) (err error) {
	rows, err := query.Rows()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// AnyRow reports whether a query that lacks only its SELECT list finds a row.
func AnyRow(query *gorm.DB) (bool, error) {
	var found []int
	err := query.Select("1").Limit(1).Scan(&found).Error
	return len(found) > 0, err
}

// LoadKeys is ReadKeys into a map. See Index.
func LoadKeys[T any, K ~string](s Session, t Table[T], keys []K, into map[K]*T, key func(*T) K, scopes ...Scope) error {
	rows, err := ReadKeys(s, t, keys, scopes...)
	Index(into, rows, key)
	return err
}

// FilterIn narrows a query without taking part in its index ranges. Two IN lists
// on one index would have the optimizer look up every pair of their values.
func FilterIn[S ~string](column string, values []S) Scope {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	return func(query *gorm.DB) *gorm.DB { return query.Where("COALESCE("+column+", '') IN ?", Args(distinct)) }
}
