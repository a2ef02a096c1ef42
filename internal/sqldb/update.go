package sqldb

import (
	"slices"
	"strconv"
)

// fewAlike is how many rows must change in the same way to be worth an UPDATE of their own.
const fewAlike = 32

// UpdatesAlike is upserts for a table with a one-column key, of which a batch often changes many
// rows in the same way, as when orders time out. One UPDATE then takes half the time of an upsert.
func (t Table[T]) UpdatesAlike(d Dialect, rows []*T) Statements {
	if len(rows) < fewAlike {
		return t.Upserts(d, rows)
	}
	return func(emit func(Statement) error) error {
		sets, err := t.mutable().byValues(rows)
		if err != nil {
			return err
		}
		var others []*T
		for _, set := range sets {
			if len(set.rows) < fewAlike {
				others = append(others, set.rows...)
			} else if err := t.updates(d, set)(emit); err != nil {
				return err
			}
		}
		return t.Upserts(d, others)(emit)
	}
}

// alike is rows that have the same values.
type alike[T any] struct {
	values []any
	rows   []*T
}

func (t Table[T]) byValues(rows []*T) (sets []*alike[T], err error) {
	known := map[string]*alike[T]{}
	var spelled []byte
	for i, row := range rows {
		values, err := t.values(rows[i : i+1])
		if err != nil {
			return nil, err
		}
		spelled = spelled[:0]
		for _, value := range values {
			switch v := value.(type) {
			case int64:
				spelled = strconv.AppendInt(spelled, v, 36)
			case string:
				spelled = strconv.AppendQuote(spelled, v)
			case []byte:
				spelled = append(append(strconv.AppendInt(spelled, int64(len(v)), 10), ':'), v...)
			}
			spelled = append(spelled, ',')
		}
		set := known[string(spelled)]
		if set == nil {
			set = &alike[T]{values: values}
			known[string(spelled)], sets = set, append(sets, set)
		}
		set.rows = append(set.rows, row)
	}
	return sets, nil
}

func (t Table[T]) updates(d Dialect, set *alike[T]) Statements {
	start := "UPDATE " + d.Using(t.Name, PrimaryKey) + " SET " + JoinEach(t.mutable().names(), "%s = ?") + " WHERE " + t.Key() + " IN "
	keyOnly := t.KeyOnly()
	return func(emit func(Statement) error) error {
		for chunk := range slices.Chunk(set.rows, KeysPerQuery) {
			keys, err := keyOnly.values(chunk)
			if err != nil {
				return err
			}
			if err := emit(Statement{start + placeholders(len(keys)), slices.Concat(set.values, keys)}); err != nil {
				return err
			}
		}
		return nil
	}
}

// mutable is the part of the table that an update may alter.
func (t Table[T]) mutable() Table[T] {
	return Table[T]{Name: t.Name, Columns: slices.DeleteFunc(slices.Clone(t.Columns), func(c Column[T]) bool { return !c.mutable })}
}

func (t Table[T]) names() []string {
	return Map(t.Columns, func(c Column[T]) string { return c.Name })
}
