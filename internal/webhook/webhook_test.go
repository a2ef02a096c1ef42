package webhook

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
)

func TestOnlyTheChosenEventsArePostedAndNotAgainAfterARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t, accept)
	r.publish("old", 1, domain.EventOrderPaid)
	r.now.Add(1)
	r.check(r.log.Append(t.Context(), broker.EventLane, []broker.Record{{Value: []byte("not an event")}}))
	r.publish("paid", 2, domain.EventOrderPaid)
	r.publish("failed", 1, domain.EventGroupFailed)
	r.publish("formed", 1, domain.EventGroupFormed)
	config := Config{Types: []string{"pintuan.order.*", " Pintuan.Group.Formed", ""}, Since: epoch + 1}
	stop := r.start(config)
	r.awaitCommits()
	stop()
	r.publish("later", 1, domain.EventOrderClosed)
	r.start(config)
	r.awaitCommits()
	if want := map[string]int{"paid0": 1, "paid1": 1, "formed0": 1, "later0": 1}; !maps.Equal(r.accepted, want) {
		t.Errorf("accepted %v", r.accepted)
	}
}

func TestARefusedEventHoldsNoneUpAndIsParkedAfterADay(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	r := newRig(t, func(id string, w http.ResponseWriter, _ *http.Request) int {
		if id == "bad0" && !mended.Load() {
			w.Header().Set("Location", "/elsewhere") // the rig fails a request for any other path
			return http.StatusTemporaryRedirect
		}
		return http.StatusOK
	})
	r.publish("bad", 1, domain.EventOrderPaid)
	r.publish("good", 300, domain.EventOrderPaid)
	stop := r.start(Config{})
	r.awaitAccepted(300)
	r.awaitCommits()
	stop()
	r.now.Add(int64(domain.Day))
	r.start(Config{})
	r.await("parking", func() bool { return len(r.parked()) == 1 })
	if got := r.parked()[0]; got.EventID != "bad0" || got.Attempts != 2 || got.FailingSince != epoch || got.Problem != "answered 307 Temporary Redirect" {
		t.Errorf("parked %+v", got)
	}
	mended.Store(true)
	if count := must(DeliveriesOf(r.db).ReplayAll(t.Context())); count != 1 || len(r.parked()) != 0 {
		t.Errorf("replayed %d", count)
	}
	r.awaitAccepted(301)
}

func TestAHangingEventHoldsOnlyTheCommitAndSurvivesAStop(t *testing.T) {
	t.Parallel()
	var hung atomic.Bool
	r := newRig(t, func(id string, _ http.ResponseWriter, request *http.Request) int {
		if id == "slow0" && !hung.Swap(true) {
			<-request.Context().Done()
			return 0
		}
		return http.StatusOK
	})
	r.publish("slow", 1, domain.EventOrderPaid)
	r.publish("quick", 3*fetchRecords, domain.EventOrderPaid)
	stop := r.start(Config{})
	r.awaitAccepted(3 * fetchRecords)
	if left := r.uncommitted(); left != 3*fetchRecords+1 {
		t.Errorf("only %d are uncommitted", left)
	}
	stop()
	r.now.Add(int64(domain.Minute))
	r.start(Config{})
	r.awaitAccepted(3*fetchRecords + 1)
}

func TestADeadEndpointCostsFewPostsAndLosesNoEvent(t *testing.T) {
	t.Parallel()
	var alive atomic.Bool
	r := newRig(t, func(_ string, w http.ResponseWriter, request *http.Request) int {
		if alive.Load() {
			return http.StatusOK
		}
		connection, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprintf(connection, "%s\r\n\r\n", request.URL) // the transport's error quotes this
		connection.Close()
		return 0
	})
	r.publish("e", 3000, domain.EventOrderPaid)
	r.start(Config{})
	r.awaitCommits()
	if posts := r.posts.Load(); posts > brakeAfter+2*concurrency {
		t.Errorf("%d posts", posts)
	}
	alive.Store(true)
	r.now.Add(int64(domain.Minute))
	r.start(Config{})
	r.awaitAccepted(3000)
	if most := slices.Max(slices.Collect(maps.Values(r.accepted))); most != 1 {
		t.Errorf("concurrent senders posted an event %d times", most)
	}
}

func TestAnEndlessReplyIsNotReadToItsEnd(t *testing.T) {
	t.Parallel()
	const pastAllBuffers = 128 << 20
	r := newRig(t, func(_ string, w http.ResponseWriter, _ *http.Request) int {
		chunk := make([]byte, 4096)
		for range pastAllBuffers / len(chunk) {
			if _, err := w.Write(chunk); err != nil {
				return 0
			}
		}
		t.Errorf("%d bytes of the reply were taken", pastAllBuffers)
		return 0
	})
	r.publish("e", 1, domain.EventOrderPaid)
	r.start(Config{})
	r.awaitCommits()
	if r.messages() != "" {
		t.Error(r.messages())
	}
}

func TestAClaimLapsesWithItsLeaseAndEndsWhenSettled(t *testing.T) {
	t.Parallel()
	r := newRig(t, accept)
	deliveries := []*Delivery{{EventID: "a", Event: "{}", Problem: "down"}}
	r.check(DeliveriesOf(r.db).Settle(t.Context(), nil, slices.Repeat(deliveries, 2), reschedule))
	claimAfter := func(wait domain.Duration) int {
		r.now.Add(int64(wait))
		return len(must(DeliveriesOf(r.db).Claim(t.Context(), 10, lease)))
	}
	claims := []int{claimAfter(0), claimAfter(domain.Minute), claimAfter(lease - 1), claimAfter(1)}
	r.check(DeliveriesOf(r.db).Settle(t.Context(), deliveries, nil, reschedule))
	if claims = append(claims, claimAfter(domain.Day)); !slices.Equal(claims, []int{0, 1, 0, 1, 0}) {
		t.Errorf("claimed %v", claims)
	}
}

func TestRetriesAreJitteredAndLastExactlyADay(t *testing.T) {
	firsts := map[domain.Time]bool{}
	for range 20 {
		delivery := reschedule(Delivery{}, epoch)
		firsts[delivery.DueAt] = true
		for delivery.ParkedAt == 0 {
			delivery = reschedule(delivery, delivery.DueAt)
		}
		if delivery.ParkedAt != epoch.Add(domain.Day) || delivery.DueAt != 0 || delivery.Attempts < 24 || delivery.Attempts > 60 {
			t.Fatalf("%+v", delivery)
		}
	}
	if len(firsts) < 10 {
		t.Errorf("first retries at %v", firsts)
	}
}

func BenchmarkDeliveries(b *testing.B) {
	r := newRig(b, accept)
	r.publish("e", b.N, domain.EventOrderPaid)
	b.ResetTimer()
	r.start(Config{})
	r.awaitAccepted(b.N)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "deliveries/s")
	if strings.Contains(r.messages(), "WARN") {
		b.Error(r.messages())
	}
}
