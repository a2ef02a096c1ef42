package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/httpapi"
	"github.com/pintuan-go/pintuan/producer"
)

const (
	connections = 256
	token       = "the-token-of-a-benchmark"
)

// submitHTTP is POST /v1/orders until the rows are in MySQL.
func submitHTTP(o options) []contestant {
	return []contestant{
		onStack("pintuan", newSale(o, hot, 90_000), postToPintuan),
		postToGate(newSale(o, hot, redisGateRequests)),
	}
}

func postToPintuan(ctx context.Context, p *pipeline) (figures, error) {
	server, err := p.serve(ctx, "--token="+token)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	accepting, err := p.postAll(ctx, server.Address)
	if err != nil {
		return nil, err
	}
	// Connections overtake each other, so no one request is the last.
	if err := p.awaitHeld(ctx, len(p.sale.requests)); err != nil {
		return nil, err
	}
	if err := p.awaitDelivered(ctx); err != nil {
		return nil, err
	}
	measured := figures{"pintuan": perSecond(len(p.sale.requests), time.Since(start)), "detail-accepted": perSecond(len(p.sale.requests), accepting)}
	_, err = p.audit(ctx, audit.DefaultGrace)
	return measured, err
}

// postToGate is Pintuan's own HTTP server, with the gate and its transaction in place of the log.
func postToGate(sale *sale) contestant {
	return perOrder("redis-gate", sale, func(ctx context.Context, s *shop, workers int) (time.Duration, error) {
		gate, err := s.openGate(ctx)
		if err != nil {
			return 0, err
		}
		s.db.SetMaxOpenConns(workers)
		client, err := producer.New(producer.Config{Log: gate})
		if err != nil {
			return 0, err
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return 0, err
		}
		serving, stop := context.WithCancel(ctx)
		stopped := make(chan error, 1)
		go func() {
			stopped <- httpapi.New(httpapi.Config{Store: s.store, Producer: client, Token: token}).Serve(serving, listener)
		}()
		elapsed, err := s.postAll(ctx, listener.Addr().String())
		stop()
		return elapsed, errors.Join(err, <-stopped)
	})
}

// Append implements broker.Appender for the one request that the HTTP server passes.
func (g *gate) Append(ctx context.Context, lane broker.Lane, records []broker.Record) error {
	command, err := broker.DecodeCommand(lane, records[0].Value)
	if request, is := command.(domain.Place); is && err == nil {
		return g.place(ctx, request)
	}
	return errors.Join(err, errors.New("not a request for an order"))
}

// postAll sends each group's requests in turn, over a fixed set of connections. It
// writes them by hand, since net/http's client would take as much CPU as the server.
func (s *shop) postAll(ctx context.Context, address string) (time.Duration, error) {
	idle := make(chan *bufio.ReadWriter, connections)
	for range connections {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		idle <- bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))
	}
	return share(ctx, connections, len(s.sale.groups), func(group int) error {
		conn := <-idle
		defer func() { idle <- conn }()
		for _, member := range s.sale.groups[group] {
			if err := post(conn, &s.sale.requests[member]); err != nil {
				return err
			}
		}
		return nil
	})
}

func post(conn *bufio.ReadWriter, request *domain.Place) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	fmt.Fprintf(conn, "POST /v1/orders HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", token, len(body), body)
	if err := conn.Flush(); err != nil {
		return err
	}
	response, err := http.ReadResponse(conn.Reader, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusAccepted {
		err = fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}
