package engine

import (
	"cmp"
	"fmt"

	"github.com/pintuan-go/pintuan/domain"
)

// IsActivityRow reports whether the bad row is that activity's own.
func IsActivityRow(e *domain.BadRowError, id domain.ActivityID) bool {
	return e.Table == activitiesTable && e.ID == string(id)
}

// IsSharedRow reports whether batches take turns on the row, so that it may be locked for a while though nothing is wrong.
func IsSharedRow(e *domain.BadRowError) bool {
	return e.Table == activitiesTable || e.Table == productsTable || e.Table == couponsTable
}

// The tables that rows refer to.
const (
	activitiesTable = "activities"
	productsTable   = "products"
	couponsTable    = "coupons"
	ordersTable     = "orders"
	groupsTable     = "buy_groups"
)

// RowName identifies a stored row.
type RowName struct{ Table, ID string }

// missing names the row if the batch has asked for it, and it does not exist or is damaged.
func missing[ID ~string, T any](s *State, table string, rows map[ID]*T, id ID) *domain.BadRowError {
	if row, asked := rows[id]; asked && row == nil {
		return cmp.Or(s.Damaged[RowName{table, string(id)}], &domain.BadRowError{Table: table, ID: string(id), Fault: domain.RowMissing})
	}
	return nil
}

// badRowOfOrder returns the first bad row among those that a change to the order needs, or nil.
func (s *State) badRowOfOrder(o *domain.Order) *domain.BadRowError {
	if o == nil || !o.Status.Live() {
		return nil
	}
	bad := cmp.Or(missing(s, activitiesTable, s.Activities, o.ActivityID), missing(s, couponsTable, s.Coupons, o.CouponID))
	for line := range o.AllLines() {
		bad = cmp.Or(bad, missing(s, productsTable, s.Products, line.ProductID))
	}
	if bad != nil || !o.Status.Holding() || o.Solo {
		return bad
	}
	if group := s.Groups[o.GroupID]; group != nil && group.SeatOf(o.OrderID) < 0 {
		return &domain.BadRowError{Table: groupsTable, ID: string(o.GroupID), Fault: domain.RowDamaged, Detail: fmt.Sprintf("its members lack order %q", o.OrderID)}
	}
	return missing(s, groupsTable, s.Groups, o.GroupID)
}

// badRowOfGroup returns the first bad row among those that forming or failing the group needs, or nil.
func (s *State) badRowOfGroup(g *domain.Group) *domain.BadRowError {
	if g == nil || g.Status != domain.GroupOpen {
		return nil
	}
	if len(g.Members)+g.SeatsLeft != g.Size {
		return &domain.BadRowError{Table: groupsTable, ID: string(g.GroupID), Fault: domain.RowDamaged, Detail: "its members and free seats do not add up to its size"}
	}
	for _, member := range g.Members {
		if bad := cmp.Or(missing(s, ordersTable, s.Orders, member.OrderID), s.badRowOfOrder(s.Orders[member.OrderID])); bad != nil {
			return bad
		}
	}
	return nil
}

// failOn fails the whole batch if there is a bad row. The ledger recovers the panic.
func failOn(bad *domain.BadRowError) {
	if bad != nil {
		panic(bad)
	}
}
