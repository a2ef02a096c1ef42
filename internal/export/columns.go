package export

import (
	"cmp"
	"strconv"

	"github.com/pintuan-go/pintuan/domain"
)

var paymentColumns = []column[domain.PaymentView]{
	text("paymentId", func(p *domain.PaymentView) domain.PaymentID { return p.PaymentID }),
	text("orderId", func(p *domain.PaymentView) domain.OrderID { return p.OrderID }),
	text("activityId", func(p *domain.PaymentView) domain.ActivityID { return p.ActivityID }),
	text("channel", func(p *domain.PaymentView) domain.Channel { return p.Channel }),
	number("amount", func(p *domain.PaymentView) domain.Money { return p.Amount }),
	word("accepted", func(p *domain.PaymentView) string { return strconv.FormatBool(p.Accepted) }),
	word("reason", func(p *domain.PaymentView) domain.Reason { return p.Reason }),
	number("refunded", func(p *domain.PaymentView) domain.Money { return sumRefunds(p.Refunds, true) }),
	number("refundOwed", func(p *domain.PaymentView) domain.Money { return sumRefunds(p.Refunds, false) }),
	moment("paidAt", func(p *domain.PaymentView) domain.Time { return p.PaidAt }),
	moment("receivedAt", func(p *domain.PaymentView) domain.Time { return p.ReceivedAt }),
	offset(func(p *domain.PaymentView) domain.Time { return p.ReceivedAt }),
}

var refundColumns = []column[domain.Refund]{
	text("refundId", func(r *domain.Refund) domain.RefundID { return r.RefundID }),
	text("paymentId", func(r *domain.Refund) domain.PaymentID { return r.PaymentID }),
	text("orderId", func(r *domain.Refund) domain.OrderID { return r.OrderID }),
	text("activityId", func(r *domain.Refund) domain.ActivityID { return r.ActivityID }),
	text("channel", func(r *domain.Refund) domain.Channel { return r.Channel }),
	number("amount", func(r *domain.Refund) domain.Money { return r.Amount }),
	word("status", func(r *domain.Refund) domain.RefundStatus { return r.Status }),
	text("reason", func(r *domain.Refund) domain.Reason { return r.Reason }),
	number("restock", func(r *domain.Refund) domain.Units { return r.Restock }),
	text("note", func(r *domain.Refund) string { return r.Note }),
	moment("createdAt", func(r *domain.Refund) domain.Time { return r.CreatedAt }),
	moment("updatedAt", func(r *domain.Refund) domain.Time { return r.UpdatedAt }),
	offset(func(r *domain.Refund) domain.Time { return r.CreatedAt }),
	text("productId", func(r *domain.Refund) domain.ProductID { return r.ProductID }),
}

var orderColumns = []column[domain.Order]{
	text("orderId", func(o *domain.Order) domain.OrderID { return o.OrderID }),
	text("activityId", func(o *domain.Order) domain.ActivityID { return o.ActivityID }),
	text("productId", func(o *domain.Order) domain.ProductID { return o.ProductID }),
	text("userId", func(o *domain.Order) domain.UserID { return o.UserID }),
	text("groupId", func(o *domain.Order) domain.GroupID { return o.GroupID }),
	text("couponId", func(o *domain.Order) domain.CouponID { return o.CouponID }),
	word("status", func(o *domain.Order) domain.OrderStatus { return o.Status }),
	word("reason", func(o *domain.Order) domain.Reason { return o.Reason }),
	number("quantity", func(o *domain.Order) domain.Units { return o.Quantity }),
	number("price", func(o *domain.Order) domain.Money { return o.Price }),
	number("discount", func(o *domain.Order) domain.Money { return o.Discount }),
	number("shippingFee", func(o *domain.Order) domain.Money { return o.ShippingFee }),
	number("amount", func(o *domain.Order) domain.Money { return o.Amount }),
	text("paymentId", func(o *domain.Order) domain.PaymentID { return payer(o).PaymentID }),
	text("channel", func(o *domain.Order) domain.Channel { return payer(o).Channel }),
	number("received", received),
	number("refunded", func(o *domain.Order) domain.Money { return sumRefunds(o.Refunds, true) }),
	number("refundOwed", func(o *domain.Order) domain.Money { return sumRefunds(o.Refunds, false) }),
	number("restocked", func(o *domain.Order) domain.Units { return o.Restocked }),
	text("trackingNumber", func(o *domain.Order) domain.TrackingNumber { return o.TrackingNumber }),
	moment("placedAt", func(o *domain.Order) domain.Time { return o.PlacedAt }),
	moment("providerPaidAt", func(o *domain.Order) domain.Time { return payer(o).PaidAt }),
	moment("paidAt", func(o *domain.Order) domain.Time { return o.PaidAt }),
	moment("confirmedAt", func(o *domain.Order) domain.Time { return o.ConfirmedAt }),
	moment("shippedAt", func(o *domain.Order) domain.Time { return o.ShippedAt }),
	moment("completedAt", func(o *domain.Order) domain.Time { return o.CompletedAt }),
	moment("closedAt", func(o *domain.Order) domain.Time { return o.ClosedAt }),
	offset(func(o *domain.Order) domain.Time { return o.PlacedAt }),
	word("solo", func(o *domain.Order) string { return strconv.FormatBool(o.Solo) }),
	number("goods", (*domain.Order).Goods),
	number("shopDiscount", func(o *domain.Order) domain.Money { return o.ShopDiscount }),
	text("carrier", func(o *domain.Order) domain.Carrier { return o.Carrier }),
}

// orderLine is a row of the export of lines.
type orderLine struct {
	order *domain.Order
	domain.OrderLine
}

var lineColumns = []column[orderLine]{
	text("orderId", func(l *orderLine) domain.OrderID { return l.order.OrderID }),
	text("activityId", func(l *orderLine) domain.ActivityID { return l.order.ActivityID }),
	text("productId", func(l *orderLine) domain.ProductID { return l.ProductID }),
	word("status", func(l *orderLine) domain.OrderStatus { return l.order.Status }),
	number("quantity", func(l *orderLine) domain.Units { return l.Quantity }),
	number("price", func(l *orderLine) domain.Money { return l.Price }),
	number("leaderDiscount", func(l *orderLine) domain.Money { return l.LeaderDiscount }),
	number("discount", func(l *orderLine) domain.Money { return l.Discount }),
	number("amount", func(l *orderLine) domain.Money { return l.Amount }),
	number("tierRefund", func(l *orderLine) domain.Money { return l.TierRefund }),
	number("restocked", func(l *orderLine) domain.Units { return l.Restocked }),
	moment("placedAt", func(l *orderLine) domain.Time { return l.order.PlacedAt }),
	offset(func(l *orderLine) domain.Time { return l.order.PlacedAt }),
}

var noPayment domain.Payment

func payer(order *domain.Order) *domain.Payment { return cmp.Or(order.AcceptedPayment(), &noPayment) }

func received(order *domain.Order) (sum domain.Money) {
	for _, payment := range order.Payments {
		sum += payment.Amount
	}
	return sum
}

func sumRefunds(refunds []domain.Refund, done bool) (sum domain.Money) {
	for _, refund := range refunds {
		if (refund.Status == domain.RefundDone) == done {
			sum += refund.Amount
		}
	}
	return sum
}
