package engine

import (
	"fmt"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

type orderCommand struct{ domain.OrderCommand }

func (c orderCommand) content() string { return fmt.Sprintf("%q %q", c.ActivityID, c.IfStatus) }

func (c orderCommand) allows(status domain.OrderStatus) bool {
	return c.IfStatus == "" || c.IfStatus == status
}

// refusal is why the command cannot move order on from one of the statuses given, or none.
func (c orderCommand) refusal(order *domain.Order, from ...domain.OrderStatus) domain.Reason {
	switch {
	case order == nil:
		return domain.OrderNotFound
	case !c.allows(order.Status), !slices.Contains(from, order.Status):
		return domain.WrongStatus
	}
	return ""
}
