package pintuantest

import (
	"context"
	"crypto/rand"

	"github.com/pintuan-go/pintuan/domain"
)

// Sale is an activity, and the product that it was set up with.
type Sale struct {
	pipeline *Pipeline
	activity domain.ActivityID
	product  domain.ProductID
}

// Sale adds stock of a product, and offers it at 100 from now for a day, to groups
// of 2 that have an hour to form and 15 minutes to pay. edits change those settings.
func (p *Pipeline) Sale(activity domain.ActivityID, product domain.ProductID, stock domain.Units, edits ...func(*domain.Settings)) Sale {
	p.t.Helper()
	settings := domain.Settings{
		StartsAt: p.Now(), EndsAt: p.Now().Add(domain.Day), GroupSize: 2, GroupTTL: domain.Hour, PayTimeout: 15 * domain.Minute,
		Items: []domain.Item{{ProductID: product, Price: new(domain.Money(100))}},
	}
	for _, edit := range edits {
		edit(&settings)
	}
	if stock != 0 {
		p.Stock(product, stock)
	}
	p.Execute(domain.PutActivity{ActivityID: activity, Settings: settings})
	return Sale{p, activity, product}
}

// Open places an order for one unit that opens a group, whose id is the order's. The test fails if it is rejected.
func (s Sale) Open(id domain.OrderID, user domain.UserID) *domain.Order {
	s.pipeline.t.Helper()
	return s.Join(id, user, "")
}

// Join is Open for a seat in a group.
func (s Sale) Join(id domain.OrderID, user domain.UserID, group domain.GroupID) *domain.Order {
	s.pipeline.t.Helper()
	return s.pipeline.Place(domain.Place{OrderID: id, ActivityID: s.activity, ProductID: s.product, UserID: user, Quantity: 1, GroupID: group})
}

// Solo is Open for a buyer who buys alone. The sale's item needs a SoloPrice.
func (s Sale) Solo(id domain.OrderID, user domain.UserID) *domain.Order {
	s.pipeline.t.Helper()
	return s.pipeline.Place(domain.Place{OrderID: id, ActivityID: s.activity, ProductID: s.product, UserID: user, Quantity: 1, Solo: true})
}

// Cart is Open for several products. Add them to the sale's items with an edit, and give them Stock.
func (s Sale) Cart(id domain.OrderID, user domain.UserID, lines ...domain.Line) *domain.Order {
	s.pipeline.t.Helper()
	return s.pipeline.Place(domain.Place{OrderID: id, ActivityID: s.activity, UserID: user, Lines: lines})
}

// Stock adds units of a product.
func (p *Pipeline) Stock(product domain.ProductID, units domain.Units) {
	p.t.Helper()
	p.Execute(domain.AdjustStock{ProductID: product, AdjustmentID: domain.AdjustmentID(rand.Text()), Delta: units})
}

// Place decides any request, and returns its order. The test fails if it is rejected.
func (p *Pipeline) Place(request domain.Place) *domain.Order {
	p.t.Helper()
	p.Execute(request)
	return p.Order(request.OrderID)
}

// Pay pays an order's amount.
func (p *Pipeline) Pay(order *domain.Order) {
	p.t.Helper()
	p.Execute(domain.Pay{PaymentID: domain.PaymentID(rand.Text()), OrderID: order.OrderID, ActivityID: order.ActivityID, Amount: order.Amount})
}

// Order returns an order as it is now. The test fails if there is none.
func (p *Pipeline) Order(id domain.OrderID) *domain.Order {
	p.t.Helper()
	order, err := p.Store.Order(context.Background(), id)
	if err != nil {
		p.t.Fatalf("pintuantest: order %q: %v", id, err)
	}
	return order
}

// Execute applies a command that sets a test up, such as a domain.PutCoupon,
// at once and despite Pause. The test fails if it is refused.
func (p *Pipeline) Execute(command domain.Command) {
	p.t.Helper()
	result, err := p.Store.Execute(context.Background(), command)
	p.check(err)
	if result.Verdict != domain.Applied {
		p.t.Fatalf("pintuantest: %T was refused as %s", command, result.Reason)
	}
	p.check(p.Log.decider.submit(context.Background(), nil))
}
