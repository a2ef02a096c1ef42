package broker

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pintuan-go/pintuan/domain"
)

// cloudEvent is the structured JSON form of CloudEvents 1.0.
type cloudEvent[Data any] struct {
	SpecVersion string           `json:"specversion"`
	ID          string           `json:"id"`
	Source      string           `json:"source"`
	Type        domain.EventType `json:"type"`
	Subject     string           `json:"subject,omitzero"`
	Time        domain.Time      `json:"time"`
	Data        Data             `json:"data"`
}

// WriteEvent writes an event's JSON to buffer.
func WriteEvent(buffer *bytes.Buffer, event *domain.Event) error {
	switch {
	case event.Order != nil:
		return writeEvent(buffer, event, string(event.Order.OrderID), event.Order)
	case event.Group != nil:
		return writeEvent(buffer, event, string(event.Group.GroupID), event.Group)
	case event.Refund != nil:
		return writeEvent(buffer, event, string(event.Refund.RefundID), event.Refund)
	case event.Item != nil:
		return writeEvent(buffer, event, string(event.Item.ProductID), event.Item)
	case event.Task != nil:
		return writeEvent(buffer, event, string(event.Task.TaskID), event.Task)
	default:
		return writeEvent(buffer, event, event.Refusal.Subject, event.Refusal)
	}
}

func writeEvent[Data any](buffer *bytes.Buffer, event *domain.Event, subject string, data *Data) error {
	return json.MarshalWrite(buffer, &cloudEvent[*Data]{"1.0", event.ID, "/pintuan", event.Type, subject, event.Time, data})
}

// skippedValue decodes any JSON value by skipping it.
type skippedValue struct{}

func (*skippedValue) UnmarshalJSONFrom(decoder *jsontext.Decoder) error { return decoder.SkipValue() }

// DecodeEvent decodes a record of the event lane. For an event of a kind that
// this build does not know, all the pointers are nil.
func DecodeEvent(record Record) (domain.Event, error) {
	var head cloudEvent[skippedValue]
	if err := json.Unmarshal(record.Value, &head); err != nil {
		return domain.Event{}, fmt.Errorf("decode event: %w", err)
	}
	event := domain.Event{ID: head.ID, Type: head.Type, Time: head.Time, ActivityID: domain.ActivityID(record.Key)}
	var err error
	switch kind, _, _ := strings.Cut(strings.TrimPrefix(string(head.Type), "pintuan."), "."); kind {
	case "order":
		event.Order, err = decodeData[domain.Order](record.Value)
	case "group":
		event.Group, err = decodeData[domain.Group](record.Value)
	case "refund":
		event.Refund, err = decodeData[domain.Refund](record.Value)
	case "item":
		event.Item, err = decodeData[domain.ItemStock](record.Value)
	case "task":
		event.Task, err = decodeData[domain.Task](record.Value)
	case "command":
		event.Refusal, err = decodeData[domain.Outcome](record.Value)
	}
	return event, err
}

func decodeData[Data any](value []byte) (*Data, error) {
	var event cloudEvent[Data]
	if err := json.Unmarshal(value, &event); err != nil {
		return nil, fmt.Errorf("decode event data: %w", err)
	}
	return &event.Data, nil
}
