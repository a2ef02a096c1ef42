package broker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pintuan-go/pintuan/domain"
)

// Unknown says what DecodeJSON does with a field that the type does not have.
type Unknown bool

// What to do with an unknown field.
const (
	IgnoreUnknown Unknown = false
	RejectUnknown Unknown = true
)

// DecodeJSON decodes JSON written by users, and is used for all of it. It accepts a byte order mark, and matches field
// names ignoring case, "_" and "-". It rejects invalid UTF-8 and duplicate fields. Its error is a *domain.InvalidError.
func DecodeJSON[T any](text []byte, into *T, unknown Unknown) error {
	text = bytes.TrimPrefix(text, byteOrderMark)
	options := lenientNames
	if unknown == RejectUnknown {
		options = knownNamesOnly
	}
	if err := json.Unmarshal(text, into, options); err != nil {
		return explain(err)
	}
	return nil
}

var (
	byteOrderMark  = []byte("\uFEFF")
	lenientNames   = json.MatchCaseInsensitiveNames(true)
	knownNamesOnly = json.JoinOptions(lenientNames, json.RejectUnknownMembers(true))
)

// explain turns a decoding error into a message that mentions only the JSON, and no Go types.
func explain(err error) *domain.InvalidError {
	if syntactic, is := errors.AsType[*jsontext.SyntacticError](err); is {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return &domain.InvalidError{Field: fieldAt(syntactic.JSONPointer), Cause: "is given twice"}
		case errors.Is(err, io.ErrUnexpectedEOF):
			return &domain.InvalidError{Cause: "the JSON is empty or cut short"}
		}
		where := fmt.Sprint("at byte ", syntactic.ByteOffset)
		if field := fieldAt(syntactic.JSONPointer); field != "" {
			where += ", near " + field
		}
		return &domain.InvalidError{Cause: fmt.Sprintf("not valid JSON %s: %v", where, syntactic.Err)}
	}
	semantic, is := errors.AsType[*json.SemanticError](err)
	if !is {
		return &domain.InvalidError{Cause: err.Error()}
	}
	field := fieldAt(semantic.JSONPointer)
	if field == "" {
		return &domain.InvalidError{Cause: "the JSON " + mismatch(semantic)}
	}
	return &domain.InvalidError{Field: field, Cause: mismatch(semantic)}
}

func mismatch(err *json.SemanticError) string {
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return "is not a known field"
	case errors.Is(err, strconv.ErrRange):
		return "is too large a number"
	case errors.Is(err, strconv.ErrSyntax):
		return "must be a whole number, with no point or exponent"
	case err.GoType == reflect.TypeFor[domain.Time](), err.GoType == reflect.TypeFor[domain.Duration]():
		if err.JSONKind != '"' {
			return `must be a string, such as "2027-11-11T00:00:00+08:00" for a time or "15m" for a duration`
		}
		return fmt.Sprint("is wrong: ", err.Err)
	case err.Err != nil:
		return fmt.Sprint("is wrong: ", err.Err)
	}
	return "must be " + kindOf(err.GoType)
}

func kindOf(goType reflect.Type) string {
	switch goType.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number, without quotes"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

// fieldAt formats the JSON pointer /items/0/price as items[0].price.
func fieldAt(pointer jsontext.Pointer) string {
	var field []byte
	for token := range pointer.Tokens() {
		switch _, err := strconv.Atoi(token); {
		case err == nil && len(field) > 0:
			field = fmt.Appendf(field, "[%s]", token)
		case len(field) == 0:
			field = fmt.Appendf(field, "%.64s", token)
		default:
			field = fmt.Appendf(field, ".%.64s", token)
		}
	}
	return fmt.Sprintf("%.200s", field)
}
