package domain

// Verdict is how a command ended.
type Verdict string

// The verdicts.
const (
	// Applied covers a payment that is recorded and refunded, too.
	Applied Verdict = "applied"
	// Refused is an outcome like any other: a repeat is refused again, for the same reason.
	Refused Verdict = "refused"
	// Conflict means that the id was already used with other content. Nothing changed.
	Conflict Verdict = "conflict"
	// Deferred is not an outcome: the payment is ahead of its order, and will be decided later.
	Deferred Verdict = "deferred"
)

// Result is the outcome of one command.
type Result struct {
	Verdict Verdict
	// Reason is empty when the command was applied.
	Reason Reason
	// Repeat is true if the command's id had been decided before.
	Repeat bool
}

// Answer is what is known of a command. Its rows are those that the command
// names, as they are now. Each is nil after a conflict, or if the command's activity has no such row.
// Order is also nil for a payment that it does not list.
type Answer struct {
	// Decided is false while the command has not been applied. Nothing else is set then.
	Decided bool
	Verdict Verdict
	Reason  Reason

	Order   *Order
	Group   *Group
	Payment *Payment
	Refund  *Refund
}
