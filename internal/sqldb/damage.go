package sqldb

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// DamagedRow names a row that a page of a list would show, if it could be read.
type DamagedRow struct {
	Table  string `json:"table"`
	ID     string `json:"id"`
	Detail string `json:"detail"`
}

// Err is the error that a look-up of the row gives.
func (r DamagedRow) Err() error {
	return &domain.BadRowError{Table: r.Table, ID: r.ID, Fault: domain.RowDamaged, Detail: r.Detail}
}

// IsolateBadRows calls read with all keys. If that meets a bad row, it finds by halving which keys
// need that row, and passes each to failed, so that the others are still read.
// The calls that succeed, and those of failed, come in the order of the keys.
func IsolateBadRows[K any](keys []K, read func([]K) error, failed func(K, error)) error {
	err := read(keys)
	if _, isBadRow := errors.AsType[*domain.BadRowError](err); !isBadRow {
		return err
	}
	if len(keys) == 1 {
		failed(keys[0], err)
		return nil
	}
	for half := range slices.Chunk(keys, (len(keys)+1)/2) {
		if err := IsolateBadRows(half, read, failed); err != nil {
			return err
		}
	}
	return nil
}

// pageDamage is what a page knows of its damaged rows.
type pageDamage[T any] map[*T]placedDamage

type placedDamage struct {
	DamagedRow
	at Place
}

// add reads each row's place from the columns of the index, since PlaceOf may derive it from the damaged column.
func (d pageDamage[T]) add(s Session, t Table[T], o Ordering[T], rows []Damaged[T]) error {
	columnOrZero := func(name string) string {
		if name == "" {
			return "0"
		}
		return "COALESCE(" + name + ", 0)"
	}
	for _, damaged := range rows {
		at := o.PlaceOf(damaged.Row)
		query := s.From(t.Name, PrimaryKey).Where(t.Key()+" = ?", damaged.Cause.ID).Select(columnOrZero(o.Rank) + ", " + columnOrZero(o.At))
		if err := EachRow(query, func(rows *sql.Rows) error { return rows.Scan(&at.Rank, &at.At) }); err != nil {
			return fmt.Errorf("read %s: %w", t.Name, err)
		}
		d[damaged.Row] = placedDamage{DamagedRow{t.Name, damaged.Cause.ID, damaged.Cause.Detail}, at}
	}
	return nil
}

func (d pageDamage[T]) placeOf(o Ordering[T], row *T) Place {
	if damaged, is := d[row]; is {
		return damaged.at
	}
	return o.PlaceOf(row)
}

// pageOf sorts rows into a page's items and its damaged rows.
func (d pageDamage[T]) pageOf(rows []*T, nextCursor string) Page[T] {
	page := Page[T]{NextCursor: nextCursor}
	for _, row := range rows {
		if damaged, is := d[row]; is {
			page.Damaged = append(page.Damaged, damaged.DamagedRow)
		} else {
			page.Items = append(page.Items, row)
		}
	}
	return page
}
