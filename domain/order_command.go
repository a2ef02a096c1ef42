package domain

// OrderCommand is what every command that moves an order on has.
type OrderCommand struct {
	OrderID    OrderID    `json:"orderId"`
	ActivityID ActivityID `json:"activityId"`
	// CommandID makes sending the command again safe. The producer makes one if it is empty,
	// so a command with IfStatus needs its own to be retried.
	CommandID CommandID `json:"commandId"`
	// IfStatus, if set, has the command refused unless the order is in that status,
	// even if the order is already where the command would take it.
	IfStatus OrderStatus `json:"ifStatus,omitzero"`
}

func (c OrderCommand) validate() error {
	return firstError(
		CheckID("orderId", c.OrderID),
		CheckID("activityId", c.ActivityID),
		CheckID("commandId", c.CommandID),
		CheckOptionalChoice("ifStatus", c.IfStatus, OrderStatuses()),
	)
}

// Cancel closes an order that has not been shipped, and refunds what was paid.
// If it overtakes its order, that id is rejected as cancelled. Cancelling a
// cancelled order changes nothing and is no refusal, unless IfStatus differs.
type Cancel OrderCommand

// Activity implements Command.
func (c Cancel) Activity() ActivityID { return c.ActivityID }

func (Cancel) route() Route { return RouteControl }

func (c Cancel) key() OutcomeKey { return OutcomeKey{KindCancel, string(c.OrderID), c.CommandID} }

// Validate implements Command.
func (c Cancel) Validate() error { return OrderCommand(c).validate() }

// Ship reports that a confirmed order has been sent. Reporting a shipped order
// again, with the same tracking number, changes nothing and is no refusal, unless IfStatus differs.
type Ship struct {
	// The first four fields are those of an OrderCommand.
	OrderID        OrderID        `json:"orderId"`
	ActivityID     ActivityID     `json:"activityId"`
	CommandID      CommandID      `json:"commandId"`
	IfStatus       OrderStatus    `json:"ifStatus,omitzero"`
	TrackingNumber TrackingNumber `json:"trackingNumber,omitzero"`
	Carrier        Carrier        `json:"carrier,omitzero"`
}

// OrderCommand returns the fields that every command on an order has.
func (c Ship) OrderCommand() OrderCommand {
	return OrderCommand{c.OrderID, c.ActivityID, c.CommandID, c.IfStatus}
}

// Activity implements Command.
func (c Ship) Activity() ActivityID { return c.ActivityID }

func (Ship) route() Route { return RouteControl }

func (c Ship) key() OutcomeKey { return OutcomeKey{KindShip, string(c.OrderID), c.CommandID} }

// Validate implements Command.
func (c Ship) Validate() error {
	return firstError(c.OrderCommand().validate(), checkOptionalID("trackingNumber", c.TrackingNumber), checkOptionalID("carrier", c.Carrier))
}

// CorrectTracking replaces the tracking number of a shipped or completed order, and its carrier if one is given.
// It moves no deadline.
type CorrectTracking struct {
	// The first four fields are those of an OrderCommand.
	OrderID        OrderID        `json:"orderId"`
	ActivityID     ActivityID     `json:"activityId"`
	CommandID      CommandID      `json:"commandId"`
	IfStatus       OrderStatus    `json:"ifStatus,omitzero"`
	TrackingNumber TrackingNumber `json:"trackingNumber"`
	Carrier        Carrier        `json:"carrier,omitzero"`
}

// Activity implements Command.
func (c CorrectTracking) Activity() ActivityID { return c.ActivityID }

func (CorrectTracking) route() Route { return RouteControl }

func (c CorrectTracking) key() OutcomeKey {
	return OutcomeKey{KindCorrectTracking, string(c.OrderID), c.CommandID}
}

// Validate implements Command.
func (c CorrectTracking) Validate() error {
	return firstError(Ship(c).Validate(), CheckID("trackingNumber", c.TrackingNumber))
}

// Receive reports that the buyer has a shipped order, which completes it.
// Reporting a completed order changes nothing and is no refusal, unless IfStatus differs.
type Receive OrderCommand

// Activity implements Command.
func (c Receive) Activity() ActivityID { return c.ActivityID }

func (Receive) route() Route { return RouteControl }

func (c Receive) key() OutcomeKey { return OutcomeKey{KindReceive, string(c.OrderID), c.CommandID} }

// Validate implements Command.
func (c Receive) Validate() error { return OrderCommand(c).validate() }
