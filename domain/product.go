package domain

// Product is the stock of one product, which activities may share. The three
// counts add up to the sum of its adjustments, and none is negative.
type Product struct {
	ProductID ProductID `json:"productId"`
	Available Units     `json:"available"`
	// Held is in unpaid and paid orders.
	Held Units `json:"held"`
	// Sold is in orders whose group has formed.
	Sold Units `json:"sold"`

	// BackAt is when the product last had units again after it had none. Only the rules read it.
	BackAt Time `json:"-"`
}

// AdjustmentKey identifies an adjustment. One id may be used for several products.
type AdjustmentKey struct {
	ProductID    ProductID
	AdjustmentID AdjustmentID
}

// Adjustment is a stored change to a product's stock.
type Adjustment struct {
	AdjustmentKey
	Delta      Units
	AdjustedAt Time
}

// AdjustStock adds Delta to a product's available stock, creating the product.
// A refused adjustment is not stored, so its id may be tried again.
type AdjustStock struct {
	ProductID    ProductID    `json:"productId"`
	AdjustmentID AdjustmentID `json:"adjustmentId"`
	// Delta is negative to take stock away, and never zero.
	Delta Units `json:"delta"`
}

// Activity is empty: stock belongs to no activity.
func (AdjustStock) Activity() ActivityID { return "" }

func (AdjustStock) route() Route { return RouteDirect }

func (c AdjustStock) key() OutcomeKey {
	return OutcomeKey{KindAdjustStock, string(c.ProductID), CommandID(c.AdjustmentID)}
}

// Validate implements Command.
func (c AdjustStock) Validate() error {
	return firstError(
		CheckID("productId", c.ProductID),
		CheckID("adjustmentId", c.AdjustmentID),
		require("delta", c.Delta != 0, "is required, and must not be 0"),
		checkRange("delta", c.Delta, -MaxStock, MaxStock),
	)
}
