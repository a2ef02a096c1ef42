package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

func TestOnlyFailuresOfTheWholeEndpointEngageTheBrake(t *testing.T) {
	for err, want := range map[error]bool{
		errors.New("no answer"): true, statusError(429): true, statusError(502): true, statusError(503): true, statusError(504): true,
		nil: false, statusError(307): false, statusError(400): false, statusError(500): false, statusError(501): false,
	} {
		b := newBrake()
		for range brakeAfter {
			b.record(err)
		}
		if b.engaged() != want || !b.admits() || b.admits() == want {
			t.Errorf("after %v, want engaged to be %v, and then a single probe", err, want)
		}
		if b.record(statusError(400)); b.engaged() {
			t.Errorf("an answer did not release the brake after %v", err)
		}
	}
}

func TestARunOfRefusedEventsDoesNotDelayTheNext(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusInternalServerError} {
		r := newRig(t, func(id string, _ http.ResponseWriter, _ *http.Request) int {
			if strings.HasPrefix(id, "rejected") {
				return status
			}
			return http.StatusOK
		})
		r.publish("rejected", 1000, domain.EventOrderRejected)
		r.publish("refund", 1, domain.EventRefundDue)
		r.start(Config{})
		r.awaitAccepted(1) // The clock stands still, so this is no retry.
	}
}

func TestTheEventsOfAnOutageAreParkedAfterADayAndCanBeReplayed(t *testing.T) {
	t.Parallel()
	const events = 1500
	var status atomic.Int64
	status.Store(http.StatusServiceUnavailable)
	r := newRig(t, func(string, http.ResponseWriter, *http.Request) int { return int(status.Load()) })
	r.publish("e", events, domain.EventOrderPaid)
	stop := r.start(Config{})
	r.awaitCommits()
	stop() // before the clock moves, or it might begin on the retries
	r.now.Add(int64(domain.Day))
	if early := must(DeliveriesOf(r.db).ParkOverdue(t.Context(), retryFor)); early != 0 {
		t.Errorf("%d were parked before they had been due for a day", early)
	}
	r.now.Add(int64(domain.Day))
	r.start(Config{})
	r.await("parking", func() bool { return strings.Contains(r.messages(), "down for a day") })
	replayed := 0
	status.Store(http.StatusOK)
	r.await("every event to have been parked", func() bool {
		replayed += must(DeliveriesOf(r.db).ReplayAll(t.Context()))
		return replayed > events-2*concurrency // The next round may find the endpoint alive.
	})
	if r.awaitAccepted(events); r.posts.Load() > events+4*brakeAfter {
		t.Errorf("%d posts", r.posts.Load())
	}
}

// countingReader counts commits, of which a lane makes one for each transaction.
type countingReader struct {
	broker.Reader
	commits int
}

func (c *countingReader) Commit(context.Context, []broker.Record) error {
	c.commits++
	return nil
}

func TestABrakedLaneStoresATrickleInFewTransactions(t *testing.T) {
	t.Parallel()
	r, reader := newRig(t, accept), &countingReader{}
	braked := &lane{db: DeliveriesOf(r.db), brake: &brake{outages: brakeAfter}}
	open := newWindow()
	go func() {
		defer close(open.passages)
		for i := range 100 {
			next := &passage{delivery: &Delivery{EventID: fmt.Sprint(i), Event: "{}", Problem: notPosted}, done: make(chan struct{})}
			close(next.done)
			open.passages <- next
			rest(t.Context(), gatherFor/50)
		}
	}()
	began := time.Now()
	r.check(braked.settle(t.Context(), reader, open))
	most := int(time.Since(began) / gatherFor)
	r.now.Add(int64(domain.Minute))
	if stored := len(must(DeliveriesOf(r.db).Claim(t.Context(), 200, lease))); stored != 100 || reader.commits > most {
		t.Errorf("stored %d in %d transactions, with time for %d", stored, reader.commits, most)
	}
}
