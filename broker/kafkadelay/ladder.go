package kafkadelay

import "github.com/pintuan-go/pintuan/domain"

const (
	shortestDelay = 25 * domain.Millisecond
	// rungs is the number of delays, including the delay of zero. The longest, 7.3 hours, is well within the topic's retention.
	rungs = 12
)

// delayOf returns a rung's delay: zero for the first, shortestDelay for the second, and then four times more for each rung.
func delayOf(rung int) domain.Duration {
	if rung == 0 {
		return 0
	}
	return shortestDelay << (2 * (rung - 1))
}

func ladder() []domain.Duration {
	delays := make([]domain.Duration, rungs)
	for rung := range delays {
		delays[rung] = delayOf(rung)
	}
	return delays
}

// rungFor returns the longest rung whose delay exceeds the remaining time by less than shortestDelay, if at all.
func rungFor(remaining domain.Duration) int {
	rung := rungs - 1
	for rung > 0 && delayOf(rung)-shortestDelay >= remaining {
		rung--
	}
	return rung
}
