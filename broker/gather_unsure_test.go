package broker

import (
	"context"
	"errors"
	"testing"
)

// A write can fail with an unknown outcome, and its retry then as too large.
func TestAWriteThatMayHaveLandedIsSplitAndNeverCalledNotQueued(t *testing.T) {
	var sizes []int
	gatherer := NewGatherer(1<<20, func(_ context.Context, records []Record) error {
		if sizes = append(sizes, len(records)); len(records) > 1 {
			return ErrTooLarge
		}
		return NotQueued(errors.New("down"))
	})
	defer gatherer.Close()
	if err := gatherer.Append(t.Context(), make([]Record, 2)); err == nil || errors.Is(err, ErrNotQueued) || len(sizes) != 2 || sizes[1] != 1 {
		t.Errorf("writes of %v gave %v", sizes, err)
	}
}
