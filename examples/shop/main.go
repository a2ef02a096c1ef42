// Shop is a small web tier on Pintuan. It places orders, takes payment notices and handles events.
// Set PINTUAN_QUEUE and PINTUAN_DATABASE as for pintuan serve, and SHOP_PAYMENT_SECRET to a base64 key.
package main

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker/kafka"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/subscriber"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	queue, err := kafka.Open(ctx, kafka.Config{URL: os.Getenv("PINTUAN_QUEUE"), Namespace: os.Getenv("PINTUAN_NAMESPACE")})
	if err != nil {
		return err
	}
	defer queue.Close()
	db, err := store.Open(ctx, store.Config{URL: os.Getenv("PINTUAN_DATABASE")})
	if err != nil {
		return err
	}
	defer db.Close()
	orders, producerErr := producer.New(producer.Config{Log: queue, Outcomes: db, MaxBacklogAge: time.Minute})
	handler, shopErr := newShop(orders, os.Getenv("SHOP_PAYMENT_SECRET"), 2*time.Second)
	events, subscriberErr := subscriber.New(backOffice(queue, orders, slog.Default()))
	if err := errors.Join(producerErr, shopErr, subscriberErr); err != nil {
		return err
	}
	server := &http.Server{Addr: "127.0.0.1:8081", Handler: handler, ReadTimeout: 10 * time.Second}
	parts, running := errgroup.WithContext(ctx)
	parts.Go(server.ListenAndServe)
	parts.Go(func() error { return events.Run(running) })
	<-running.Done()
	drained := errors.Join(server.Shutdown(context.Background()), orders.Close(context.Background()))
	if err := parts.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return drained
}
