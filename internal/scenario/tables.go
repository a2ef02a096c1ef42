package scenario

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
)

// Tables is every row that the rules keep.
type Tables struct {
	Activities  map[domain.ActivityID]*domain.Activity
	Products    map[domain.ProductID]*domain.Product
	Adjustments map[domain.AdjustmentKey]*domain.Adjustment
	Orders      map[domain.OrderID]*domain.Order
	Groups      map[domain.GroupID]*domain.Group
	Payments    map[domain.PaymentID]*domain.Payment
	Refunds     map[domain.RefundID]*domain.Refund
	Coupons     map[domain.CouponID]*domain.Coupon
	Tasks       map[domain.TaskID]*domain.Task
	Outcomes    map[domain.OutcomeKey]*domain.Outcome
}

// Write stores copies of the changed rows. It fails if an inserted one exists, or an order has a reason that MySQL would refuse.
func (t *Tables) Write(c *engine.Changes) error {
	reasons := domain.Reasons()
	for _, order := range slices.Concat(c.Orders.Inserted, c.Orders.Updated) {
		if !slices.ContainsFunc(reasons, func(info domain.ReasonInfo) bool { return info.Reason == order.Reason }) {
			return fmt.Errorf("order %s has the reason %q, which domain.Reasons lacks", order.OrderID, order.Reason)
		}
	}
	for _, err := range []error{
		write(&t.Activities, c.Activities, func(r *domain.Activity) domain.ActivityID { return r.ActivityID }),
		write(&t.Products, c.Products, func(r *domain.Product) domain.ProductID { return r.ProductID }),
		write(&t.Adjustments, c.Adjustments, func(r *domain.Adjustment) domain.AdjustmentKey { return r.AdjustmentKey }),
		write(&t.Orders, c.Orders, func(r *domain.Order) domain.OrderID { return r.OrderID }),
		write(&t.Groups, c.Groups, func(r *domain.Group) domain.GroupID { return r.GroupID }),
		write(&t.Payments, c.Payments, func(r *domain.Payment) domain.PaymentID { return r.PaymentID }),
		write(&t.Refunds, c.Refunds, func(r *domain.Refund) domain.RefundID { return r.RefundID }),
		write(&t.Coupons, c.Coupons, func(r *domain.Coupon) domain.CouponID { return r.CouponID }),
		write(&t.Tasks, c.Tasks, func(r *domain.Task) domain.TaskID { return r.TaskID }),
		write(&t.Outcomes, c.Outcomes, func(r *domain.Outcome) domain.OutcomeKey { return r.OutcomeKey }),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func write[K comparable, T any](table *map[K]*T, rows engine.Rows[T], key func(*T) K) error {
	if *table == nil {
		*table = map[K]*T{}
	}
	for _, row := range rows.Inserted {
		if (*table)[key(row)] != nil {
			return fmt.Errorf("%T %v is inserted, but exists", row, key(row))
		}
		(*table)[key(row)] = clone(row)
	}
	for _, row := range rows.Updated {
		(*table)[key(row)] = clone(row)
	}
	return nil
}

// Same fails with the difference between two values. An empty list is the same as none.
func Same[T any](what string, want, got T) error {
	if reflect.DeepEqual(want, got) {
		return nil
	}
	if difference := cmp.Diff(want, got, cmpopts.EquateEmpty()); difference != "" {
		return fmt.Errorf("%s differ (-want +got):\n%s", what, difference)
	}
	return nil
}

// clone is a deep copy, which needs no change when a row gains a field.
func clone[T any](value T) T {
	unshare(reflect.ValueOf(&value).Elem())
	return value
}

func unshare(value reflect.Value) {
	switch kind := value.Kind(); {
	case kind == reflect.Struct:
		for _, field := range value.Fields() {
			unshare(field)
		}
	case kind == reflect.Pointer && !value.IsNil():
		value.Set(unshared(value.Elem()).Addr())
	case kind == reflect.Slice && !value.IsNil():
		value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		for i := range value.Len() {
			unshare(value.Index(i))
		}
	case kind == reflect.Map && !value.IsNil():
		fresh := reflect.MakeMap(value.Type())
		for key, entry := range value.Seq2() {
			fresh.SetMapIndex(key, unshared(entry))
		}
		value.Set(fresh)
	}
}

func unshared(value reflect.Value) reflect.Value {
	fresh := reflect.New(value.Type()).Elem()
	fresh.Set(value)
	unshare(fresh)
	return fresh
}
