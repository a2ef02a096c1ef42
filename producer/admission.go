package producer

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pintuan-go/pintuan/broker"
)

const (
	measureInterval = 250 * time.Millisecond
	// measurementTTL is how long a measurement of the backlog stays valid if no newer one succeeds.
	measurementTTL = 5 * time.Second
)

// admission decides whether a new order may be queued. It never blocks.
type admission struct {
	maxInFlight int64
	inFlight    atomic.Int64

	maxAge   time.Duration
	gauge    broker.Gauge
	group    string
	failures failures
	closed   <-chan struct{}
	// measuring is true while the measuring loop runs. arrived is true if an order has come since the last measurement.
	measuring, arrived atomic.Bool
	latest             atomic.Pointer[measurement]
}

type measurement struct {
	at  time.Time
	age time.Duration
}

// enter admits an order, or returns ErrOverloaded. If it succeeds, the caller must call leave.
func (a *admission) enter() error {
	if age := a.backlogAge(); age > a.maxAge {
		return fmt.Errorf("%w: the oldest has waited %v, and the limit is %v", ErrOverloaded, age, a.maxAge)
	}
	if a.inFlight.Add(1) > a.maxInFlight {
		a.leave()
		return fmt.Errorf("%w: %d are in flight", ErrOverloaded, a.maxInFlight)
	}
	return nil
}

func (a *admission) leave() { a.inFlight.Add(-1) }

// backlogAge returns the last measured age, or zero if it is not known. It starts the measuring loop if that is not running.
func (a *admission) backlogAge() time.Duration {
	if a.maxAge == 0 {
		return 0
	}
	a.arrived.Store(true)
	if a.measuring.CompareAndSwap(false, true) {
		go a.measure()
	}
	if latest := a.latest.Load(); latest != nil && time.Since(latest.at) < measurementTTL {
		return latest.age
	}
	return 0
}

func (a *admission) measure() {
	ctx, cancel := context.WithTimeout(context.Background(), measurementTTL)
	defer cancel()
	backlog, err := a.gauge.Backlog(ctx, broker.OrderLane, a.group)
	if a.failures.log(ctx, err); err == nil {
		a.latest.Store(&measurement{time.Now(), backlog.Age.Std()})
	}
	time.AfterFunc(measureInterval, func() { a.measureAgainOrStop(err == nil && backlog.Records > 0) })
}

// measureAgainOrStop measures again if orders are arriving or are still in the backlog, and otherwise stops the
// loop. So even an order that comes after a quiet period is checked against a recent measurement.
func (a *admission) measureAgainOrStop(backlogged bool) {
	select {
	case <-a.closed:
	default:
		if a.arrived.Swap(false) || backlogged {
			a.measure()
			return
		}
	}
	a.measuring.Store(false)
}
