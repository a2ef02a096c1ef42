package server

import (
	"context"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/webhook"
	"github.com/pintuan-go/pintuan/producer"
)

const closeTimeout = time.Second

// hostsLog reports whether commands reach the log only while this process, or one like it, runs.
func (c Config) hostsLog() bool { return c.Role != Consumer && c.Backend.LocalQueue() }

// serve calls fail as soon as a part of it fails, and returns once the others have drained.
func (c Config) serve(ctx context.Context, fail context.CancelCauseFunc, parts *backend.Backend, listener net.Listener, deliver *webhook.Sender, watch watch) error {
	outages := consumer.NewOutageWatch(consumer.OutageConfig{
		Store: parts.Store, Log: parts.Log, Grace: c.OutageGrace, ServesAPI: c.Role != Consumer, Decides: c.Role != API, Logger: c.Backend.Logger,
	})
	client, err := producer.New(producer.Config{
		Log: outages, Outcomes: parts.Store, Door: parts.Door(), MaxInFlight: c.MaxInFlight, MaxBacklogAge: c.MaxBacklogAge, Logger: c.Backend.Logger,
		TracerProvider: watch.traces,
	})
	if err != nil {
		return err
	}
	work, err := c.worker(parts, outages, watch.offeringTo(ctx, client))
	if err != nil {
		return err
	}
	if err := outages.Start(ctx); err != nil {
		// Orders can be queued without the database, and the watch tries again as it runs.
		c.Backend.Logger.WarnContext(ctx, "cannot yet account for the time before this process", "error", err)
	}
	api, err := c.api(parts, client, outages, work.stuck, watch)
	if err != nil {
		return err
	}
	c.Backend.Logger.InfoContext(ctx, "listening", "address", listener.Addr().String(), "role", c.Role)
	defer context.AfterFunc(ctx, func() { c.Backend.Logger.InfoContext(ctx, "draining") })()

	running, serving := errgroup.WithContext(ctx)
	context.AfterFunc(serving, outages.APIStopped)
	context.AfterFunc(serving, func() { fail(context.Cause(serving)) })
	// A consumer hands its partitions over at once, unless no other may be there to decide what HTTP still takes.
	drained, endDrain := context.WithCancel(context.WithoutCancel(ctx))
	working := serving
	if c.hostsLog() {
		working = drained
	}
	running.Go(func() error {
		defer endDrain()
		defer c.closeProducer(drained, client, outages)
		return api.Serve(serving, listener)
	})
	running.Go(func() error { return work.run(working) })
	if deliver != nil {
		running.Go(func() error {
			deliver.Run(working, parts.Store, parts.Log)
			return nil
		})
	}
	return running.Wait()
}

// closeProducer comes after the drain, so any call still in flight has lost its client.
func (c Config) closeProducer(ctx context.Context, client *producer.Producer, outages *consumer.OutageWatch) {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	if err := client.Close(ctx); err != nil {
		c.Backend.Logger.WarnContext(ctx, "dropping the commands that are not yet acknowledged", "error", err)
	}
	if err := outages.Flush(ctx); err != nil {
		c.Backend.Logger.WarnContext(ctx, "the latest failed payment notices are not recorded as an outage", "error", err)
	}
}
