package backend

import (
	"context"
	"errors"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// Outage is a part that could not be opened.
type Outage struct {
	// Name is that of its flag.
	Name string
	Err  error
}

// OpenEach is Open for one who only looks: it creates no database, and goes on past a part
// that cannot be opened, which it leaves nil. Its error is for settings that name no back end.
func OpenEach(ctx context.Context, config Config) (*Backend, []Outage, error) {
	config.MustExist = true
	config, chosen, err := choose(config)
	if err != nil {
		return nil, nil, err
	}
	var outages []Outage
	opened := func(name string, err error) bool {
		if err != nil {
			outages = append(outages, Outage{name, err})
		}
		return err == nil
	}
	b := new(Backend)
	if db, err := OpenStore(ctx, config); opened("database", err) {
		b.Store = db
		adopt(b, "database", ledger.Of(db).DB)
	}
	if b.Store == nil && config.LocalQueue() {
		opened("queue", errors.New("--queue: it is a table in the database"))
	} else if log, err := attach(ctx, b, "queue", chosen.queue, config); opened("queue", err) {
		b.Log = log
	}
	if config.WithoutTimer {
		return b, outages, nil
	}
	if wakeups, err := attach(ctx, b, "timer", chosen.timer, config); opened("timer", err) {
		b.Timer = wakeups
	}
	return b, outages, nil
}

// Examine is that of the part, if it is a broker.Examiner.
func (d Dependency) Examine(ctx context.Context) []broker.Finding {
	if examiner, is := d.remote.(broker.Examiner); is {
		return examiner.Examine(ctx)
	}
	return nil
}
