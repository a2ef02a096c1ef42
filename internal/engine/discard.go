package engine

import "github.com/pintuan-go/pintuan/domain"

// discard is the rule for a Request with Discard set.
type discard struct {
	domain.Command
	discarded onceRule
}

func (c discard) names() names   { return c.discarded.names() }
func (discard) effects() effects { return effects{} }

func (c discard) decide(b *Batch) domain.Result {
	if result, decided := b.State.recall(c.discarded); decided {
		return result
	}
	switch command := c.Command.(type) {
	case domain.Pay:
		b.recordPayment(command, b.State.orderIn(command.ActivityID, command.OrderID), domain.Discarded)
		return applied
	case domain.Place:
		return b.reject(new(OrderOf(command)), domain.Discarded)
	default:
		return b.conclude(c.discarded, domain.Discarded)
	}
}
