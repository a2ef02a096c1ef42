package domain

// DoorState is what an activity with TurnAway remembers, so that the rules agree with what its doors have told buyers.
type DoorState struct {
	// Generation changes when an order may have been placed at an earlier time than one before it. A door then reads all winners again.
	Generation int64 `json:"generation"`
	// AcceptedAt is the latest time at which an order was accepted.
	AcceptedAt Time `json:"acceptedAt,omitzero"`
	// Drained is true once a request has been rejected as too late, so that none from before the end is still queued.
	Drained bool `json:"drained,omitzero"`
	// ReopenedAt is when an edit last opened the sale. Until then, doors turned requests away as ClosedFor.
	ReopenedAt Time   `json:"reopenedAt,omitzero"`
	ClosedFor  Reason `json:"closedFor,omitzero"`
	// QuotaBackAt is when each quota that had run out last had units again.
	QuotaBackAt map[ProductID]Time `json:"quotaBackAt,omitempty"`
}

// DoorQuery is what a producer's door asks of the database, for all the requests that have gathered at it.
type DoorQuery struct {
	Activities []DoorAsk   `json:"activities,omitempty"`
	Products   []ProductID `json:"products,omitempty"`
	// TurnedAway is added to the activities' counts.
	TurnedAway []TurnedAway `json:"turnedAway,omitempty"`
}

// DoorAsk asks for an activity if it is no longer at Version, and for its accepted orders if Winners is set.
type DoorAsk struct {
	ActivityID ActivityID `json:"activityId"`
	Version    int64      `json:"version"`
	// Winners is where to go on reading. WinnersVersion is the version at which they were last read to the end.
	Winners        *WinnersCursor `json:"winners,omitzero"`
	WinnersVersion int64          `json:"winnersVersion,omitzero"`
}

// WinnersCursor is a place among an activity's accepted orders, which are read by time and then by id.
type WinnersCursor struct {
	Generation int64   `json:"generation"`
	At         int64   `json:"at"`
	After      OrderID `json:"after,omitzero"`
}

// TurnedAway counts an activity's requests that were turned away for a reason.
type TurnedAway struct {
	ActivityID ActivityID `json:"activityId"`
	Reason     Reason     `json:"reason"`
	Requests   int64      `json:"requests"`
}

// DoorView answers a DoorQuery.
type DoorView struct {
	Now Time `json:"now"`
	// Available leaves out a product that does not exist.
	Available map[ProductID]Units `json:"available"`
	// Changed leaves out an activity of which the door knows all that it asked for.
	Changed []DoorActivity `json:"changed"`
}

// DoorActivity is what a door needs of an activity. One that does not exist, or cannot be read, has no TurnAway.
type DoorActivity struct {
	ActivityID ActivityID `json:"activityId"`
	Version    int64      `json:"version"`
	TurnAway   bool       `json:"turnAway,omitzero"`
	Paused     bool       `json:"paused,omitzero"`
	Drained    bool       `json:"drained,omitzero"`
	StartsAt   Time       `json:"startsAt,omitzero"`
	EndsAt     Time       `json:"endsAt,omitzero"`
	// QuotaLeft has every item, with MaxStock for one that has no quota.
	QuotaLeft map[ProductID]Units `json:"quotaLeft,omitempty"`
	// Winners has ids from the cursor on, and Next is the place to go on from. AllWinners is true if there are no more at this Version.
	Winners    []OrderID      `json:"winners,omitempty"`
	Next       *WinnersCursor `json:"next,omitzero"`
	AllWinners bool           `json:"allWinners,omitzero"`
}

// DoorReasons lists the reasons for which a door turns a request away.
func DoorReasons() []Reason {
	return []Reason{ActivityNotStarted, ActivityEnded, ActivityPaused, SoldOut}
}

// MaxDoorQuery bounds each list of a DoorQuery.
const MaxDoorQuery = 10_000

// Validate returns an *InvalidError if the query is malformed.
func (q *DoorQuery) Validate() error {
	err := require("activities", max(len(q.Activities), len(q.Products), len(q.TurnedAway)) <= MaxDoorQuery, "and the other lists must each have at most 10000 elements")
	for i, count := range q.TurnedAway {
		err = firstError(err, inElement("turnedAway", i, firstError(
			CheckID("activityId", count.ActivityID), checkChoice("reason", count.Reason, DoorReasons()), checkRange("requests", count.Requests, 1, 1e12))))
	}
	return err
}

// ItemStock says that an item has sold out, or is back in stock.
type ItemStock struct {
	ActivityID ActivityID `json:"activityId"`
	ProductID  ProductID  `json:"productId"`
	// Remaining is the lesser of the item's quota left and its product's stock.
	Remaining Units `json:"remaining"`
	// Version grows with each announcement of the item.
	Version int64 `json:"version"`
}
