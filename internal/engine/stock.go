package engine

import (
	"fmt"

	"github.com/pintuan-go/pintuan/domain"
)

type adjustStock struct{ domain.AdjustStock }

func (c adjustStock) names() names { return names{adjustment: c.adjustment()} }

func (c adjustStock) effects() effects { return effects{product: c.ProductID} }

func (c adjustStock) adjustment() domain.AdjustmentKey {
	return domain.AdjustmentKey{ProductID: c.ProductID, AdjustmentID: c.AdjustmentID}
}

func (c adjustStock) content() string { return fmt.Sprint(c.Delta) }

func (c adjustStock) recall(s *State) (domain.Result, bool) {
	earlier := loaded(s.Adjustments, c.adjustment())
	if earlier == nil {
		return domain.Result{}, false
	}
	return repeated(earlier.Delta == c.Delta, "")
}

func (c adjustStock) decide(b *Batch) domain.Result {
	product := loaded(b.State.Products, c.ProductID)
	isNew := product == nil
	if isNew {
		product = &domain.Product{ProductID: c.ProductID}
	}
	switch available := product.Available + c.Delta; {
	case available < 0:
		return refused(domain.NotEnoughStock)
	case available+product.Held+product.Sold > domain.MaxStock:
		return refused(domain.TooMuchStock)
	}
	if isNew {
		b.State.Products[c.ProductID] = product
		b.changes.Products.insert(product)
	}
	b.addAvailable(b.stock(c.ProductID), c.Delta)

	adjustment := &domain.Adjustment{AdjustmentKey: c.adjustment(), Delta: c.Delta, AdjustedAt: b.State.Now}
	b.State.Adjustments[adjustment.AdjustmentKey] = adjustment
	b.changes.Adjustments.insert(adjustment)
	return applied
}

// stock returns a product that is about to change.
func (b *Batch) stock(id domain.ProductID) *domain.Product {
	product := loaded(b.State.Products, id)
	b.changes.Products.update(product)
	return product
}
