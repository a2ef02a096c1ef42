package subscriber_test

import (
	"context"
	"fmt"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/pintuantest"
	"github.com/pintuan-go/pintuan/subscriber"
)

func Example() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		shipping, err := subscriber.New(subscriber.Config{
			Log:   p.Log, // In production, a *kafka.Log.
			Group: "shipping",
			Types: []domain.EventType{domain.EventOrderConfirmed},
			Handle: func(_ context.Context, event domain.Event) error {
				fmt.Println("ship", event.Order.ProductID, "to", event.Order.UserID)
				return nil
			},
		})
		if err != nil {
			panic(err)
		}
		ctx, stop := context.WithCancel(context.Background())
		stopped := make(chan error)
		go func() { stopped <- shipping.Run(ctx) }()

		sale := p.Sale("sale", "tea", 10)
		p.Pay(sale.Open("o1", "ann"))
		p.Pay(sale.Join("o2", "bo", "o1"))
		p.Settle("shipping")

		stop()
		fmt.Println("stopped:", <-stopped)
	})
	// Output:
	// ship tea to ann
	// ship tea to bo
	// stopped: <nil>
}
