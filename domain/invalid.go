package domain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// InvalidError says which field of a command is malformed, and why. Such a
// command is never queued or decided.
type InvalidError struct {
	// Field is the JSON name of the field, such as "items[0].price". It is
	// empty when the input as a whole is at fault.
	Field string
	// Cause continues a sentence that starts with Field.
	Cause string
}

func (e *InvalidError) Error() string {
	if e.Field == "" {
		return e.Cause
	}
	return e.Field + " " + e.Cause
}

func invalid(field, cause string) error { return &InvalidError{Field: field, Cause: cause} }

// inElement names the list and the index before the field that err names.
func inElement(list string, index int, err error) error {
	if wrong, is := errors.AsType[*InvalidError](err); is {
		return invalid(fmt.Sprintf("%s[%d].%s", list, index, wrong.Field), wrong.Cause)
	}
	return err
}

func checkRange[N ~int | ~int64](field string, value, least, most N) error {
	if value == 0 && least > 0 {
		return invalid(field, fmt.Sprintf("is required, and must be from %v to %v", least, most))
	}
	if value < least || value > most {
		return invalid(field, fmt.Sprintf("must be from %v to %v, not %v", least, most, value))
	}
	return nil
}

// checkOptionalRange lets the zero value through, as "not set".
func checkOptionalRange[N ~int | ~int64](field string, value, least, most N) error {
	if value == 0 {
		return nil
	}
	return checkRange(field, value, least, most)
}

func require(field string, holds bool, cause string) error {
	if holds {
		return nil
	}
	return invalid(field, cause)
}

func firstError(errs ...error) error { return cmp.Or(errs...) }

func checkRangeIfSet[N ~int64](field string, value *N, least, most N) error {
	if value == nil {
		return nil
	}
	return checkRange(field, *value, least, most)
}

func checkChoice[S ~string](field string, value S, choices []S) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return invalid(field, fmt.Sprintf("must be one of %q, not %.40q", choices, value))
}

// CheckOptionalChoice returns an *InvalidError that names field unless value is empty or one of choices.
func CheckOptionalChoice[S ~string](field string, value S, choices []S) error {
	if value == "" {
		return nil
	}
	return checkChoice(field, value, choices)
}

// checkText is for a shop's free text, which may span lines.
func checkText[S ~string](field string, text S, maxBytes int) error {
	if len(text) > maxBytes {
		return tooLong(field, len(text), maxBytes)
	}
	return checkCharacters(field, layoutAsSpaces.Replace(string(text)))
}

func tooLong(field string, bytes, maxBytes int) error {
	return invalid(field, fmt.Sprintf("is %d bytes long; the limit is %d", bytes, maxBytes))
}

var layoutAsSpaces = strings.NewReplacer("\t", " ", "\r", " ", "\n", " ")
