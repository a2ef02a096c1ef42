package load

import (
	"cmp"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"

	"github.com/pintuan-go/pintuan/domain"
)

// Summary is what a run saw.
type Summary struct {
	// ActivityID is also the id of the product.
	ActivityID string `json:"activityId"`
	// Sent requests were Accepted (202), TurnedAway (409), Shed (429) or else Failed. None is sent twice.
	Sent       int `json:"sent"`
	Accepted   int `json:"accepted"`
	TurnedAway int `json:"turnedAway"`
	Shed       int `json:"shed"`
	Failed     int `json:"failed"`
	// Decided orders were Placed or Rejected. They are counted once the backlog is gone.
	Decided  int                   `json:"decided"`
	Placed   int                   `json:"placed"`
	Rejected map[domain.Reason]int `json:"rejected"`
	// The rates are over the time since the first request: until the last answer, or until the last decision was seen.
	AnsweredPerSecond float64 `json:"answeredPerSecond"`
	AcceptedPerSecond float64 `json:"acceptedPerSecond"`
	DecidedPerSecond  float64 `json:"decidedPerSecond"`
	// LatencyMs is from sending a request to its 202.
	LatencyMs Quantiles `json:"latencyMs"`
}

// Quantiles are each within 1% of the true value.
type Quantiles struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

type tally struct {
	began             time.Time
	sentIn, decidedIn time.Duration

	// mu guards the rest while requests are being sent.
	mu           sync.Mutex
	counts       Summary
	latencies    *ddsketch.DDSketch
	firstFailure error
}

func newTally(id string) (*tally, error) {
	latencies, err := ddsketch.NewDefaultDDSketch(0.01)
	return &tally{began: time.Now(), counts: Summary{ActivityID: id}, latencies: latencies}, err
}

func (t *tally) answered(code int, err error, took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.Sent++
	switch code {
	case http.StatusAccepted:
		t.counts.Accepted++
		_ = t.latencies.Add(took.Seconds() * 1000) // it refuses only what no duration is
	case http.StatusConflict:
		t.counts.TurnedAway++
	case http.StatusTooManyRequests:
		t.counts.Shed++
	default:
		t.counts.Failed++
		t.firstFailure = cmp.Or(t.firstFailure, err, fmt.Errorf("status %d", code))
	}
}

func (t *tally) summary() *Summary {
	summary := t.counts
	summary.AcceptedPerSecond, summary.DecidedPerSecond = rate(summary.Accepted, t.sentIn), rate(summary.Decided, t.decidedIn)
	summary.AnsweredPerSecond = rate(summary.Accepted+summary.TurnedAway, t.sentIn)
	if at, err := t.latencies.GetValuesAtQuantiles([]float64{0.5, 0.9, 0.99, 1}); err == nil {
		summary.LatencyMs = Quantiles{at[0], at[1], at[2], at[3]}
	}
	return &summary
}

func rate(count int, in time.Duration) float64 {
	if in <= 0 {
		return 0
	}
	return float64(count) / in.Seconds()
}
