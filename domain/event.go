package domain

// EventType is the CloudEvents type of an event.
type EventType string

// The types of event.
const (
	EventOrderPlaced     EventType = "pintuan.order.placed"
	EventOrderRejected   EventType = "pintuan.order.rejected"
	EventOrderPaid       EventType = "pintuan.order.paid"
	EventOrderConfirmed  EventType = "pintuan.order.confirmed"
	EventOrderShipped    EventType = "pintuan.order.shipped"
	EventOrderTracking   EventType = "pintuan.order.tracking_corrected"
	EventOrderCompleted  EventType = "pintuan.order.completed"
	EventOrderReminder   EventType = "pintuan.order.reminder"
	EventOrderClosed     EventType = "pintuan.order.closed"
	EventGroupFormed     EventType = "pintuan.group.formed"
	EventGroupFailed     EventType = "pintuan.group.failed"
	EventRefundDue       EventType = "pintuan.refund.due"
	EventRefundReview    EventType = "pintuan.refund.review"
	EventRefundDone      EventType = "pintuan.refund.done"
	EventRefundFailed    EventType = "pintuan.refund.failed"
	EventItemSoldOut     EventType = "pintuan.item.sold_out"
	EventItemBackInStock EventType = "pintuan.item.back_in_stock"
	EventTaskDue         EventType = "pintuan.task.due"
	EventCommandRefused  EventType = "pintuan.command.refused"
)

// EventTypes lists every type.
func EventTypes() []EventType {
	return []EventType{
		EventOrderPlaced, EventOrderRejected, EventOrderPaid, EventOrderConfirmed, EventOrderShipped, EventOrderTracking, EventOrderCompleted,
		EventOrderClosed, EventOrderReminder, EventGroupFormed, EventGroupFailed,
		EventRefundDue, EventRefundReview, EventRefundDone, EventRefundFailed,
		EventItemSoldOut, EventItemBackInStock, EventTaskDue, EventCommandRefused,
	}
}

// Event announces one change. Exactly one of its pointers is set: the subject,
// as it was just after the change.
type Event struct {
	// ID stays the same however often the event is delivered. The store sets it.
	ID         string
	Type       EventType
	Time       Time
	ActivityID ActivityID

	Order   *Order
	Group   *Group
	Refund  *Refund
	Item    *ItemStock
	Task    *Task
	Refusal *Outcome
}
