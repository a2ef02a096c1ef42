package sqldb

// RunAll runs steps until one fails.
func RunAll(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// Map converts each value.
func Map[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

// Args gives GORM a list that it and the driver take without reflection.
func Args[S ~string](values []S) []any {
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = string(value)
	}
	return list
}

// Index puts rows in a map. A row that is there already stays, and replaces its copy in rows.
func Index[K comparable, T any](kept map[K]*T, rows []*T, key func(*T) K) map[K]*T {
	for i, row := range rows {
		if earlier := kept[key(row)]; earlier != nil {
			rows[i] = earlier
		} else {
			kept[key(row)] = row
		}
	}
	return kept
}

// OneOrAll is the values that an optional filter allows: the one that is given, or else all.
func OneOrAll[S ~string](one S, all []S) []S {
	if one == "" {
		return all
	}
	return []S{one}
}
