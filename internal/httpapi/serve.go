package httpapi

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	// backendTimeout bounds one call to the database or the log. Past it the answer is 503.
	backendTimeout = 10 * time.Second
	headerTimeout  = 5 * time.Second
	readTimeout    = 15 * time.Second
	// writeTimeout runs from the end of the headers, so it covers a body, a look-up, an append and a wait.
	writeTimeout   = readTimeout + 2*backendTimeout + maxWait + 5*time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 32 << 10
	// drainTimeout leaves the rest of a stop's 10 s to the producer and the consumer.
	drainTimeout = 5 * time.Second
)

// Serve answers on listener until ctx ends. It then ends every ?wait with a 202,
// and lets the other requests under way finish. Call it once.
func (a *API) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           a,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(a.config.Logger.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	a.stop()
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(draining); err != nil {
		a.config.Logger.WarnContext(ctx, "dropping the requests that have not finished", "error", err)
	}
	return nil
}

// bounded makes a call to the database or the log, for at most backendTimeout.
func bounded[In, Out any](r *http.Request, call func(context.Context, In) (Out, error), in In) (Out, error) {
	ctx, cancel := context.WithTimeout(r.Context(), backendTimeout)
	defer cancel()
	return call(ctx, in)
}
