package consumer

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/tablelog"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

// keepingLog keeps commands for a span, or for ever if that is zero.
type keepingLog struct {
	broker.Log
	span domain.Duration
}

func (l keepingLog) CommandsKeptSince(_ context.Context, now domain.Time) (domain.Time, error) {
	if l.span == 0 {
		return 0, errors.ErrUnsupported
	}
	return now.Add(-l.span), nil
}

func TestRefusalOutlivesBothRetentionAndTheLog(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	now := domain.Time(1_800_000_000_000)
	db, err := store.Open(t.Context(), store.Config{File: sqlite.File(filepath.Join(t.TempDir(), "db")), Clock: func() domain.Time { return now }})
	must(err)
	defer db.Close()
	must(db.Migrate(t.Context()))
	unread := tablelog.New(ledger.Of(db))
	defer unread.Close()
	must(unread.Append(t.Context(), broker.OrderLane, []broker.Record{{Value: []byte("{}")}}))
	for name, test := range map[string]struct {
		log      broker.Log
		days     domain.Duration
		kept     bool
		warnings int
	}{
		"within retention": {keepingLog{span: domain.Day}, 30, true, 0},
		"past retention":   {keepingLog{span: domain.Day}, 31, false, 0},
		"within the log":   {keepingLog{span: 60 * domain.Day}, 59, true, 0},
		"past the log":     {keepingLog{span: 60 * domain.Day}, 61, false, 0},
		"endless log":      {keepingLog{}, 99, true, 1},
		"silent log":       {struct{ broker.Log }{}, 99, true, 1},
		"unread table log": {unread, 99, true, 0},
	} {
		id := domain.OrderID(name)
		_, err := db.Execute(t.Context(), domain.Place{OrderID: id, ActivityID: "none", ProductID: "p", UserID: "u", Quantity: 1})
		must(err)
		now = now.Add(test.days * domain.Day)
		var logged strings.Builder
		loop := &retention{Config: Config{Store: db, Log: test.log, Retention: MinRetention, Logger: slog.New(slog.NewTextHandler(&logged, nil))}}
		must(errors.Join(loop.purge(t.Context()), loop.purge(t.Context())))
		if _, err := db.Order(t.Context(), id); (err == nil) != test.kept || strings.Count(logged.String(), "WARN") != test.warnings {
			t.Errorf("%s: the look-up gave %v, and the log has %q", name, err, &logged)
		}
	}
}
