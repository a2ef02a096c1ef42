package store

import "github.com/pintuan-go/pintuan/internal/sqldb"

// Bounds of Paging.Limit.
const (
	DefaultPageSize = sqldb.DefaultPageSize
	MaxPageSize     = sqldb.MaxPageSize
)

// Paging asks for one page of a list, and its zero value for the first. Its Cursor is the NextCursor of the
// page before, of the same list with the same filters. Its Limit is the most items, or zero for DefaultPageSize.
type Paging = sqldb.Paging

// Page is part of a list: its Items, and a NextCursor that is empty on the last page. Damaged names the rows
// of the page that cannot be read. A row that keeps its place is on exactly one page, whatever is added meanwhile.
type Page[T any] = sqldb.Page[T]
