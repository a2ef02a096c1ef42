package rabbitmq

import "context"

// link is a pool of one session. Callers use it one at a time, and it reconnects when the session is missing or broken.
type link struct {
	server server
	name   string
	// idle holds the session while no caller is using it. The value is nil if there is no session.
	idle   chan *session
	life   context.Context //nolint:containedctx // ends the calls under way at close
	cancel context.CancelCauseFunc
}

func newLink(server server, name string) *link {
	l := &link{server: server, name: name, idle: make(chan *session, 1)}
	l.life, l.cancel = context.WithCancelCause(context.Background())
	l.idle <- nil
	return l
}

func (l *link) use(ctx context.Context, call func(*session) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.life, func() { cancel(errClosed) })()

	var s *session
	select {
	case s = <-l.idle:
		defer func() { l.idle <- s }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	s, err := l.ensureOpen(ctx, s)
	if err != nil {
		return err
	}
	if err = s.runWithTimeout(ctx, call); err != nil {
		s.close()
		s = nil
	}
	return err
}

// ensureOpen returns s if it is still open, and a new session otherwise.
func (l *link) ensureOpen(ctx context.Context, s *session) (*session, error) {
	if ctx.Err() != nil {
		return s, context.Cause(ctx)
	}
	if s != nil && !s.channel.IsClosed() {
		return s, nil
	}
	if s != nil {
		s.close()
	}
	return l.server.dial(ctx, l.name)
}

// close takes the session out of the pool and never puts it back, so that no later call can connect.
func (l *link) close() {
	l.cancel(errClosed)
	if s := <-l.idle; s != nil {
		s.close()
	}
}
