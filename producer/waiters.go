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
	// offeredPause is the shortest pause while nearly all answers come through Producer.Offer.
	offeredPause = 50 * time.Millisecond
)

// Trust in offers goes up by one for each answer that they give, and down by pollPenalty for each that a poll finds.
const (
	enoughTrust = 100
	mostTrust   = 1000
	pollPenalty = 10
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
	trust   int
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
	shortest := shortestPause
	if ws.trust >= enoughTrust {
		shortest = offeredPause
	}
	return min(max(shortest, time.Duration(len(ws.waiting))*pausePerWaiter, last.Sub(ws.newest)/4), longestPause), ws.polling
}

// lookUp polls once. A failure is only logged: the next poll tries again, and each waiter has its own deadline.
func (ws *waiters) lookUp() {
	ctx, cancel := context.WithTimeout(context.Background(), pollTimeout)
	defer cancel()
	ws.failures.log(ctx, ws.answerFrom(ctx, ws.outcomes, -pollPenalty))
}

// answerFrom answers the waiters whose commands outcomes knows to be decided. Each changes the trust in offers by trustEach.
func (ws *waiters) answerFrom(ctx context.Context, outcomes Outcomes, trustEach int) error {
	ws.mu.Lock()
	waiting := slices.Collect(maps.Keys(ws.waiting))
	ws.mu.Unlock()
	if len(waiting) == 0 {
		return nil
	}
	commands := make([]domain.OnceCommand, len(waiting))
	for i, w := range waiting {
		commands[i] = w.command
	}
	answers, err := outcomes.Answers(ctx, commands)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for i, answer := range answers {
		if _, waits := ws.waiting[waiting[i]]; waits && answer.Decided {
			delete(ws.waiting, waiting[i])
			ws.trust = min(max(ws.trust+trustEach, 0), mostTrust)
			waiting[i].answer <- answer
		}
	}
	return err
}
