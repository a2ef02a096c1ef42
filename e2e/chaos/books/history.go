// Package books compares what a client was told with Pintuan's rows and events.
// It shares no code with the product, so that one mistake cannot be made on both sides.
// Times are Unix milliseconds.
package books

// History is what a client set up, and the commands that were acknowledged to it.
type History struct {
	Activities  map[string]Activity
	Placements  []Placement
	Notices     []Notice
	Cancels     []Cancel
	Adjustments []Adjustment
	// TurnedAwayRepeats has the orders whose request was acknowledged, and then turned away when it was sent again.
	TurnedAwayRepeats []string
	// RefundsDone holds refund ids.
	RefundsDone []string
	// OutageGrace is the deployment's --outage-grace.
	OutageGrace int64
}

// Activity is the settings that bound its orders. A limit of 0 is none.
type Activity struct {
	GroupSize, PerUserLimit, PayTimeout, GroupTTL int64
	// Quotas are by product.
	Quotas map[string]int64
}

// Request is the body of a placement.
type Request struct {
	OrderID  string `json:"orderId"`
	Activity string `json:"activityId"`
	Product  string `json:"productId"`
	User     string `json:"userId"`
	Quantity int64  `json:"quantity"`
	Group    string `json:"groupId,omitzero"`
	Match    bool   `json:"match,omitzero"`
}

// Placement is one acknowledgement of a request. A repeat has one of its own.
type Placement struct {
	Request
	// Decided is true if the answer held the outcome: a Refusal, or a PayBy.
	Decided bool
	Refusal string
	PayBy   int64

	AcknowledgedAt int64
}

// Notice is a payment. An order's notices are sent one after the other.
type Notice struct {
	PaymentID, OrderID     string
	Amount, AcknowledgedAt int64
	// Failure is zero unless the first attempt failed through the deployment's fault.
	Failure Failure
}

// Failure is a run of failed attempts, and the attempt that ended it.
type Failure struct{ FirstSentAt, LastFailedAt, ResentAt int64 }

// Cancel is a command to cancel an order.
type Cancel struct{ OrderID, CommandID string }

// Adjustment adds stock.
type Adjustment struct {
	ID, Product string
	Delta       int64
}
