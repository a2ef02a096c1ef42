package backend

import (
	"context"
	"errors"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/status"
)

// continuityPatience ends before a probe's own, so that a server that hangs fails only its own check.
const continuityPatience = 1500 * time.Millisecond

func (b *Backend) pairing() consumer.Pairing { return consumer.Pairing{Store: b.Store, Log: b.Log} }

// MoveQueue is Migrate, and lets the database leave the queue that it is bound to.
func (b *Backend) MoveQueue(ctx context.Context) error {
	pairing := b.pairing()
	pairing.Move = true
	return b.prepare(ctx, remote.Migrate, pairing, pairing.Bind)
}

// Reclaim is Migrate, and takes a queue of the right name that has forgotten the database for the same one, created anew.
func (b *Backend) Reclaim(ctx context.Context) error {
	return b.prepare(ctx, remote.Migrate, b.pairing(), func(ctx context.Context) error {
		return errors.Join(b.reclaim(ctx), b.pairing().Bind(ctx))
	})
}

func (b *Backend) reclaim(ctx context.Context) error {
	log, is := b.Log.(broker.Owned)
	if !is {
		return nil
	}
	binding, bindingErr := ledger.Of(b.Store).Binding(ctx)
	owner, ownerErr := log.Owner(ctx)
	if err := errors.Join(bindingErr, ownerErr); err != nil || binding.Queue != log.Name() || owner.Database != "" {
		return err
	}
	return log.SetOwner(ctx, binding.Owner())
}

// checkContinuity fails while the consumers are halted. It leaves a server that is down to that server's check.
func (b *Backend) checkContinuity(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, continuityPatience)
	defer cancel()
	found := make(chan *status.Halt, 1)
	go func() {
		halt, _ := status.ReadHalt(ctx, b.Store, b.Log)
		found <- halt
	}()
	select {
	case halt := <-found:
		if halt != nil {
			return unreadyError{errors.New(halt.Detail), halt.Cause.Summary()}
		}
	case <-ctx.Done():
	}
	return nil
}
