package consumer

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// MinRetention is the default and the least of Config.Retention.
const MinRetention = 30 * 24 * time.Hour

const (
	purgeEvery = time.Hour
	// After each chunk, a purge rests for restFactor times as long as the chunk took, and at least leastRest.
	restFactor = 4
	leastRest  = 20 * time.Millisecond
)

// ForgetfulLog is a broker.Log that can tell how far back it reaches. With any
// other log nothing is purged, since a replay would decide old commands again.
type ForgetfulLog interface {
	// CommandsKeptSince returns a time that no record of the order or control lane is older than.
	// The error wraps errors.ErrUnsupported if there is no such time, or the log may not tell.
	CommandsKeptSince(ctx context.Context, now domain.Time) (domain.Time, error)
}

// trimmedLog has no server that deletes its old records.
type trimmedLog interface {
	Trim(ctx context.Context, group string, pause sqldb.Pause) error
}

// retention is the loop that deletes what need no longer be kept.
type retention struct {
	Config
	warned sync.Once
}

func (r *retention) run(ctx context.Context) error { return every(ctx, purgeEvery, r.purge) }

func (r *retention) purge(ctx context.Context) error {
	pace := pacer{resumed: time.Now()}
	pause := func(deleted int) error { return pace.rest(ctx, deleted) }
	if log, is := r.Log.(trimmedLog); is {
		if err := log.Trim(ctx, r.Group, pause); err != nil {
			return err
		}
	}
	before, err := r.horizon(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		r.warned.Do(func() {
			r.Logger.WarnContext(ctx, "refusals, outcomes and ended tasks are not purged, since the log may still hold their commands", "cause", err)
		})
		return nil
	}
	if err == nil {
		err = ledger.Of(r.Store).Purge(ctx, before, pause)
	}
	if pace.deleted > 0 {
		r.Logger.InfoContext(ctx, "purged", "rows", pace.deleted)
	}
	return err
}

// horizon is the time from which everything must be kept.
func (r *retention) horizon(ctx context.Context) (domain.Time, error) {
	log, is := r.Log.(ForgetfulLog)
	if !is {
		return 0, errors.ErrUnsupported
	}
	now, err := r.Store.Now(ctx)
	if err != nil {
		return 0, err
	}
	since, err := log.CommandsKeptSince(ctx, now)
	return min(since, now.Add(-domain.DurationOf(r.Retention))), err
}

// pacer leaves most of the time to orders, and more of it the busier the database is.
type pacer struct {
	resumed time.Time
	deleted int
}

func (p *pacer) rest(ctx context.Context, deleted int) error {
	p.deleted += deleted
	err := sleep(ctx, max(leastRest, restFactor*time.Since(p.resumed)))
	p.resumed = time.Now()
	return err
}
