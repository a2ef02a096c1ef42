package producer

import (
	"context"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/door"
)

// Door is where a producer learns which requests cannot win. *store.Store implements it, and RemoteDoor returns one.
type Door = door.Source

// TurnedAwayError comes with ErrNotQueued from Place, in an activity with TurnAway. The request
// could not win, and no order with its id has been accepted. The id stays unused.
type TurnedAwayError struct {
	// Reason is one of domain.DoorReasons.
	Reason domain.Reason
}

func (e *TurnedAwayError) Error() string { return "turned away: " + string(e.Reason) }

// turnedAway has each reason's error, made once, since a crowd gets millions of them.
var turnedAway = func() map[domain.Reason]error {
	all := map[domain.Reason]error{}
	for _, reason := range domain.DoorReasons() {
		all[reason] = broker.NotQueued(&TurnedAwayError{reason})
	}
	return all
}()

// atDoor returns nil if the request may be queued.
func (p *Producer) atDoor(ctx context.Context, request *domain.Place) error {
	if p.door == nil || p.isClosed() || !p.door.Guards(request.ActivityID) {
		return nil
	}
	if err := request.Validate(); err != nil {
		return broker.NotQueued(err)
	}
	return turnedAway[p.door.Check(ctx, request)]
}

// TurnedAway counts, by reason, the requests that this producer has turned away.
func (p *Producer) TurnedAway() map[domain.Reason]int64 {
	if p.door == nil {
		return nil
	}
	return p.door.TurnedAway()
}
