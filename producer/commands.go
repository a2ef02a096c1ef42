package producer

import (
	"context"

	"github.com/pintuan-go/pintuan/domain"
)

// Place queues a request for an order. It is the only command that can fail with ErrOverloaded or a *TurnedAwayError.
func (p *Producer) Place(ctx context.Context, request domain.Place) (Ticket, error) {
	if err := p.atDoor(ctx, &request); err != nil {
		return Ticket{}, err
	}
	return p.submit(ctx, request)
}

// Pay queues a payment notice. If it returns nil before the order's deadline, the order will not time out.
func (p *Producer) Pay(ctx context.Context, notice domain.Pay) (Ticket, error) {
	return p.submit(ctx, notice)
}

// Cancel queues the cancellation of an order.
func (p *Producer) Cancel(ctx context.Context, command domain.Cancel) (Ticket, error) {
	ensureID(&command.CommandID)
	return p.submit(ctx, command)
}

// Ship queues the report that an order has been shipped.
func (p *Producer) Ship(ctx context.Context, command domain.Ship) (Ticket, error) {
	ensureID(&command.CommandID)
	return p.submit(ctx, command)
}

// CorrectTracking queues a new tracking number for an order that has been shipped.
func (p *Producer) CorrectTracking(ctx context.Context, command domain.CorrectTracking) (Ticket, error) {
	ensureID(&command.CommandID)
	return p.submit(ctx, command)
}

// Receive queues the report that the buyer has received an order.
func (p *Producer) Receive(ctx context.Context, command domain.Receive) (Ticket, error) {
	ensureID(&command.CommandID)
	return p.submit(ctx, command)
}

// Refund queues a full or partial refund that the shop has decided on.
func (p *Producer) Refund(ctx context.Context, command domain.RefundOrder) (Ticket, error) {
	return p.submit(ctx, command)
}

// UpdateRefund queues a change of a refund's status: it is done, has failed, or is approved.
func (p *Producer) UpdateRefund(ctx context.Context, command domain.UpdateRefund) (Ticket, error) {
	ensureID(&command.CommandID)
	return p.submit(ctx, command)
}

// FailGroup queues an operator's decision to fail an open group.
func (p *Producer) FailGroup(ctx context.Context, command domain.FailGroup) (Ticket, error) {
	ensureID(&command.CommandID)
	return p.submit(ctx, command)
}

// FormGroup queues the request to form an open group now, with its paid members.
func (p *Producer) FormGroup(ctx context.Context, command domain.FormGroup) (Ticket, error) {
	ensureID(&command.CommandID)
	return p.submit(ctx, command)
}

func ensureID(id *domain.CommandID) {
	if *id == "" {
		*id = domain.CommandID(newID())
	}
}
