// Package retry repeats a call that fails, with pauses that grow.
package retry

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// warnEvery keeps a long outage from flooding the log.
const warnEvery = 10 * time.Second

// Policy says how to retry.
type Policy struct {
	// FirstPause grows to LongestPause. Each pause is randomized by half.
	FirstPause, LongestPause time.Duration
	// GiveUpAfter is how long to go on. Zero is no limit.
	GiveUpAfter time.Duration
	// Warn, if set, gets a failure that will be retried, at most every ten seconds. It gets none until WarnAfter has passed.
	Warn      func(error)
	WarnAfter time.Duration
}

// stopped is an error that Stop has marked.
type stopped struct{ error }

func (s stopped) Unwrap() error { return s.error }

// Stop marks err as one that no retry mends. Do returns it without the mark.
// A mark counts only on try's own error, so one that an inner Do has let out ends no outer one.
func Stop(err error) error { return stopped{err} }

// errAgain is all that the library sees of a failure. A user's handler may return the library's own permanent errors, which must not end the retries.
var errAgain = errors.New("try again")

// Do calls try until it succeeds, returns an error from Stop, or GiveUpAfter has passed. It returns try's last error, or ctx's if that ends first.
func (p Policy) Do(ctx context.Context, try func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = p.FirstPause, p.LongestPause
	var last error
	warnAt := time.Now().Add(p.WarnAfter)
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		last = try()
		if stop, is := last.(stopped); is { //nolint:errorlint // see Stop
			last = stop.error
		} else if last != nil {
			return struct{}{}, errAgain
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(p.GiveUpAfter), backoff.WithNotify(func(error, time.Duration) {
		if p.Warn != nil && !time.Now().Before(warnAt) {
			warnAt = time.Now().Add(warnEvery)
			p.Warn(last)
		}
	}))
	if err == nil || errors.Is(err, errAgain) {
		return last
	}
	return err
}
