package sqldb

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
)

// Bounds of Paging.Limit.
const (
	DefaultPageSize = 50
	MaxPageSize     = 1000
)

// Paging asks for one page of a list. The zero value is the first.
type Paging struct {
	// Cursor is the NextCursor of the page before, of the same list with the same filters.
	Cursor string
	// Limit is the most items. Zero is DefaultPageSize.
	Limit int
}

// Page is part of a list. A row that keeps its place is on exactly one page, whatever is added meanwhile.
type Page[T any] struct {
	Items []*T `json:"items"`
	// Damaged names the rows of this page that cannot be read. They count towards its limit.
	Damaged []DamagedRow `json:"damaged,omitempty"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"nextCursor,omitzero"`
}

// Place is where a row stands in a list. An Ordering uses some of its fields, in this order.
type Place struct {
	Activity domain.ActivityID `json:"a,omitzero"`
	Rank     int               `json:"r,omitzero"`
	At       int64             `json:"t"`
	ID       string            `json:"i"`
}

// Compare orders two places as an ascending list does.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Activity, other.Activity), cmp.Compare(p.Rank, other.Rank), cmp.Compare(p.At, other.At), cmp.Compare(p.ID, other.ID))
}

// listID identifies a list and its filters. It catches mistakes, and is no secret.
type listID uint32

// bookmark is what a cursor encodes.
type bookmark struct {
	List listID `json:"l"`
	Last Place  `json:"p"`
}

// Ordering names the column behind each field of a Place. Only At and ID are required.
type Ordering[T any] struct {
	Activity, Rank, At, ID string
	Descending             bool
	PlaceOf                func(*T) Place
	filters                []string
}

// ByKey is the order of a table's one-column key.
func (t Table[T]) ByKey() Ordering[T] {
	return Ordering[T]{ID: t.Key(), PlaceOf: func(row *T) Place { return Place{ID: t.IDOf(row)} }}
}

// FilteredBy ties the cursors of a list to the values that narrow it.
func (o Ordering[T]) FilteredBy(filters ...string) Ordering[T] {
	o.filters = filters
	return o
}

func (o Ordering[T]) listID(t Table[T]) listID {
	return listID(crc32.ChecksumIEEE(fmt.Appendf(nil, "%s %s %q", t.Name, o.SQL(), o.filters)))
}

// keys pairs the columns in use with a place's values.
func (o Ordering[T]) keys(p Place) (columns []string, values []any) {
	all := []any{string(p.Activity), p.Rank, p.At, p.ID}
	for i, column := range []string{o.Activity, o.Rank, o.At, o.ID} {
		if column != "" {
			columns, values = append(columns, column), append(values, all[i])
		}
	}
	return columns, values
}

// SQL is the ORDER BY list.
func (o Ordering[T]) SQL() string {
	columns, _ := o.keys(Place{})
	if o.Descending {
		return strings.Join(columns, " DESC, ") + " DESC"
	}
	return strings.Join(columns, ", ")
}

// Page merges the next rows of several queries, each of which an index gives in this order.
func (o Ordering[T]) Page(s Session, t Table[T], paging Paging, queries ...*gorm.DB) (Page[T], error) {
	limit := cmp.Or(paging.Limit, DefaultPageSize)
	if limit < 1 || limit > MaxPageSize {
		return Page[T]{}, &domain.InvalidError{Field: "limit", Cause: fmt.Sprintf("must be from 1 to %d", MaxPageSize)}
	}
	id := o.listID(t)
	resume, err := o.resuming(s, id, paging.Cursor)
	if err != nil {
		return Page[T]{}, err
	}
	var rows []*T
	damage := pageDamage[T]{}
	for _, query := range queries {
		found, damaged, err := t.ReadAll(query.Scopes(resume).Order(o.SQL()).Limit(limit + 1))
		if err == nil {
			err = damage.add(s, t, o, damaged)
		}
		if err != nil {
			return Page[T]{}, err
		}
		rows = append(rows, found...)
	}
	slices.SortFunc(rows, func(a, b *T) int { return damage.placeOf(o, a).Compare(damage.placeOf(o, b)) })
	if o.Descending {
		slices.Reverse(rows)
	}
	if len(rows) <= limit {
		return damage.pageOf(rows, ""), nil
	}
	last, err := json.Marshal(bookmark{id, damage.placeOf(o, rows[limit-1])})
	return damage.pageOf(rows[:limit], base64.RawURLEncoding.EncodeToString(last)), err
}

func (o Ordering[T]) resuming(s Session, id listID, cursor string) (Scope, error) {
	if cursor == "" {
		return func(query *gorm.DB) *gorm.DB { return query }, nil
	}
	var mark bookmark
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(text, &mark) != nil || mark.Last.ID == "" {
		return nil, &domain.InvalidError{Field: "cursor", Cause: "is not the nextCursor of an earlier page"}
	}
	if mark.List != id {
		return nil, &domain.InvalidError{Field: "cursor", Cause: "belongs to another list, or to other filters"}
	}
	operator := ">"
	if o.Descending {
		operator = "<"
	}
	columns, values := o.keys(mark.Last)
	return func(query *gorm.DB) *gorm.DB { return query.Where(s.Dialect.Beyond(columns, operator, values)) }, nil
}
