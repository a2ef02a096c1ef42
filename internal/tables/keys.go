package tables

import "github.com/pintuan-go/pintuan/domain"

// NoActivity is the id of the row that is locked in place of an activity that does not exist.
const NoActivity domain.ActivityID = ""

// ActivityID returns the primary key.
func ActivityID(a *domain.Activity) domain.ActivityID { return a.ActivityID }

// ProductID returns the primary key.
func ProductID(p *domain.Product) domain.ProductID { return p.ProductID }

// CouponID returns the primary key.
func CouponID(c *domain.Coupon) domain.CouponID { return c.CouponID }

// TaskID returns the primary key.
func TaskID(t *domain.Task) domain.TaskID { return t.TaskID }

// OrderID returns the primary key.
func OrderID(o *domain.Order) domain.OrderID { return o.OrderID }

// GroupID returns the primary key.
func GroupID(g *domain.Group) domain.GroupID { return g.GroupID }

// PaymentID returns the primary key.
func PaymentID(p *domain.Payment) domain.PaymentID { return p.PaymentID }

// RefundID returns the primary key.
func RefundID(r *domain.Refund) domain.RefundID { return r.RefundID }
