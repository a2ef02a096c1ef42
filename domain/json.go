package domain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Bounds of the JSON that a shop may attach. Sizes do not count white space between tokens.
const (
	MaxMetadataBytes = 2 << 10
	MaxPayloadBytes  = 16 << 10
	MaxJSONDepth     = 32
)

// JSON is the text of a JSON value that Pintuan stores and echoes, with every digit kept. Empty means absent.
type JSON string

// MarshalJSON writes the value itself.
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

// UnmarshalJSON takes null for absent.
func (j *JSON) UnmarshalJSON(value []byte) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, value); err != nil {
		return err
	}
	if *j = JSON(compact.String()); *j == "null" {
		*j = ""
	}
	return nil
}

func (j JSON) check(field string, maxBytes int) error {
	if j == "" {
		return nil
	}
	var compact JSON
	switch err := compact.UnmarshalJSON([]byte(j)); {
	case err != nil || !utf8.ValidString(string(j)):
		return invalid(field, "is not valid JSON")
	case len(compact) > maxBytes:
		return tooLong(field, len(compact), maxBytes)
	case compact.nestsTooDeep():
		return invalid(field, fmt.Sprintf("is nested more than %d deep", MaxJSONDepth))
	}
	return nil
}

func (j JSON) nestsTooDeep() bool {
	if strings.Count(string(j), "{")+strings.Count(string(j), "[") <= MaxJSONDepth {
		return false
	}
	for tokens, depth := j.decoder(), 0; depth <= MaxJSONDepth; {
		switch token, err := tokens.Token(); {
		case err != nil:
			return false
		case token == json.Delim('{'), token == json.Delim('['):
			depth++
		case token == json.Delim('}'), token == json.Delim(']'):
			depth--
		}
	}
	return true
}

// IsObjectOrAbsent looks only at how the text starts.
func (j JSON) IsObjectOrAbsent() bool {
	return j == "" || strings.HasPrefix(strings.TrimSpace(string(j)), "{")
}

// Equal reports whether two texts are the same value. It ignores spacing, escapes and the order of names, which a retry may change.
func (j JSON) Equal(other JSON) bool { return j == other || j.Canonical() == other.Canonical() }

// Canonical returns the same text for all values that are Equal.
func (j JSON) Canonical() JSON {
	var value any
	if j.decoder().Decode(&value) != nil {
		return j
	}
	text, _ := json.Marshal(value) // it has just been decoded
	return JSON(text)
}

func (j JSON) decoder() *json.Decoder {
	decoder := json.NewDecoder(strings.NewReader(string(j)))
	decoder.UseNumber()
	return decoder
}
