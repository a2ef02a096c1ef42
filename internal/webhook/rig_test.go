package webhook

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/tablelog"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

const (
	epoch    domain.Time = 1_800_000_000_000
	password             = "hunter2"
)

var secret = secretPrefix + base64.StdEncoding.EncodeToString([]byte("twenty-four bytes of key"))

// database is replaced under the build tag e2e.
var database = func(tb testing.TB) store.Config {
	return store.Config{File: sqlite.File(filepath.Join(tb.TempDir(), "db"))}
}

// rig is a database whose clock the test moves, and an endpoint that verifies each request.
type rig struct {
	testing.TB
	db    *store.Store
	log   *tablelog.Log
	url   string
	now   atomic.Int64
	posts atomic.Int64

	mu       sync.Mutex
	accepted map[string]int
	logged   strings.Builder
}

func newRig(tb testing.TB, answer func(id string, w http.ResponseWriter, r *http.Request) int) *rig {
	r, config := &rig{TB: tb, accepted: map[string]int{}}, database(tb)
	r.now.Store(int64(epoch))
	config.Clock = func() domain.Time { return domain.Time(r.now.Load()) }
	r.db = must(store.Open(tb.Context(), config))
	r.check(r.db.Migrate(tb.Context()))
	r.log = tablelog.New(ledger.Of(r.db))
	verifier := must(standardwebhooks.NewWebhook(secret))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		id := request.Header.Get("webhook-id")
		_, given, _ := request.BasicAuth()
		if err := verifier.Verify(body, request.Header); err != nil || given != password || request.URL.RequestURI() != "/hook?key="+password ||
			request.Header.Get("Content-Type") != "application/cloudevents+json" || !bytes.Contains(body, []byte(`"id":"`+id+`"`)) {
			tb.Errorf("%v: %s %v %s", err, request.URL, request.Header, body)
		}
		status := answer(id, w, request)
		if r.posts.Add(1); status/100 == 2 {
			r.mu.Lock()
			r.accepted[id]++
			r.mu.Unlock()
		}
		if status != 0 {
			w.WriteHeader(status)
		}
	}))
	r.url = strings.Replace(server.URL, "//", "//shop:"+password+"@", 1) + "/hook?key=" + password
	tb.Cleanup(func() {
		server.Close()
		r.log.Close()
		r.db.Close()
		if strings.Contains(r.messages(), password) {
			tb.Errorf("a secret was logged: %s", r.messages())
		}
	})
	return r
}

func accept(string, http.ResponseWriter, *http.Request) int { return http.StatusNoContent }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.Write(text)
}

func (r *rig) messages() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.String()
}

func (r *rig) start(config Config) (stop func()) {
	config.URL, config.Secret, config.Logger = r.url, secret, slog.New(slog.NewTextHandler(r, nil))
	sender := must(New(config))
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { sender.Run(ctx, r.db, r.log) })
	stop = func() {
		cancel()
		running.Wait()
	}
	r.Cleanup(stop)
	return stop
}

// publish appends events with the ids prefix0, prefix1 and so on.
func (r *rig) publish(prefix string, count int, eventType domain.EventType) {
	order := &domain.Order{Status: "unpaid", PlacedAt: epoch}
	order.OrderID = "o1"
	var records []broker.Record
	for i := range count {
		var text bytes.Buffer
		r.check(broker.WriteEvent(&text, &domain.Event{ID: fmt.Sprint(prefix, i), Type: eventType, Time: domain.Time(r.now.Load()), Order: order}))
		records = append(records, broker.Record{Value: text.Bytes()})
	}
	r.check(r.log.Append(r.Context(), broker.EventLane, records))
}

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("still waiting for %s, after %d posts:\n%s", what, r.posts.Load(), r.messages())
		}
	}
}

func (r *rig) awaitAccepted(count int) {
	r.Helper()
	r.await(fmt.Sprint(count, " accepted events"), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.accepted) == count
	})
}

func (r *rig) uncommitted() int64 {
	return must(r.log.Backlog(r.Context(), broker.EventLane, DefaultGroup)).Records
}

func (r *rig) awaitCommits() { r.await("the commits", func() bool { return r.uncommitted() == 0 }) }

func (r *rig) parked() []*Delivery {
	return must(DeliveriesOf(r.db).Parked(r.Context(), store.Paging{})).Items
}
