package scenario

import (
	"reflect"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// Seen is what random sales got round to: the fields of the commands that took effect, events and reasons.
type Seen map[string]bool

// unreachedReasons take an operator, or more stock or refunds than a random sale has.
var unreachedReasons = []domain.Reason{"", domain.Discarded, domain.TooMuchStock, domain.TooManyRefunds}

func (s Seen) note(command domain.Command, decided Decisions) {
	result := decided.Results[0]
	s[string(result.Reason)] = true
	if result.Verdict == domain.Applied {
		s.noteFields(reflect.TypeOf(command).Name(), reflect.ValueOf(command))
	}
	for _, event := range decided.Events {
		s[string(event.Type)] = true
		switch {
		case event.Type == domain.EventOrderReminder:
			s["a reminder while "+string(event.Order.Status)] = true
		case event.Order != nil:
			s[string(event.Order.Reason)] = true
			s.noteIf("a match", event.Order.Match && event.Order.Status.Live() && string(event.Order.GroupID) != string(event.Order.OrderID))
		case event.Group != nil:
			s[string(event.Group.Reason)] = true
			s.noteIf("a group formed short", event.Group.Status == domain.GroupFormed && event.Group.SeatsLeft > 0)
		case event.Refund != nil:
			s[string(event.Refund.Reason)] = true
		}
	}
}

func (s Seen) noteIf(name string, happened bool) { s[name] = s[name] || happened }

// noteFields lists every field, as true once it has been set.
func (s Seen) noteFields(path string, value reflect.Value) {
	s.noteIf(path, !value.IsZero())
	switch value.Kind() {
	case reflect.Struct:
		for field, inner := range value.Fields() {
			s.noteFields(path+"."+field.Name, inner)
		}
	case reflect.Slice:
		for _, element := range value.Seq2() {
			s.noteFields(path, element)
		}
	default:
	}
}

// Missing names each command, field, type of event, reason and special case that never occurred.
func (s Seen) Missing() (missing []string) {
	wanted := []string{"a reminder while unpaid", "a reminder while confirmed", "a reminder while completed"}
	for _, info := range domain.Reasons() {
		if !slices.Contains(unreachedReasons, info.Reason) {
			wanted = append(wanted, string(info.Reason))
		}
	}
	for _, event := range domain.EventTypes() {
		// The consumer announces those two by itself, not as a batch is decided.
		if event != domain.EventItemSoldOut && event != domain.EventItemBackInStock {
			wanted = append(wanted, string(event))
		}
	}
	for _, verb := range verbs {
		command, _ := verb.decode(nil) // no fields always decode
		wanted = append(wanted, reflect.TypeOf(command).Name())
	}
	for _, name := range wanted {
		s.noteIf(name, false)
	}
	for name, seen := range s {
		if !seen {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return missing
}
