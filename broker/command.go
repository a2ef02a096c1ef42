package broker

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/domain"
)

// WireVersion is the newest format of command that this build reads. A record
// gives its own in the field "pintuanWire"; without one it is of version 1.
const WireVersion = 2

// MaxCommandBytes bounds the JSON of one command.
const MaxCommandBytes = 64 << 10

// ErrNewerWire marks a command that must wait for a newer consumer.
var ErrNewerWire = errors.New("the command is of a newer wire version than this consumer reads")

type versioned struct {
	Version int `json:"pintuanWire,omitzero"`
}

// orderRecord is the plain body of an order request, so that any Kafka client can write one.
type orderRecord struct {
	versioned
	domain.Place
}

// controlRecord holds exactly one command.
type controlRecord struct {
	versioned
	controlCommands
	// TraceParent is only let through: see Record.Traced.
	TraceParent string `json:"traceparent,omitzero"`
}

// controlCommands is the table of the control lane: each command's name in a record, and its type.
type controlCommands struct {
	Pay             *domain.Pay             `json:"pay,omitzero"`
	Cancel          *domain.Cancel          `json:"cancel,omitzero"`
	Ship            *domain.Ship            `json:"ship,omitzero"`
	Receive         *domain.Receive         `json:"receive,omitzero"`
	Refund          *domain.RefundOrder     `json:"refund,omitzero"`
	UpdateRefund    *domain.UpdateRefund    `json:"updateRefund,omitzero"`
	FailGroup       *domain.FailGroup       `json:"failGroup,omitzero"`
	FormGroup       *domain.FormGroup       `json:"formGroup,omitzero"`
	CorrectTracking *domain.CorrectTracking `json:"correctTracking,omitzero"`
	Expire          *domain.Expire          `json:"expire,omitzero"`
}

func (c *controlCommands) set(command domain.Command) error {
	value := reflect.ValueOf(command)
	for _, field := range reflect.ValueOf(c).Elem().Fields() {
		if field.Type().Elem() == value.Type() {
			field.Set(reflect.New(value.Type()))
			field.Elem().Set(value)
			return nil
		}
	}
	return fmt.Errorf("%T does not travel through the log", command)
}

// commands lists those that are set.
func (c *controlCommands) commands() (commands []domain.Command) {
	for _, field := range reflect.ValueOf(c).Elem().Fields() {
		if !field.IsNil() {
			command, _ := reflect.TypeAssert[domain.Command](field.Elem())
			commands = append(commands, command)
		}
	}
	return commands
}

// versionOf is the oldest wire version that has all that a command uses. A consumer that is older
// waits at the record, where it would otherwise ignore the new fields. Other commands reach it as before.
func versionOf(command domain.Command) int {
	var needsSecond bool
	switch c := command.(type) {
	case domain.Place:
		needsSecond = c.Solo || len(c.Lines) > 0 || c.ShopDiscount != 0
	case domain.Ship:
		needsSecond = c.Carrier != ""
	case domain.RefundOrder:
		needsSecond = c.ProductID != "" || c.Amount == 0
	case domain.FormGroup, domain.CorrectTracking:
		needsSecond = true
	}
	if needsSecond {
		return 2
	}
	return 1
}

// EncodeCommand validates a command, and returns its lane and its record.
func EncodeCommand(command domain.Command) (Lane, Record, error) {
	if err := command.Validate(); err != nil {
		return "", Record{}, err
	}
	record := Record{Key: []byte(command.Activity())}
	var err error
	if place, is := command.(domain.Place); is {
		order := orderRecord{Place: place}
		if version := versionOf(command); version > 1 {
			order.Version = version
		}
		if record.Value, err = json.Marshal(&order); err != nil {
			// The metadata is JSON, but has a name twice or half a character.
			return "", Record{}, &domain.InvalidError{Field: "metadata", Cause: "must have unique names and valid Unicode"}
		}
		return OrderLane, record, nil
	}
	control := controlRecord{versioned: versioned{versionOf(command)}}
	if err = control.set(command); err != nil {
		return "", Record{}, err
	}
	record.Value, err = json.Marshal(&control)
	return ControlLane, record, err
}

// DecodeCommand returns the valid command in a record's value. Its error is
// ErrNewerWire, or a *domain.InvalidError that no retry mends.
func DecodeCommand(lane Lane, value []byte) (domain.Command, error) {
	if len(value) > MaxCommandBytes {
		return nil, &domain.InvalidError{Cause: fmt.Sprintf("the record is %d bytes long; a command has at most %d", len(value), MaxCommandBytes)}
	}
	decode := decodeControl
	if lane == OrderLane {
		decode = decodeOrder
	}
	command, header, err := decode(value)
	if err != nil && DecodeJSON(value, &header, IgnoreUnknown) != nil {
		return nil, err
	}
	if header.Version > WireVersion {
		return nil, fmt.Errorf("%w: %d, not %d", ErrNewerWire, header.Version, WireVersion)
	}
	if err != nil {
		return nil, err
	}
	return command, command.Validate()
}

func decodeOrder(value []byte) (domain.Command, versioned, error) {
	var record orderRecord
	err := DecodeJSON(value, &record, IgnoreUnknown)
	return record.Place, record.versioned, err
}

func decodeControl(value []byte) (domain.Command, versioned, error) {
	var record controlRecord
	err := DecodeJSON(value, &record, RejectUnknown)
	if err != nil {
		// A misspelt ifStatus must not be overlooked, but no unknown field is worth a buyer's order.
		if lenient := new(controlRecord); DecodeJSON(value, lenient, IgnoreUnknown) == nil && lenient.Pay != nil {
			record, err = *lenient, nil
		}
	}
	commands := record.commands()
	if err != nil || len(commands) != 1 {
		notOne := &domain.InvalidError{Cause: fmt.Sprintf("the record holds %d commands, not one", len(commands))}
		return nil, record.versioned, cmp.Or(err, error(notOne))
	}
	return commands[0], record.versioned, nil
}

// KindOf names a command of the log in traces and metrics.
func KindOf(command domain.Command) domain.CommandKind {
	switch c := command.(type) {
	case domain.OnceCommand:
		return domain.KeyOf(c).Kind
	case domain.Expire:
		return "expire" // It has no id, and so is in no outcome.
	default:
		return ""
	}
}
