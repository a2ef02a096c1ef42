package main

import (
	"context"
	"os"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker/kafka"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/store"
)

// This runs the integration page's decideOrders and shipOrders, on the sale that its first program has set up.
func TestTheEmbeddedConsumerFormsAGroupAndTheSubscriberShipsIt(t *testing.T) {
	queue := must(kafka.Open(t.Context(), kafka.Config{URL: os.Getenv("PINTUAN_QUEUE"), Namespace: os.Getenv("PINTUAN_NAMESPACE")}))
	defer queue.Close()
	db := must(store.Open(t.Context(), store.Config{URL: os.Getenv("PINTUAN_DATABASE")}))
	defer db.Close()
	orders := must(producer.New(producer.Config{Log: queue, Outcomes: db}))
	defer orders.Close(t.Context())

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	snippets, ctx := errgroup.WithContext(ctx)
	shipped := map[domain.UserID]bool{}
	snippets.Go(func() error { return decideOrders(ctx, db, queue) })
	snippets.Go(func() error {
		return shipOrders(ctx, queue, func(_ context.Context, order *domain.Order) error {
			if shipped[order.UserID] = true; len(shipped) == 2 {
				stop()
			}
			return nil
		})
	})

	var group domain.GroupID
	for _, user := range []domain.UserID{"bo", "cy"} {
		request := domain.Place{OrderID: producer.NewOrderID(), ActivityID: "tea-sale", ProductID: "tea", UserID: user, Quantity: 1, GroupID: group}
		order := must(must(orders.Place(t.Context(), request)).Wait(t.Context())).Order
		group = order.GroupID
		must(orders.Pay(t.Context(), domain.Pay{PaymentID: domain.PaymentID(user), OrderID: order.OrderID, ActivityID: order.ActivityID, Amount: 990}))
	}
	if err := snippets.Wait(); err != nil || !shipped["bo"] || !shipped["cy"] {
		t.Errorf("the snippets shipped to %v and returned %v", shipped, err)
	}
}
