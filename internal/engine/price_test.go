package engine

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
)

func TestSharesAddUpAndStayWithinTheirLinesAtAnySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		lines, goods := make([]domain.OrderLine, 1+random.IntN(domain.MaxLines)), domain.Money(0)
		for i := range lines {
			lines[i].Price, lines[i].Quantity = domain.Money(random.IntN(3)), 1
			if round%2 == 0 {
				lines[i].Price, lines[i].Quantity = domain.Money(random.Int64N(int64(domain.MaxPrice))), domain.Units(1+random.IntN(10_000))
			}
			goods += lines[i].Goods()
		}
		discount := domain.Money(random.Int64N(int64(min(goods, 2*domain.MaxPrice)) + 1))
		splitDiscount(lines, discount, goods)
		left := discount
		for _, line := range lines {
			least := new(big.Int).Mul(big.NewInt(int64(discount)), big.NewInt(int64(line.Goods())))
			least.Div(least, big.NewInt(int64(max(goods, 1))))
			if left -= line.Discount; int64(line.Discount) < least.Int64() || line.Amount < 0 || line.Amount+line.Discount != line.Goods() {
				t.Fatalf("%d off %d gives %+v, whose share is at least %d", discount, goods, line, least)
			}
		}
		if left != 0 {
			t.Fatalf("%d of %d is not shared out", left, discount)
		}
	}
}
