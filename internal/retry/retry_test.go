package retry

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cenkalti/backoff/v5"
)

var errFailed = errors.New("failed")

func TestDoEndsForTheRightReason(t *testing.T) {
	for name, test := range map[string]struct {
		giveUpAfter time.Duration
		third       error
		want        error
		tookAtLeast time.Duration
	}{
		"success":                           {},
		"an error that is marked":           {third: Stop(errFailed), want: errFailed},
		"the time limit":                    {giveUpAfter: time.Minute, third: errFailed, want: errFailed, tookAtLeast: 50 * time.Second},
		"not at the library's own mark":     {third: backoff.Permanent(errFailed), want: context.DeadlineExceeded, tookAtLeast: time.Hour},
		"with no limit, only the context's": {third: errFailed, want: context.DeadlineExceeded, tookAtLeast: time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				calls, began := 0, time.Now()
				err := Policy{FirstPause: time.Millisecond, LongestPause: time.Second, GiveUpAfter: test.giveUpAfter}.Do(ctx, func() error {
					if calls++; calls < 3 {
						return errFailed
					}
					return test.third
				})
				if took := time.Since(began); err != test.want || took < test.tookAtLeast || took > test.tookAtLeast+10*time.Second { //nolint:errorlint // the mark must be gone
					t.Errorf("got %v after %v", err, took)
				}
			})
		})
	}
}

func TestWarningsWaitAndAreSpacedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var at []int
		began := time.Now()
		_ = Policy{
			FirstPause: time.Millisecond, LongestPause: 100 * time.Millisecond, GiveUpAfter: 30 * time.Second, WarnAfter: 2 * time.Second,
			Warn: func(error) { at = append(at, int(time.Since(began).Seconds())) },
		}.Do(t.Context(), func() error { return errFailed })
		if !slices.Equal(at, []int{2, 12, 22}) {
			t.Errorf("warned after %v seconds", at)
		}
	})
}

func TestAWrappedMarkEndsNoRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		err := Policy{FirstPause: time.Second, LongestPause: time.Second}.Do(t.Context(), func() error {
			if tries++; tries < 3 {
				return errors.Join(Stop(errFailed))
			}
			return nil
		})
		if err != nil || tries != 3 {
			t.Errorf("%d tries gave %v", tries, err)
		}
	})
}
