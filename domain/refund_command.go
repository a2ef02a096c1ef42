package domain

// Bounds of a shop's own refunds.
const (
	MaxReasonBytes = 256
	MaxNoteBytes   = 1024
	// MaxShopRefunds is how many refunds an order can have before the shop may add no more. A cart can have one more for each line.
	MaxShopRefunds = 100
)

// RefundOrder is the shop's own refund, whole or part, of an order that is
// confirmed, shipped or completed. The order keeps its status.
type RefundOrder struct {
	// RefundID counts once, however often it is sent.
	RefundID   RefundID   `json:"refundId"`
	OrderID    OrderID    `json:"orderId"`
	ActivityID ActivityID `json:"activityId"`
	// Amount may be 0 if Restock is not.
	Amount Money  `json:"amount"`
	Reason Reason `json:"reason"`
	// ProductID, if set, names a line of the order. Its refunds then add up to at most what was paid for it.
	// Restocking a cart of several lines needs it.
	ProductID ProductID `json:"productId,omitzero"`
	// Restock is how many of the order's units go back on sale, and off its quota and its buyer's limit.
	Restock Units `json:"restock,omitzero"`
}

// Activity implements Command.
func (c RefundOrder) Activity() ActivityID { return c.ActivityID }

func (RefundOrder) route() Route { return RouteControl }

func (c RefundOrder) key() OutcomeKey {
	return OutcomeKey{KindRefund, string(c.OrderID), CommandID(c.RefundID)}
}

// Validate implements Command.
func (c RefundOrder) Validate() error {
	return firstError(
		CheckID("refundId", c.RefundID),
		require("refundId", !looksAutomatic(c.RefundID), "has the form of the ids that Pintuan makes"),
		CheckID("orderId", c.OrderID),
		CheckID("activityId", c.ActivityID),
		require("amount", c.Amount != 0 || c.Restock != 0, "is required, and may be 0 only with a restock"),
		checkRange("amount", c.Amount, 0, MaxPayment),
		checkOptionalID("productId", c.ProductID),
		require("reason", c.Reason != "", "is required"),
		checkText("reason", c.Reason, MaxReasonBytes),
		checkRange("restock", c.Restock, 0, MaxQuantity),
	)
}

// UpdateRefund reports what became of a refund, or approves one. A refund that
// already has the status changes nothing, and is no refusal.
type UpdateRefund struct {
	RefundID   RefundID   `json:"refundId"`
	ActivityID ActivityID `json:"activityId"`
	// CommandID is as for an OrderCommand.
	CommandID CommandID `json:"commandId"`
	// Status is RefundDone, which is final; RefundFailed, for one that is due; or
	// RefundDue, which approves one in review or tries a failed one again.
	Status RefundStatus `json:"status"`
	Note   string       `json:"note,omitzero"`
}

// Activity implements Command.
func (c UpdateRefund) Activity() ActivityID { return c.ActivityID }

func (UpdateRefund) route() Route { return RouteControl }

func (c UpdateRefund) key() OutcomeKey {
	return OutcomeKey{KindUpdateRefund, string(c.RefundID), c.CommandID}
}

// Validate implements Command.
func (c UpdateRefund) Validate() error {
	return firstError(
		CheckID("refundId", c.RefundID),
		CheckID("activityId", c.ActivityID),
		CheckID("commandId", c.CommandID),
		checkChoice("status", c.Status, []RefundStatus{RefundDone, RefundFailed, RefundDue}),
		checkText("note", c.Note, MaxNoteBytes),
	)
}
