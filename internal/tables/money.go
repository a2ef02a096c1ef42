package tables

import (
	"slices"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// WithMoney is AttachMoney that leaves out the orders that can have none. It returns all the orders.
func WithMoney(s sqldb.Session, orders []*domain.Order) ([]*domain.Order, error) {
	changed := slices.DeleteFunc(slices.Clone(orders), func(order *domain.Order) bool { return !MayHaveMoney(order) })
	return orders, AttachMoney(s, changed)
}

// MayHaveMoney is false for an order that has never changed, since a payment changes it.
func MayHaveMoney(order *domain.Order) bool { return order.Version > 1 }

// AttachMoney gives orders their payments and refunds. It never skips a damaged one, since the order would then close without its money.
func AttachMoney(s sqldb.Session, orders []*domain.Order) error {
	s = s.SkippingDamage(nil)
	payments, err := sqldb.ReadWhere(s, Payments, "payments_by_order", "order_id", sqldb.Map(orders, OrderID),
		func(query *gorm.DB) *gorm.DB { return query.Where("unlisted IS NULL") })
	if err != nil {
		return err
	}
	refunds, err := RefundsOf(s, payments)
	if err != nil {
		return err
	}
	byID := sqldb.Index(map[domain.OrderID]*domain.Order{}, orders, OrderID)
	for _, payment := range payments {
		byID[payment.OrderID].Attach(payment, refunds[payment.PaymentID])
	}
	return attachFreeRestocks(s, orders, byID)
}

// attachFreeRestocks gives free orders their refunds, which have no payment to be found by.
func attachFreeRestocks(s sqldb.Session, orders []*domain.Order, byID map[domain.OrderID]*domain.Order) error {
	var free []domain.OrderID
	for _, order := range orders {
		if order.Amount == 0 && order.Restocked > 0 {
			free = append(free, order.OrderID)
		}
	}
	refunds, err := sqldb.ReadWhere(s, Refunds, "refunds_by_payment", "order_id", free, func(query *gorm.DB) *gorm.DB { return query.Where("payment_id = ''") })
	for _, refund := range refunds {
		byID[refund.OrderID].ListRefund(refund)
	}
	return err
}

// RefundsOf reads the refunds of each payment.
func RefundsOf(s sqldb.Session, payments []*domain.Payment) (map[domain.PaymentID][]*domain.Refund, error) {
	refunds, err := sqldb.ReadWhere(s, Refunds, "refunds_by_payment", "payment_id", sqldb.Map(payments, PaymentID))
	byPayment := map[domain.PaymentID][]*domain.Refund{}
	for _, refund := range refunds {
		byPayment[refund.PaymentID] = append(byPayment[refund.PaymentID], refund)
	}
	return byPayment, err
}
