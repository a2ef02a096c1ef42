package broker

import (
	"context"

	"github.com/pintuan-go/pintuan/domain"
)

// Wakeup says that these activities have a deadline at or before At.
// It is only a hint: the deadlines themselves are in the database.
type Wakeup struct {
	// At is on the database's clock.
	At         domain.Time         `json:"at"`
	Activities []domain.ActivityID `json:"activities"`
}

// Timer delivers wake-ups after a delay. It is best effort: a wake-up may come
// twice, late or early, and the receiver checks it against the database's clock.
type Timer interface {
	// Set schedules each wake-up to fire after At − now, or at once if that is not positive. The caller passes the
	// database's time as now, so this process's clock does not matter. A short delay never waits behind a long one.
	// After an error, any of the wake-ups may have been set. Set is safe for concurrent use, also from within fire.
	Set(ctx context.Context, now domain.Time, wakeups []Wakeup) error

	// Receive calls fire, one call at a time, with the wake-ups that are due. They are delivered
	// again unless fire returns nil. Concurrent receivers divide the wake-ups among them.
	//
	// Receive returns nil once ctx has ended. Otherwise it returns the error
	// that stopped it, which may be fire's, and the caller should call it again.
	Receive(ctx context.Context, fire func(context.Context, []Wakeup) error) error
}

// GappyTimer is a Timer that loses the wake-ups that fire while it is not listening.
type GappyTimer interface {
	Timer
	// Gaps signals each time the timer starts listening again. The receiver should then check the database for overdue deadlines.
	Gaps() <-chan struct{}
}
