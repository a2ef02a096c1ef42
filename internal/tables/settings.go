package tables

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pintuan-go/pintuan/domain"
)

// storedSettings is the column that holds an activity's settings.
//
// An extended activity's are wrapped in an array. A consumer of the first version cannot read that, and so waits.
// It would otherwise decide the activity's orders by its own rules, and drop the new fields as it writes the row back.
type storedSettings domain.Activity

func (s *storedSettings) MarshalJSONTo(out *jsontext.Encoder) error {
	if s.Extended {
		return json.MarshalEncode(out, [1]*domain.Settings{&s.Settings})
	}
	return json.MarshalEncode(out, &s.Settings)
}

func (s *storedSettings) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if s.Extended = in.PeekKind() == '['; s.Extended {
		var wrapped [1]domain.Settings
		err := json.UnmarshalDecode(in, &wrapped)
		if s.Settings = wrapped[0]; s.Settings.TurnAway {
			// The rules count on this, even if its own column has been emptied.
			s.Door = new(domain.DoorState)
		}
		return err
	}
	err := json.UnmarshalDecode(in, &s.Settings)
	for i := range s.Settings.Items {
		if item := &s.Settings.Items[i]; item.LeaderPrice != nil {
			// In the first version, the leader's price covered every unit.
			item.LeaderUnits = domain.MaxQuantity
		}
	}
	return err
}
