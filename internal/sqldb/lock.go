package sqldb

import (
	"errors"
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/pintuan-go/pintuan/domain"
)

// ErrLocked means that another transaction keeps a row locked that the batch needs. Nothing has been committed.
var ErrLocked = errors.New("a row stays locked by another transaction")

// Locked has a query lock its rows, in key order. SQLite's transaction has locked them all already.
func (t Table[T]) Locked(query *gorm.DB) *gorm.DB {
	return query.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Order(t.Key())
}

// WithoutWaiting has a query lock its rows, and fail at once if another transaction has one.
func WithoutWaiting(query *gorm.DB) *gorm.DB {
	return query.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate, Options: clause.LockingOptionsNoWait})
}

// SkippingLocked has a query lock its rows, and leave out those that another transaction has.
func SkippingLocked(query *gorm.DB) *gorm.DB {
	return query.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate, Options: clause.LockingOptionsSkipLocked})
}

// FirstLocked fails, with ErrLocked and the row's name, if another transaction has locked one of the rows. It does not wait.
func FirstLocked[T any, K ~string](s Session, t Table[T], keys []K) error {
	keyOnly := t.KeyOnly()
	existing, err := ReadKeys(s, keyOnly, keys)
	if err != nil {
		return err
	}
	free, err := ReadKeys(s, keyOnly, keys, SkippingLocked)
	if err != nil || len(free) == len(existing) {
		return err
	}
	isFree := Index(map[string]*T{}, free, t.IDOf)
	for _, row := range existing {
		if isFree[t.IDOf(row)] == nil {
			return fmt.Errorf("%w: %w", ErrLocked, &domain.BadRowError{Table: t.Name, ID: t.IDOf(row), Fault: domain.RowLocked})
		}
	}
	return nil
}
