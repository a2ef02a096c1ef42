package export

import (
	"context"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// EachPayment visits the payments received in period, oldest first, with their
// refunds. Like the other exports it reads one snapshot, a page at a time, and locks nothing.
func EachPayment(ctx context.Context, db *sqldb.DB, period sqldb.Period, visit func(*domain.PaymentView) error) error {
	return db.Snapshot(ctx, func(view sqldb.Session) error {
		all := []*gorm.DB{view.From(tables.Payments.Name, "payments_by_time")}
		return tables.OldestPayments.Merge(view, tables.Payments, period, all, func(payments []*domain.Payment) error {
			refunds, err := tables.RefundsOf(view, payments)
			if err != nil {
				return err
			}
			return visitEach(sqldb.Map(payments, func(p *domain.Payment) *domain.PaymentView { return p.View(refunds[p.PaymentID]) }), visit)
		})
	})
}

// EachRefund visits the refunds created in period, oldest first.
func EachRefund(ctx context.Context, db *sqldb.DB, period sqldb.Period, visit func(*domain.Refund) error) error {
	return db.Snapshot(ctx, func(view sqldb.Session) error {
		byStatus := sqldb.Map(domain.RefundStatuses(), func(status domain.RefundStatus) *gorm.DB {
			return view.From(tables.Refunds.Name, "refunds_by_status").Where("status = ?", status)
		})
		return tables.OldestRefunds.Merge(view, tables.Refunds, period, byStatus, func(refunds []*domain.Refund) error { return visitEach(refunds, visit) })
	})
}

// EachOrder visits the orders in statuses that were placed in period, with their
// payments and refunds: activity by activity, and oldest first within each. It leaves their metadata out.
func EachOrder(ctx context.Context, db *sqldb.DB, period sqldb.Period, statuses []domain.OrderStatus, visit func(*domain.Order) error) error {
	return db.Snapshot(ctx, func(view sqldb.Session) error {
		return tables.EachActivity(view, statuses, func(_ domain.ActivityID, byStatus []*gorm.DB) error {
			return tables.OldestOrders.Merge(view, tables.Orders.Without("metadata"), period, byStatus, func(orders []*domain.Order) error {
				if _, err := tables.WithMoney(view, orders); err != nil {
					return err
				}
				return visitEach(orders, visit)
			})
		})
	})
}

func eachLine(ctx context.Context, db *sqldb.DB, period sqldb.Period, statuses []domain.OrderStatus, visit func(*orderLine) error) error {
	return EachOrder(ctx, db, period, statuses, func(order *domain.Order) error {
		for line := range order.AllLines() {
			if err := visit(&orderLine{order, line}); err != nil {
				return err
			}
		}
		return nil
	})
}

func visitEach[T any](rows []*T, visit func(*T) error) error {
	for _, row := range rows {
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}
