package producer

import (
	"context"
	"log/slog"
	"time"
)

// failures logs the errors of a background loop, which has no caller to return
// them to. It logs at most one every 10 s. It is not safe for concurrent use.
type failures struct {
	logger *slog.Logger
	what   string
	logged time.Time
}

func (f *failures) log(ctx context.Context, err error) {
	if err != nil && time.Since(f.logged) > 10*time.Second {
		f.logged = time.Now()
		f.logger.WarnContext(ctx, "cannot "+f.what, "error", err)
	}
}
