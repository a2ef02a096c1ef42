// Package server is `pintuan serve`: the HTTP API and the consumer on one back end.
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/httpapi"
	"github.com/pintuan-go/pintuan/internal/telemetry"
	"github.com/pintuan-go/pintuan/internal/webhook"
	"github.com/pintuan-go/pintuan/producer"
)

// Role is the part of the work that a process does.
type Role string

// The roles.
const (
	All      Role = "all"
	API      Role = "api"
	Consumer Role = "consumer"
)

// Config holds the flags of the same names, which is what errors call them.
type Config struct {
	// Backend must have a Logger.
	Backend backend.Config
	Role    Role
	Listen  string
	// Tokens and ReadTokens may each hold several, with commas or line ends between them.
	Tokens, ReadTokens []string
	// NoMigrate only checks the schema, topics and queues.
	NoMigrate bool
	// SweepEvery, MaxBatch, Retention, MaxRate, IntakeDelay and Retries are as in consumer.Config.
	SweepEvery  time.Duration
	MaxBatch    int
	Retention   time.Duration
	MaxRate     int
	IntakeDelay time.Duration
	Retries     int
	// OutageGrace is consumer.OutageConfig.Grace.
	OutageGrace time.Duration
	// MaxInFlight and MaxBacklogAge are as in producer.Config.
	MaxInFlight   int
	MaxBacklogAge time.Duration
	// Webhook is off without a URL, and in the API role.
	Webhook webhook.Config
	// NoMetrics leaves /metrics with only the Go runtime's and the process's.
	NoMetrics bool
	// Traces is off without an endpoint.
	Traces telemetry.TraceConfig
}

// Run waits for servers that are down, serves until ctx ends, then drains. It returns within stopTimeout of that, and may
// then leave work hanging: the caller should exit.
func Run(ctx context.Context, config Config) error {
	return stopInTime(ctx, config.Backend.Logger, stopTimeout, config.run)
}

func (c Config) run(ctx context.Context, fail context.CancelCauseFunc) (err error) {
	if err := c.checkToken(); err != nil {
		return err
	}
	deliver, err := c.webhook()
	if err != nil {
		return err
	}
	traces, flushTraces, err := c.Traces.Open(ctx, c.Backend.Logger)
	if err != nil {
		return err
	}
	defer flushTraces(ctx)
	listener, err := listen(ctx, c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	parts, err := c.start(ctx, listener)
	if err != nil {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // told to stop, whatever the interrupted call made of that.
		}
		return err
	}
	defer func() {
		// All is committed by now, so a connection that turns out to be broken is no failure.
		if err := parts.Close(); err != nil {
			c.Backend.Logger.WarnContext(ctx, "a connection did not close in order", "error", err)
		}
	}()
	return c.serve(ctx, fail, parts, listener, deliver, c.newWatch(ctx, parts, traces))
}

func listen(ctx context.Context, address string) (*net.TCPListener, error) {
	// An empty address would mean every interface, and the error for a URL would quote its password.
	if _, _, err := net.SplitHostPort(address); err != nil || strings.ContainsAny(address, "@/") {
		return nil, errors.New("--listen must be a host and a port, such as 127.0.0.1:8080")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	tcp, _ := listener.(*net.TCPListener)
	return tcp, nil
}

// webhook is nil if this process posts none. Every role checks the flags.
func (c Config) webhook() (*webhook.Sender, error) {
	if c.Webhook.URL == "" {
		return nil, nil
	}
	c.Webhook.Logger = c.Backend.Logger
	sender, err := webhook.New(c.Webhook)
	if c.Role == API {
		return nil, err
	}
	return sender, err
}

// worker is what runs beside the HTTP server.
type worker struct {
	run func(context.Context) error
	// stuck is nil if run cannot get stuck.
	stuck func() error
}

// worker is the consumer, which runs the outage watch, or in the API role that watch alone.
func (c Config) worker(parts *backend.Backend, outages *consumer.OutageWatch, watch watch) (worker, error) {
	if c.Role == API {
		return worker{run: outages.Run}, nil
	}
	if parts.Timer == nil {
		if c.SweepEvery == consumer.NoSweep {
			return worker{}, errors.New("--timer scan is the sweep alone, so with --sweep-every 0 nothing would ever time out")
		}
		c.SweepEvery = min(c.SweepEvery, backend.ScanEvery)
	}
	loops, err := consumer.New(consumer.Config{
		Store: parts.Store, Log: parts.Log, Timer: parts.Timer,
		SweepEvery: c.SweepEvery, MaxBatch: c.MaxBatch, Retention: c.Retention,
		MaxRate: c.MaxRate, IntakeDelay: c.IntakeDelay, Retries: c.Retries, Outages: outages, Logger: c.Backend.Logger,
		Observe: watch.batch, TracerProvider: watch.traces,
	})
	if err != nil {
		return worker{}, err
	}
	return worker{loops.Run, loops.Stuck}, nil
}

func (c Config) api(parts *backend.Backend, client *producer.Producer, outages *consumer.OutageWatch, stuck func() error, watch watch) (*httpapi.API, error) {
	config := httpapi.Config{Logger: c.Backend.Logger, Checks: parts.Readiness(), Stuck: stuck, Collectors: watch.collectors, Observe: watch.request}
	if c.Role != API {
		config.Checks["events"] = parts.CheckPublishing
	}
	if c.Role == Consumer {
		return httpapi.New(config), nil
	}
	if !c.NoMetrics {
		config.Collectors = append(config.Collectors, telemetry.TurnedAway(client.TurnedAway)...)
	}
	tokens, err := c.tokens()
	if err != nil {
		return nil, err
	}
	config.Token, config.SpareTokens, config.ReadTokens = tokens[0], tokens[1:], splitTokens(c.ReadTokens)
	config.Door = parts.Door()
	config.Store, config.Producer, config.Gauge, config.NoticeFailed = parts.Store, client, parts.Log, outages.NoticeFailed
	return httpapi.New(config), nil
}
