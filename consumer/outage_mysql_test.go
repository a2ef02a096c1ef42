//go:build e2e

package consumer_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// severable is a client's connection that breaks at its next use while severed.
type severable struct {
	net.Conn
	severed *atomic.Bool
}

func (c severable) Write(reply []byte) (int, error) {
	if c.severed.Load() {
		return 0, errDown
	}
	return c.Conn.Write(reply)
}

// storeBehind opens the shop's database a second time, by its own clock, through a link that can be severed.
func (s *shop) storeBehind(severed *atomic.Bool) *store.Store {
	target, err := url.Parse(s.database.config.URL)
	s.check(err)
	listener, err := new(net.ListenConfig).Listen(s.Context(), "tcp", "127.0.0.1:0")
	s.check(err)
	s.Cleanup(func() { s.check(listener.Close()) })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_, _ = to.Close(), from.Close()
	}
	go func(address string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := new(net.Dialer).DialContext(s.Context(), "tcp", address); err == nil {
				go pipe(server, client)
				go pipe(severable{client, severed}, server)
			}
		}
	}(target.Host)
	target.Host = listener.Addr().String()
	behind, err := store.Open(s.Context(), store.Config{URL: target.String()})
	s.check(err)
	s.Cleanup(func() { s.check(behind.Close()) })
	return behind
}

func TestDatabaseOutagePostponesExpiryThoughTheLogAnswers(t *testing.T) {
	t.Parallel()
	s := (&shop{T: t, database: mysqlDatabase(t)}).open(domain.Hour)
	var severed atomic.Bool
	behind := s.storeBehind(&severed)
	watch := consumer.NewOutageWatch(consumer.OutageConfig{Store: behind, Log: s.log, Logger: slog.New(slog.NewTextHandler(s.log, nil))})
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()

	s.check(watch.Start(ctx))
	s.applyAll(requests(1, 1)...)
	severed.Store(true)
	running.Go(func() { _ = watch.Run(ctx) })
	time.Sleep(2 * time.Second) // the outage itself
	var back domain.Time
	s.check(s.connect().QueryRowContext(ctx, "SELECT UNIX_TIMESTAMP() * 1000").Scan(&back))
	severed.Store(false)
	s.eventually("expiry waits for Alipay's first resend", func() bool {
		hold, err := ledger.Of(s.store).ExpiryHold(ctx)
		s.check(err)
		return hold.ResumesAt >= back.Add(4*domain.Minute)
	})
}
