package engine

import (
	"fmt"
	"reflect"

	"github.com/pintuan-go/pintuan/domain"
)

// rule is a command together with the code that decides it.
type rule interface {
	domain.Command

	// names and effects tell the plan which rows to load. They depend on the command alone.
	names() names
	effects() effects
	// decide may read only the rows that follow from those two. Reading another panics.
	decide(*Batch) domain.Result
}

// onceRule is the rule of a command that has an id.
type onceRule interface {
	rule
	domain.OnceCommand

	// content is everything besides the id that must be equal for a command to be a repeat.
	content() string
}

// recaller is a onceRule that finds its earlier outcome in the row that it made, not in a stored domain.Outcome.
type recaller interface {
	recall(*State) (domain.Result, bool)
}

// names is the rows that a command is about. They are enough to tell whether it has been decided. An empty id names nothing.
type names struct {
	order      domain.OrderID
	group      domain.GroupID
	payment    domain.PaymentID
	refund     domain.RefundID
	task       domain.TaskID
	adjustment domain.AdjustmentKey
	outcome    domain.OutcomeKey
}

// effects is what a command may do if it is not refused, besides changing the rows that it names.
type effects struct {
	// These are about the named order, or the named group.
	paysOrder, closesOrder, restocksOrder, settlesGroup bool

	// These are the shared rows whose counts it changes.
	product domain.ProductID
	cart    []domain.Line
	coupon  domain.CouponID

	// buyer is set if it places an order. That order joins a group by id, or matches with a
	// listed one, or else opens one. If it costs nothing, its seat is paid at once.
	buyer   domain.UserID
	joins   domain.GroupID
	matches bool

	// expiresBy is set if it expires whatever is due in its activity by that time.
	expiresBy domain.Time
}

func ruleOf(command domain.Command) rule {
	switch c := command.(type) {
	case domain.Place:
		return place{c}
	case domain.Pay:
		return pay{c}
	case domain.Cancel:
		return cancel{c}
	case domain.Ship:
		return ship{c}
	case domain.Receive:
		return receive{c}
	case domain.RefundOrder:
		return refundOrder{c}
	case domain.UpdateRefund:
		return updateRefund{c}
	case domain.FailGroup:
		return failGroup{c}
	case domain.FormGroup:
		return formGroup{c}
	case domain.CorrectTracking:
		return correctTracking{c}
	case domain.Expire:
		return expire{c}
	case domain.PutActivity:
		return putActivity{c}
	case domain.PauseActivity:
		return pauseActivity{c}
	case domain.AdjustStock:
		return adjustStock{c}
	case domain.PutCoupon:
		return putCoupon{c}
	case domain.PutTask:
		return putTask{c}
	case domain.DeleteTask:
		return deleteTask{c}
	default:
		// A pointer to a command has its methods too.
		if pointer := reflect.ValueOf(command); pointer.Kind() == reflect.Pointer {
			if value, is := reflect.TypeAssert[domain.Command](pointer.Elem()); is {
				return ruleOf(value)
			}
		}
		panic(fmt.Sprintf("engine: %T is not a command; pass a value of one of package domain's types", command))
	}
}

func onceRuleOf(command domain.OnceCommand) onceRule {
	return ruleOf(command).(onceRule) //nolint:forcetypeassert // every command with an id has such a rule
}
