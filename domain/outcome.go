package domain

// CommandKind names a type of command in outcomes and events.
type CommandKind string

// The kinds of command that have an id.
const (
	KindPlace           CommandKind = "place"
	KindPay             CommandKind = "pay"
	KindCancel          CommandKind = "cancel"
	KindShip            CommandKind = "ship"
	KindReceive         CommandKind = "receive"
	KindRefund          CommandKind = "refund"
	KindUpdateRefund    CommandKind = "update_refund"
	KindFailGroup       CommandKind = "fail_group"
	KindFormGroup       CommandKind = "form_group"
	KindCorrectTracking CommandKind = "correct_tracking"
	KindAdjustStock     CommandKind = "adjust_stock"
)

// OutcomeKey identifies a command. A command id need only be unique among
// commands of its kind on its subject.
type OutcomeKey struct {
	Kind CommandKind `json:"command"`
	// Subject is the id of what the command is about, such as an order.
	Subject   string    `json:"subjectId"`
	CommandID CommandID `json:"commandId"`
}

// Outcome records a command that leaves no row of its own, or a conflict.
type Outcome struct {
	OutcomeKey
	ActivityID ActivityID `json:"activityId,omitzero"`
	// Reason is empty when the command was applied.
	Reason    Reason `json:"reason"`
	DecidedAt Time   `json:"decidedAt"`
	// Digest is a hash of the content, which distinguishes a repeat from another command with the same id.
	Digest string `json:"-"`
}
