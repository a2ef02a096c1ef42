// Package httpapi is Pintuan's HTTP interface, with one file a resource.
//
// Huma describes the endpoints from their types, but parses nothing: a body is
// decoded once, by broker.DecodeJSON, and validated by the command that it holds.
package httpapi

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/store"
)

// Config sets an API up.
type Config struct {
	// Store and Producer serve /v1. Without them there are only the probes and the metrics.
	Store    *store.Store
	Producer *producer.Producer
	// Door answers the doors of remote producers. Nil is Store.
	Door producer.Door
	// Gauge measures the log for /v1/status. Without it the queue counts as unavailable.
	Gauge broker.Gauge
	// NoticeFailed, if set, is told when each payment notice arrived that fails through no fault of its own, and so will be sent again.
	NoticeFailed func(began time.Time)
	// Token is the bearer token of /v1. An empty one lets nobody in.
	Token string
	// SpareTokens are as good as Token, so that it can be rotated. ReadTokens may only GET.
	SpareTokens, ReadTokens []string
	// Checks are what /readyz asks, by name.
	Checks map[string]func(context.Context) error
	// Stuck, if set, is what /healthz asks.
	Stuck func() error
	// Collectors are what /metrics shows beside the Go runtime's and the process's.
	Collectors []prometheus.Collector
	// Observe, if set, must serve each request with next, which sets the request's Pattern.
	Observe func(w http.ResponseWriter, r *http.Request, next http.Handler)
	// Logger hears the causes of outages, which clients are not told. Nil is slog.Default().
	Logger *slog.Logger
}

// API is an http.Handler.
type API struct {
	config           Config
	writers, readers keyring
	mux              *http.ServeMux
	// methods lists what each path pattern allows.
	methods map[string][]string
	// stopping ends when Serve starts to drain.
	stopping context.Context //nolint:containedctx // it is the server's life, not a request's
	stop     context.CancelFunc
	// lastOutage is the second in which an outage was last logged.
	lastOutage atomic.Int64
	// bodyBytes is how much of bodyBudgetBytes is in use.
	bodyBytes atomic.Int64
}

// handler either answers, or returns an error for fail to answer with.
type handler func(http.ResponseWriter, *http.Request) error

// New sets the routes up.
func New(config Config) *API {
	config.Door = cmp.Or[producer.Door](config.Door, config.Store)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	a := &API{
		config: config, writers: append(keyringOf(config.Token), keyringOf(config.SpareTokens...)...), readers: keyringOf(config.ReadTokens...),
		mux: http.NewServeMux(), methods: map[string][]string{},
	}
	a.stopping, a.stop = context.WithCancel(context.Background())
	a.mux.Handle("/", a.answering(noSuchPath))
	a.addProbes()
	if config.Producer != nil {
		described := humago.New(a.mux, openAPIConfig())
		a.allow(http.MethodGet, "/openapi.json")
		a.addConsole()
		for _, e := range slices.Concat(
			a.productEndpoints(), a.activityEndpoints(), a.couponEndpoints(), a.orderEndpoints(),
			a.paymentEndpoints(), a.refundEndpoints(), a.groupEndpoints(), a.taskEndpoints(), a.webhookEndpoints(),
			a.messageEndpoints(), a.expiryEndpoints(), a.statusEndpoints(), a.statsEndpoints(), a.auditEndpoints(), a.doorEndpoints(),
		) {
			a.add(described, e)
		}
	}
	return a
}

func (a *API) add(described huma.API, e endpoint) {
	operation := e.operation(described.OpenAPI().Components.Schemas)
	described.OpenAPI().AddOperation(operation)
	a.route(e.method, e.path, a.answering(a.authorized(e.method, a.withinBudget(e.handle))))
}

func (a *API) route(method, pattern string, serve http.Handler) {
	a.mux.Handle(method+" "+pattern, serve)
	a.allow(method, pattern)
}

// allow makes every method that a pattern has no route for a 405.
func (a *API) allow(method, pattern string) {
	if a.methods[pattern] == nil {
		a.mux.Handle(pattern, a.answering(func(w http.ResponseWriter, _ *http.Request) error {
			allowed := strings.Join(a.methods[pattern], ", ")
			w.Header().Set("Allow", allowed)
			return &Problem{Status: http.StatusMethodNotAllowed, Detail: "this path takes only " + allowed}
		}))
	}
	a.methods[pattern] = append(a.methods[pattern], method)
}

func (a *API) answering(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			a.fail(w, r, err)
		}
	}
}

func noSuchPath(http.ResponseWriter, *http.Request) error {
	return &Problem{Status: http.StatusNotFound, Detail: "there is no such path; an id in a path must be percent-encoded"}
}

// ServeHTTP routes by the path as it was sent, and leaves decoding an id to pathID.
// ServeMux alone would take the id "/" for a trailing slash, and redirect a path with an empty id to another resource.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent := cmp.Or(r.URL.RawPath, r.URL.EscapedPath())
	if !path.IsAbs(sent) || path.Clean(sent) != sent {
		a.observed(w, r, a.answering(noSuchPath))
		return
	}
	if sent != r.URL.Path {
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = sent, ""
	}
	a.observed(w, r, a.mux)
}

func (a *API) ledger() *ledger.Ledger { return ledger.Of(a.config.Store) }
