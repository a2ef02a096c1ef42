package backend

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/door"
	"github.com/pintuan-go/pintuan/internal/status"
)

// vouchedFor is how long one comparison of the database with the queue counts.
const vouchedFor = time.Second

// Door returns the database as a door's source. It fails while the database has lost commits, which may hold winners.
func (b *Backend) Door() door.Source { return &vouchedDoor{backend: b} }

type vouchedDoor struct {
	backend   *Backend
	vouchedAt atomic.Pointer[time.Time]
}

// Door compares only when an answer claims to complete the winners, since no door refuses anyone before that.
func (d *vouchedDoor) Door(ctx context.Context, query domain.DoorQuery) (domain.DoorView, error) {
	view, err := d.backend.Store.Door(ctx, query)
	if at := d.vouchedAt.Load(); err != nil || at != nil && time.Since(*at) < vouchedFor ||
		!slices.ContainsFunc(view.Changed, func(activity domain.DoorActivity) bool { return activity.AllWinners }) {
		return view, err
	}
	halt, err := status.ReadHalt(ctx, d.backend.Store, d.backend.Log)
	if halt != nil {
		err = errors.New(halt.Detail)
	}
	if err != nil {
		return domain.DoorView{}, err
	}
	d.vouchedAt.Store(new(time.Now()))
	return view, nil
}
