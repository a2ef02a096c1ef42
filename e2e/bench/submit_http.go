package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/httpapi"
	"github.com/pintuan-go/pintuan/producer"
)

const (
	connections = 256
	token       = "the-token-of-a-benchmark"
	waitQuery   = "?wait=10s"
)

// submitHTTP is POST /v1/orders until the rows are in MySQL.
func submitHTTP(o options) []contestant {
	return []contestant{
		onStack("pintuan", newSale(o, hot, 90_000), postToPintuan("pintuan", "")),
		onStack("with-wait", newSale(o, hot, 90_000), postToPintuan("with-wait", waitQuery)),
		postToGate(newSale(o, hot, redisGateRequests)),
	}
}

func postToPintuan(name, query string) measurement {
	return func(ctx context.Context, p *pipeline) (figures, error) { return p.postToPintuan(ctx, name, query) }
}

func (p *pipeline) postToPintuan(ctx context.Context, name, query string) (figures, error) {
	server, err := p.serve(ctx, "--token="+token)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	accepting, err := p.postAll(ctx, server.Address, query)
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
	measured := figures{name: perSecond(len(p.sale.requests), time.Since(start)), "detail-answered-" + name: perSecond(len(p.sale.requests), accepting)}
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
		elapsed, err := s.postAll(ctx, listener.Addr().String(), "")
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

// postAll sends each group's requests in turn, with the query given.
func (s *shop) postAll(ctx context.Context, address, query string) (time.Duration, error) {
	want := http.StatusAccepted
	if query != "" {
		want = http.StatusOK
	}
	return overConnections(ctx, address, len(s.sale.groups), func(conn *wire, group int) error {
		for _, member := range s.sale.groups[group] {
			if status, answer, err := conn.post(query, &s.sale.requests[member]); err != nil || status != want {
				return errors.Join(err, fmt.Errorf("%d: %s", status, answer))
			}
		}
		return nil
	})
}

// postFlash waits for each request's answer.
func (s *shop) postFlash(ctx context.Context, address string, won func(*domain.Place)) (time.Duration, error) {
	return overConnections(ctx, address, len(s.sale.requests), func(conn *wire, i int) error {
		status, answer, err := conn.post(waitQuery, s.sale.start(i))
		if err != nil || status != http.StatusOK && status != http.StatusConflict {
			return errors.Join(err, fmt.Errorf("%d: %s", status, answer))
		}
		if status == http.StatusOK && bytes.Contains(answer, []byte(`"unpaid"`)) {
			won(&s.sale.requests[i])
		}
		return nil
	})
}
