package wire

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const throttleLogEvery = 10 * time.Second

// ErrMuted is returned from a raw exchange whose reply is valid but has a throttle time.
// Its purpose is to make kafka-go's transport close the connection, as it does after any error.
var ErrMuted = errors.New("the broker has muted the connection")

// Throttle tracks the pause that brokers have asked for under one quota.
//
// When a client is over its quota, a broker answers at once with a throttle time, and then mutes the
// connection: it reads nothing from it until that time has passed. If the connection went back to the pool,
// the next request to use it would time out as if the broker were down. So the caller closes
// the connection (see ErrMuted), and observes the pause through a Throttle.
type Throttle struct {
	quota  string
	logger *slog.Logger

	mu              sync.Mutex
	until, loggedAt time.Time
}

// NewThrottle takes Kafka's name for the quota, which appears in warnings and errors.
func NewThrottle(quota string, logger *slog.Logger) *Throttle {
	return &Throttle{quota: quota, logger: logger}
}

// Pause records the throttle time of a reply. It does not wait.
func (t *Throttle) Pause(ctx context.Context, milliseconds int32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, pause := time.Now(), time.Duration(milliseconds)*time.Millisecond
	if until := now.Add(pause); until.After(t.until) {
		t.until = until
	}
	if now.Sub(t.loggedAt) >= throttleLogEvery {
		t.loggedAt = now
		t.logger.WarnContext(ctx, "over a Kafka quota; pausing as the broker asks", "quota", t.quota, "pause", pause)
	}
}

// Wait blocks until the pause is over. It fails at once if that would use more than half
// of the time left in ctx, because a write that then times out may have to be sent twice.
func (t *Throttle) Wait(ctx context.Context) error {
	t.mu.Lock()
	left := time.Until(t.until)
	t.mu.Unlock()
	if left <= 0 {
		return nil
	}
	if deadline, has := ctx.Deadline(); has && left > time.Until(deadline)/2 {
		return fmt.Errorf("over Kafka's quota %s, and paused for %v more", t.quota, left.Round(time.Millisecond))
	}
	select {
	case <-time.After(left):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
