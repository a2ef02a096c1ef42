package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/domain"
)

// front is the usual flash-sale design: Redis decides, and a loser causes no write.
type front struct {
	*gate
	// usesFlag skips Redis while soldOut is set, which a cancel clears.
	usesFlag bool
	soldOut  atomic.Bool
}

func (f *front) wins(ctx context.Context, request *domain.Place) (bool, error) {
	if f.usesFlag && f.soldOut.Load() {
		return false, nil
	}
	err := f.place(ctx, *request)
	if errors.Is(err, errSoldOut) {
		f.soldOut.Store(true)
		return false, nil
	}
	return err == nil, err
}

// cancel only gives the unit back, which is in the front's favour.
func (f *front) cancel(ctx context.Context, request *domain.Place) error {
	defer f.soldOut.Store(false)
	return f.redis.HIncrBy(ctx, f.key, string(request.ProductID), 1).Err()
}

// ServeHTTP does the least that a shop could: it checks no token, validates nothing and keeps no metrics.
func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request domain.Place
	err := json.UnmarshalRead(r.Body, &request)
	won := false
	if err == nil {
		won, err = f.wins(context.WithoutCancel(r.Context()), &request)
	}
	w.Header().Set("Content-Type", "application/json")
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	case won:
		_, _ = w.Write([]byte(`{"status":"unpaid"}`))
	default:
		w.WriteHeader(http.StatusConflict)
		_, _ = w.Write([]byte(`{"reason":"sold_out"}`))
	}
}

func frontContestant(name string, sale *sale, usesFlag bool, send func(context.Context, *front, func(*domain.Place)) (time.Duration, error)) contestant {
	return contestant{name: name, run: func(ctx context.Context, _ int) (figures, error) {
		return inShop(ctx, sale, func(s *shop) (figures, error) {
			gate, err := s.openGate(ctx)
			if err != nil {
				return nil, err
			}
			f := &front{gate: gate, usesFlag: usesFlag}
			regrets := regretting(sale, func(request *domain.Place) error { return f.cancel(ctx, request) })
			elapsed, err := send(ctx, f, regrets.won)
			return figures{name: perSecond(len(sale.requests), elapsed)}, errors.Join(err, regrets.finish())
		})
	}}
}

func frontOverHTTP(name string, sale *sale, usesFlag bool) contestant {
	return frontContestant(name, sale, usesFlag, func(ctx context.Context, f *front, won func(*domain.Place)) (time.Duration, error) {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return 0, err
		}
		server := &http.Server{Handler: f} //nolint:gosec // it serves only this benchmark
		defer server.Close()
		go server.Serve(listener) //nolint:errcheck // the crowd notices a server that has ended
		return f.shop.postFlash(ctx, listener.Addr().String(), won)
	})
}

func frontInGo(sale *sale) contestant {
	return frontContestant("gate-front", sale, false, func(ctx context.Context, f *front, won func(*domain.Place)) (time.Duration, error) {
		return share(ctx, flashCallers, len(sale.requests), func(i int) error {
			wins, err := f.wins(context.WithoutCancel(ctx), sale.start(i))
			if wins {
				won(&sale.requests[i])
			}
			return err
		})
	})
}
