package sqldb

import (
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pintuan-go/pintuan/domain"
)

// Column maps one field of T to SQL and back, with no reflection on the way.
type Column[T any] struct {
	Name string
	// value is nil where the column is NULL.
	value func(*T) (driver.Value, error)
	// scan is never given NULL. It is nil for a column that is derived from others.
	scan func(*T, driver.Value) error
	// text is nil unless the column holds text.
	text func(*T) string
	// unset is the value that the column gets if an INSERT leaves it out.
	unset driver.Value
	// mutable is true if an update may alter the column.
	mutable bool
}

// Text is a column of text.
func Text[T any, S ~string](name string, field func(*T) *S) Column[T] {
	return Column[T]{
		Name:  name,
		text:  func(row *T) string { return string(*field(row)) },
		value: func(row *T) (driver.Value, error) { return string(*field(row)), nil },
		scan: func(row *T, value driver.Value) error {
			switch text := value.(type) {
			case string:
				*field(row) = S(text)
			case []byte:
				*field(row) = S(text)
			default:
				return fmt.Errorf("%T is not text", value)
			}
			return nil
		},
	}
}

// JSONText is for a shop's own JSON, which is kept as text.
func JSONText[T any](name string, field func(*T) *domain.JSON) Column[T] {
	text := Text(name, field)
	scan := text.scan
	text.scan = func(row *T, value driver.Value) error {
		err := scan(row, value)
		if err == nil && !jsontext.Value(*field(row)).IsValid() {
			return errors.New("it is not valid JSON")
		}
		return err
	}
	return text
}

// Int is a column of integers.
func Int[T any, N ~int | ~int64](name string, field func(*T) *N) Column[T] {
	return Column[T]{
		Name:  name,
		value: func(row *T) (driver.Value, error) { return int64(*field(row)), nil },
		scan: func(row *T, value driver.Value) error {
			number, is := value.(int64)
			if !is {
				return fmt.Errorf("%T is not an integer", value)
			}
			*field(row) = N(number)
			return nil
		},
	}
}

// IntPointer is for a number of which zero is a value, and nil is NULL.
func IntPointer[T any, N ~int64](name string, field func(*T) **N) Column[T] {
	number := Int(name, func(row *T) *N { return *field(row) })
	return Column[T]{
		Name: name,
		value: func(row *T) (driver.Value, error) {
			if *field(row) == nil {
				return nil, nil
			}
			return number.value(row)
		},
		scan: func(row *T, value driver.Value) error {
			*field(row) = new(N)
			return number.scan(row, value)
		},
	}
}

// Flag is 1 or NULL.
func Flag[T any](name string, field func(*T) *bool) Column[T] {
	flag := Derived(name, func(row *T) int64 { return OneIf(*field(row)) })
	flag.scan = func(row *T, _ driver.Value) error {
		*field(row) = true
		return nil
	}
	return flag
}

// OneIf is 1 or 0, for a Derived column.
func OneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// Derived exists for an index, and is never read back. Zero is stored as NULL.
func Derived[T any](name string, derive func(*T) int64) Column[T] {
	return Column[T]{Name: name, value: func(row *T) (driver.Value, error) { return derive(row), nil }}.Optional()
}

// Bytes is a column of raw bytes.
func Bytes[T any](name string, field func(*T) *[]byte) Column[T] {
	return encodedColumn(name,
		func(row *T) ([]byte, error) {
			if *field(row) == nil {
				return []byte{}, nil
			}
			return *field(row), nil
		},
		func(row *T, stored []byte) error {
			*field(row) = append([]byte{}, stored...)
			return nil
		})
}

// JSON stores a value as JSON.
func JSON[T, V any](name string, field func(*T) *V) Column[T] {
	return encodedColumn(name,
		func(row *T) ([]byte, error) { return json.Marshal(field(row), json.Deterministic(true)) },
		func(row *T, stored []byte) error {
			if jsontext.Value(stored).Kind() == 'n' {
				// It would decode without an error, but is never written.
				return errors.New("it is null")
			}
			return json.Unmarshal(stored, field(row))
		})
}

// encodedColumn's decode must not keep the bytes that it is given.
func encodedColumn[T any](name string, encode func(*T) ([]byte, error), decode func(*T, []byte) error) Column[T] {
	return Column[T]{
		Name:  name,
		value: func(row *T) (driver.Value, error) { return encode(row) },
		scan: func(row *T, value driver.Value) error {
			stored, is := value.([]byte)
			if !is {
				return fmt.Errorf("%T is not bytes", value)
			}
			return decode(row, stored)
		},
	}
}

// Packed stores several fields that most rows lack as one JSON value, so that a new one needs no column. pack returns nil for NULL.
func Packed[T, V any](name string, pack func(*T) *V, unpack func(*T, *V) error) Column[T] {
	whole := JSON(name, func(value *V) *V { return value })
	return Column[T]{
		Name: name,
		value: func(row *T) (driver.Value, error) {
			if value := pack(row); value != nil {
				return whole.value(value)
			}
			return nil, nil
		},
		scan: func(row *T, stored driver.Value) error {
			value := new(V)
			if err := whole.scan(value, stored); err != nil {
				return err
			}
			return unpack(row, value)
		},
	}
}

// Checked treats a row as damaged if check fails, once this column and those before it are read.
func (c Column[T]) Checked(check func(*T) error) Column[T] {
	scan := c.scan
	c.scan = func(row *T, value driver.Value) error {
		if err := scan(row, value); err != nil {
			return err
		}
		return check(row)
	}
	return c
}

// Optional stores the zero value as NULL, which takes no room in a row or a statement.
func (c Column[T]) Optional() Column[T] {
	value := c.value
	c.value = func(row *T) (driver.Value, error) {
		v, err := value(row)
		if v == int64(0) || v == "" {
			return nil, err
		}
		return v, err
	}
	return c
}

// Defaulted is for a column whose default is the zero value, so that an INSERT may leave it out.
func (c Column[T]) Defaulted() Column[T] {
	c.unset, _ = c.value(new(T))
	return c
}

// Mutable marks a column that an update may alter. An update leaves the others as they are.
func (c Column[T]) Mutable() Column[T] {
	c.mutable = true
	return c
}
