package producer

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/domain"
)

// The pause between polls grows with the number of waiters, which limits the load on the database. It
// also grows with the age of the newest waiter, so that polling slows down while the log is stalled.
const (
	shortestPause  = time.Millisecond
	pausePerWaiter = 50 * time.Microsecond
	longestPause   = 500 * time.Millisecond
	pollTimeout    = 5 * time.Second
)

type waiter struct {
	command domain.OnceCommand
	since   time.Time
	answer  chan domain.Answer
}

// waiters polls for the outcomes of all waiting commands together. Its goroutine runs only while a command is waiting.
type waiters struct {
	outcomes Outcomes
	closed   <-chan struct{}
	failures failures
	// changed wakes the poller, so that it recomputes its pause.
	changed chan struct{}

	mu      sync.Mutex
	waiting map[*waiter]struct{}
	newest  time.Time
	polling bool
}

func newWaiters(outcomes Outcomes, closed <-chan struct{}, logger *slog.Logger) *waiters {
	return &waiters{
		outcomes: outcomes, closed: closed, failures: failures{logger: logger, what: "read outcomes, so waits run out"},
		changed: make(chan struct{}, 1), waiting: map[*waiter]struct{}{},
	}
}

func (ws *waiters) add(w *waiter) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w.since.Sub(ws.newest) > 4*shortestPause {
		ws.wakePoller()
	}
	ws.waiting[w], ws.newest = struct{}{}, w.since
	if !ws.polling {
		ws.polling = true
		go ws.poll()
	}
}

func (ws *waiters) remove(w *waiter) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if delete(ws.waiting, w); len(ws.waiting) == 0 {
		ws.wakePoller()
	}
}

func (ws *waiters) wakePoller() {
	select {
	case ws.changed <- struct{}{}:
	default:
	}
}

// poll runs until no command is waiting. It recomputes the pause each time it wakes, because the waiters may have changed.
func (ws *waiters) poll() {
	for last := time.Now(); ; {
		pause, anyone := ws.pause(last)
		if !anyone {
			return
		}
		if left := pause - time.Since(last); left > pause/4 {
			select {
			case <-ws.changed:
			case <-time.After(left):
			}
			continue
		}
		ws.lookUp()
		last = time.Now()
	}
}

// pause returns the time from the last poll to the next. If anyone is false, no command is waiting, and the poller must exit.
func (ws *waiters) pause(last time.Time) (_ time.Duration, anyone bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.polling = len(ws.waiting) > 0
	return min(max(shortestPause, time.Duration(len(ws.waiting))*pausePerWaiter, last.Sub(ws.newest)/4), longestPause), ws.polling
}

// lookUp looks up the outcomes once, and answers the waiters whose commands are decided. A
// failure is only logged: the next poll tries again, and each waiter has its own deadline.
func (ws *waiters) lookUp() {
	ws.mu.Lock()
	waiting := slices.Collect(maps.Keys(ws.waiting))
	ws.mu.Unlock()
	commands := make([]domain.OnceCommand, len(waiting))
	for i, w := range waiting {
		commands[i] = w.command
	}
	ctx, cancel := context.WithTimeout(context.Background(), pollTimeout)
	defer cancel()
	answers, err := ws.outcomes.Answers(ctx, commands)
	ws.failures.log(ctx, err)
	for i, answer := range answers {
		if answer.Decided {
			ws.remove(waiting[i])
			waiting[i].answer <- answer
		}
	}
}
