package domain

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxIDBytes is the longest id of any kind.
const MaxIDBytes = 64

// An id is 1 to MaxIDBytes bytes of UTF-8 with no control characters, compared
// byte for byte. In JSON it may be a string or an integer; it is written as a string.
type (
	// ActivityID names a sale.
	ActivityID string
	// AdjustmentID names one change to a product's stock.
	AdjustmentID string
	// Carrier names who delivers a parcel, such as "SF".
	Carrier string
	// Channel names a payment provider, such as "wechat".
	Channel string
	// CouponID names a coupon.
	CouponID string
	// CommandID names one command on an order, so that sending it again is safe.
	CommandID string
	// GroupID names a group. It is the id of the order that opened it.
	GroupID string
	// OrderID names an order, across all activities.
	OrderID string
	// PaymentID is the payment provider's id for a payment.
	PaymentID string
	// ProductID names a stock-keeping unit.
	ProductID string
	// RefundID names a refund.
	RefundID string
	// TaskID names a delayed task.
	TaskID string
	// TrackingNumber is a carrier's id for a parcel.
	TrackingNumber string
	// UserID names a buyer.
	UserID string
)

// CheckID returns an *InvalidError that names field unless id is well formed.
func CheckID[ID ~string](field string, id ID) error {
	switch text := string(id); {
	case text == "":
		return invalid(field, "is required")
	case len(text) > MaxIDBytes:
		return invalid(field, fmt.Sprintf("is %d bytes long; an id has at most %d", len(text), MaxIDBytes))
	default:
		return checkCharacters(field, text)
	}
}

func checkOptionalID[ID ~string](field string, id ID) error {
	if id == "" {
		return nil
	}
	return CheckID(field, id)
}

func checkCharacters(field, text string) error {
	switch {
	case !utf8.ValidString(text):
		return invalid(field, "is not valid UTF-8")
	case strings.ContainsFunc(text, unicode.IsControl):
		return invalid(field, "contains a control character")
	}
	return nil
}

var errNotAnID = errors.New("an id must be a string or a whole number")

// unmarshalID takes a well-formed JSON value. An integer keeps every digit.
func unmarshalID[ID ~string](id *ID, value []byte) error {
	switch {
	case value[0] == '"' && bytes.IndexByte(value, '\\') < 0:
		*id = ID(value[1 : len(value)-1])
	case value[0] == '"':
		var text string
		if err := json.Unmarshal(value, &text); err != nil {
			return err
		}
		*id = ID(text)
	case string(value) == "null":
		*id = ""
	case len(bytes.TrimLeft(value, "-0123456789")) == 0:
		*id = ID(value)
	default:
		return errNotAnID
	}
	return nil
}

// UnmarshalJSON reads a string or an integer.
func (id *ActivityID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *AdjustmentID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *CommandID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *GroupID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *OrderID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *PaymentID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *ProductID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *RefundID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *UserID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *Channel) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *CouponID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *TaskID) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *TrackingNumber) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }

// UnmarshalJSON reads a string or an integer.
func (id *Carrier) UnmarshalJSON(value []byte) error { return unmarshalID(id, value) }
