package ledger

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// Loan is units that a recovery has added, for a while, to what is available of a product or of a coupon. One of the ids is set.
type Loan struct {
	ProductID domain.ProductID `json:"productId,omitzero"`
	CouponID  domain.CouponID  `json:"couponId,omitzero"`
	Units     domain.Units     `json:"units"`
}

// ErrLoanTaken means that orders still hold units of a loan, which therefore stays.
var ErrLoanTaken = errors.New("orders hold more of a product or coupon than there is")

const loanRowPrefix = "loan/"

// Loans lists those that have not been taken back.
func (l *Ledger) Loans(ctx context.Context) (loans []Loan, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		loans, err = reading.loans()
		return err
	})
	return loans, err
}

func (s session) loans() ([]Loan, error) {
	rows, err := bindingTable.Read(s.Gorm.Table(bindingTable.Name).Where("name LIKE ?", loanRowPrefix+"%"))
	loans := make([]Loan, len(rows))
	for i, row := range rows {
		err = errors.Join(err, json.Unmarshal([]byte(row.value), &loans[i]))
	}
	return loans, err
}

// SetLoans makes these loans and takes all earlier ones back, in one transaction. It can fail with ErrLoanTaken.
func (l *Ledger) SetLoans(ctx context.Context, loans []Loan) error {
	rows := make([]*bindingRow, len(loans))
	for i, loan := range loans {
		value, err := json.Marshal(&loan)
		if err != nil {
			return err
		}
		rows[i] = &bindingRow{loanRowPrefix + strconv.Itoa(i), string(value)}
	}
	return l.transact(ctx, func(tx session) error {
		if _, err := tx.binding(bindingTable.Locked); err != nil {
			return err
		}
		earlier, err := tx.loans()
		return sqldb.RunAll(
			func() error { return err },
			func() error { return tx.lend(loans, 1) },
			func() error { return tx.lend(earlier, -1) },
			func() error {
				return tx.Gorm.Exec("DELETE FROM "+bindingTable.Name+" WHERE name LIKE ?", loanRowPrefix+"%").Error
			},
			func() error { return bindingTable.Insert(tx.Session, rows) },
		)
	})
}

// lend takes the loans back if sign is -1.
func (s session) lend(loans []Loan, sign domain.Units) error {
	for _, loan := range loans {
		table, key, id := tables.Products.Name, tables.Products.Key(), string(loan.ProductID)
		if loan.CouponID != "" {
			table, key, id = tables.Coupons.Name, tables.Coupons.Key(), string(loan.CouponID)
		}
		units := int64(sign * loan.Units)
		changed := s.Gorm.Exec("UPDATE "+table+" SET available = available + ? WHERE "+key+" = ? AND available >= ?", units, id, -units)
		if changed.Error != nil {
			return changed.Error
		}
		if changed.RowsAffected == 0 {
			return fmt.Errorf("%w: %q in %s", ErrLoanTaken, id, table)
		}
	}
	return nil
}
