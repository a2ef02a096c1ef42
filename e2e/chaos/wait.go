//go:build linux

package chaos

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Await repeats check until it returns nil, and gives its last error if that takes over limit.
func Await(ctx context.Context, limit time.Duration, check func() error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, check() },
		backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(limit))
	if err != nil {
		return fmt.Errorf("within %s: %w", limit, err)
	}
	return nil
}

// Pause sleeps, and reports whether ctx is still alive.
func Pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}
