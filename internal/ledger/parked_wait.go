package ledger

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// Wait is what a parked message waits for, if that is neither a retry nor an operator.
// Such a message needs no attention. It is deleted when its command is decided.
type Wait string

// What a message can wait for.
const (
	// WaitForOrder is for a payment that is ahead of its order.
	WaitForOrder Wait = "order"
	// WaitForLock is for the commands of an activity of which a row stays locked.
	WaitForLock Wait = "lock"
)

func (s session) waitingFor(wait Wait) *gorm.DB {
	return s.From(parkedTable.Name, "parked_messages_by_wait").Where("waits_for = ?", wait)
}

// AnyEarlyPayment reports whether a payment waits for its order.
func (l *Ledger) AnyEarlyPayment(ctx context.Context) (found bool, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		found, err = sqldb.AnyRow(reading.waitingFor(WaitForOrder))
		return err
	})
	return found, err
}

// EarlyPayments returns up to limit of the payments that need wait for their orders no longer.
// They are those whose order exists, and those parked by giveUpBy whose order is not parked either.
func (l *Ledger) EarlyPayments(ctx context.Context, giveUpBy domain.Time, limit int) (ready []*Parked, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		placed := reading.From(tables.Orders.Name, sqldb.PrimaryKey).Select("1").Where("order_id = parked_messages.pays_order")
		parked := reading.Gorm.Table(parkedTable.Name + " AS request").Select("1").Where("request.places_order = parked_messages.pays_order")
		ready, err = parkedTable.Read(reading.waitingFor(WaitForOrder).
			Where("(EXISTS (?) OR parked_at <= ? AND NOT EXISTS (?))", placed, giveUpBy, parked).Order("lane, activity_id, log_offset").Limit(limit))
		return err
	})
	return ready, err
}

// Blockage is an activity's commands in one partition of a lane.
type Blockage struct {
	ActivityID domain.ActivityID
	Partition  int `gorm:"column:log_partition"`
}

// Blockages lists where a lane has commands waiting for a lock.
func (l *Ledger) Blockages(ctx context.Context, lane broker.Lane) (blockages []Blockage, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		return reading.waitingFor(WaitForLock).Where("lane = ?", lane).Distinct("activity_id", "log_partition").Scan(&blockages).Error
	})
	return blockages, err
}

// BlockedMessages returns the first limit of those commands of one activity, in the order of the log.
func (l *Ledger) BlockedMessages(ctx context.Context, lane broker.Lane, activity domain.ActivityID, limit int) (messages []*Parked, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		messages, err = parkedTable.Read(reading.waitingFor(WaitForLock).Where("lane = ? AND activity_id = ?", lane, activity).Order("log_offset").Limit(limit))
		return err
	})
	return messages, err
}

// followOrders has each payment that waits for a lock do so with its order's activity, so that it blocks no other that it may name.
func (s session) followOrders(messages []*Parked) error {
	payments := slices.DeleteFunc(slices.Clone(messages), func(p *Parked) bool { return p.WaitsFor != WaitForLock || p.PaysOrder == "" })
	idAndActivity := sqldb.Table[domain.Order]{Name: tables.Orders.Name, Columns: tables.Orders.Columns[:2]}
	orders := map[domain.OrderID]*domain.Order{}
	err := sqldb.LoadKeys(s.Session, idAndActivity, sqldb.Map(payments, func(p *Parked) domain.OrderID { return p.PaysOrder }), orders, tables.OrderID)
	for _, payment := range payments {
		if order := orders[payment.PaysOrder]; order != nil {
			payment.ActivityID = order.ActivityID
		}
	}
	return err
}

// ExplainWait replaces the problem of a message that is still waiting.
func (l *Ledger) ExplainWait(ctx context.Context, id, problem string) error {
	return l.transact(ctx, func(tx session) error {
		return tx.Gorm.Table(parkedTable.Name).Where("message_id = ? AND waits_for IS NOT NULL", id).UpdateColumn("problem", problem).Error
	})
}

// endWaits deletes the messages whose commands a batch has finished. An operator may have settled one meanwhile, which stays.
func (s session) endWaits(intake Intake, changes *engine.Changes) error {
	finished := len(changes.Results)
	if err := s.deleteParked(intake.Resumes[:finished], "waits_for IS NOT NULL"); err != nil {
		return err
	}
	activities := sqldb.Map(intake.Requests[:finished], func(request engine.Request) domain.ActivityID { return request.Command.Activity() })
	for _, payment := range changes.Payments.Inserted {
		activities = append(activities, payment.ActivityID)
	}
	return s.wakeExpiry(activities, changes.Now)
}

// wakeExpiry sets a timer for what expiry has passed over while a message was parked.
func (s session) wakeExpiry(activities []domain.ActivityID, now domain.Time) error {
	rows, err := outboxRowsOf(now, nil, sqldb.Map(activities, func(id domain.ActivityID) domain.Deadline { return domain.Deadline{ActivityID: id, At: now} }))
	if err != nil {
		return err
	}
	return outboxTable.Insert(s.Session, rows)
}
