package recovery

import (
	"context"
	"maps"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// lookUpChunk is how many rows one query asks for.
const lookUpChunk = 2000

// Outcome is what a shop acts on, of an order or a refund.
type Outcome struct {
	Status string        `json:"status"`
	Reason domain.Reason `json:"reason,omitzero"`
	Amount domain.Money  `json:"amount"`
	// GroupID is an order's.
	GroupID domain.GroupID `json:"groupId,omitzero"`
}

// Difference is an order or a refund that is not as its latest event showed it.
type Difference struct {
	OrderID domain.OrderID `json:"orderId"`
	// RefundID is empty if the difference is the order's own.
	RefundID domain.RefundID `json:"refundId,omitzero"`
	// Announced is zero for a refund that is new, and Now for what no longer exists.
	Announced Outcome `json:"announced,omitzero"`
	Now       Outcome `json:"now,omitzero"`
}

func outcomeOfOrder(order *domain.Order) Outcome {
	if order == nil {
		return Outcome{}
	}
	return Outcome{string(order.Status), order.Reason, order.Amount, order.GroupID}
}

func outcomeOfRefund(refund *domain.Refund) Outcome {
	if refund == nil {
		return Outcome{}
	}
	return Outcome{Status: string(refund.Status), Reason: refund.Reason, Amount: refund.Amount}
}

func (n orderNote) outcome() Outcome {
	state := n.state.Value()
	return Outcome{string(state.status), state.reason, n.amount, n.group}
}

// compare needs no rejected order: restoreRejections has stored each as it was announced.
func (r *run) compare(ctx context.Context) error {
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(r.announced.orders)), lookUpChunk) {
		orders, err := ledger.Of(r.Store).OrdersByID(ctx, ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			r.compareOrder(id, orders[id])
		}
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(r.announced.refunds)), lookUpChunk) {
		refunds, err := ledger.Of(r.Store).RefundsByID(ctx, ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			note := r.announced.refunds[id]
			r.noteIfDiffers(Difference{note.order, id, note.outcome, outcomeOfRefund(refunds[id])})
		}
	}
	return nil
}

func (r *run) compareOrder(id domain.OrderID, order *domain.Order) {
	// A note has no version if only a refund's event named the order.
	if note := r.announced.orders[id]; note.version > 0 {
		r.noteIfDiffers(Difference{OrderID: id, Announced: note.outcome(), Now: outcomeOfOrder(order)})
	}
	if order == nil {
		return
	}
	for _, refund := range order.Refunds {
		if _, told := r.announced.refunds[refund.RefundID]; !told && refund.CreatedAt >= r.since {
			r.noteIfDiffers(Difference{OrderID: id, RefundID: refund.RefundID, Now: outcomeOfRefund(&refund)})
		}
	}
}

func (r *run) noteIfDiffers(difference Difference) {
	if difference.Announced != difference.Now {
		r.report.Differences = append(r.report.Differences, difference)
	}
}
