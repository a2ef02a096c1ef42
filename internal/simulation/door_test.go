package simulation

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

// doorWorld is several web tiers with a door each, in front of a queue that is decided only when the seed says so.
type doorWorld struct {
	*testing.T
	random *rand.Rand
	db     *store.Store
	doors  []*producer.Producer
	cutOff atomic.Bool
	queue  []engine.Request

	settings domain.Settings
	sent     []domain.Place
	// lost has the ids whose latest attempt was turned away.
	lost map[domain.OrderID]bool
	seen map[string]int
}

func clockNow() domain.Time { return domain.TimeOf(time.Now()) }

func (w *doorWorld) Append(_ context.Context, lane broker.Lane, records []broker.Record) error {
	command, err := broker.DecodeCommand(lane, records[0].Value)
	w.queue = append(w.queue, engine.Request{Command: command, QueuedAt: clockNow()})
	return err
}

func (w *doorWorld) Door(ctx context.Context, query domain.DoorQuery) (domain.DoorView, error) {
	if w.cutOff.Load() {
		return domain.DoorView{}, errors.New("cut off")
	}
	return w.db.Door(ctx, query)
}

func (w *doorWorld) restart(door int) {
	if w.doors[door] != nil {
		must(w.T, w.doors[door].Close(w.Context()))
	}
	var err error
	w.doors[door], err = producer.New(producer.Config{Log: w, Door: w, Logger: slog.New(slog.DiscardHandler)})
	must(w.T, err)
}

func (w *doorWorld) execute(command domain.Command) {
	_, err := w.db.Execute(w.Context(), command)
	must(w.T, err)
}

func (w *doorWorld) decide(count int) {
	for ; count > 0 && len(w.queue) > 0; count, w.queue = count-1, w.queue[1:] {
		changes, err := ledger.Of(w.db).Apply(w.Context(), w.queue[:1])
		must(w.T, err)
		if id := w.queue[0].Command.(domain.Place).OrderID; changes.Results[0].Verdict == domain.Applied && w.lost[id] {
			w.Fatalf("%s has won, though it was told that it lost", id)
		}
	}
}

func (w *doorWorld) isAccepted(id domain.OrderID) bool {
	order, err := w.db.Order(w.Context(), id)
	return err == nil && order.Status != domain.OrderRejected
}

func (w *doorWorld) ask(request domain.Place) {
	activity, err := w.db.Activity(w.Context(), "sale")
	must(w.T, err)
	remains := slices.ContainsFunc(activity.Items, func(item domain.ItemView) bool { return item.ProductID == request.ProductID && item.Remaining > 0 })
	wasQueued := slices.ContainsFunc(w.queue, func(queued engine.Request) bool { return queued.Command.(domain.Place).OrderID == request.OrderID })

	_, err = w.doors[w.random.IntN(len(w.doors))].Place(w.Context(), request)
	onSale := remains && activity.TakesOrders(clockNow())
	refusal, turnedAway := errors.AsType[*producer.TurnedAwayError](err)
	switch w.lost[request.OrderID] = turnedAway; {
	case !turnedAway:
		if must(w.T, err); !onSale && w.isAccepted(request.OrderID) {
			w.seen["a winner's repeat at a closed door"]++
		}
	case w.isAccepted(request.OrderID), w.cutOff.Load(), onSale:
		w.Fatalf("%s was turned away as %s from %+v", request.OrderID, refusal.Reason, activity)
	case wasQueued:
		w.seen["a repeat turned away while its first try is queued"]++
	default:
		w.seen[string(refusal.Reason)]++
	}
}

func (w *doorWorld) step() {
	time.Sleep(time.Duration(1+w.random.IntN(60)) * time.Millisecond)
	switch roll := w.random.IntN(100); {
	case roll < 35 || len(w.sent) == 0:
		id := numbered[domain.OrderID]("o", len(w.sent))
		w.sent = append(w.sent, domain.Place{OrderID: id, ActivityID: "sale", ProductID: w.settings.Items[w.random.IntN(2)].ProductID, UserID: domain.UserID(id), Quantity: 1})
		w.ask(w.sent[len(w.sent)-1])
	case roll < 48:
		w.ask(w.sent[max(0, len(w.sent)-1-w.random.IntN(3))])
	case roll < 60:
		w.ask(w.sent[w.random.IntN(len(w.sent))])
	case roll < 76:
		w.decide(1 + w.random.IntN(3))
	case roll < 86:
		if id := w.sent[w.random.IntN(len(w.sent))].OrderID; w.isAccepted(id) {
			w.execute(domain.Cancel{OrderID: id, ActivityID: "sale", CommandID: "c"})
		}
	case roll < 89:
		w.execute(domain.AdjustStock{ProductID: "tea", AdjustmentID: domain.AdjustmentID(clockNow().String()), Delta: 1})
	case roll < 95:
		w.edit()
	case roll < 99:
		w.restart(w.random.IntN(len(w.doors)))
	default:
		w.cutOff.Store(true)
		w.ask(w.sent[len(w.sent)-1])
		w.cutOff.Store(false)
	}
}

func (w *doorWorld) edit() {
	s, now := &w.settings, clockNow()
	s.StartsAt, s.EndsAt, s.Paused = now.Add(-domain.Hour), now.Add(domain.Hour), false
	switch w.random.IntN(7) {
	case 0:
		s.Paused = true
	case 1:
		s.EndsAt = now
	case 2:
		s.StartsAt = now.Add(domain.Minute)
	case 3:
		s.Items[1].Quota = new(*s.Items[1].Quota + 1)
	}
	w.execute(domain.PutActivity{ActivityID: "sale", Settings: *s})
}

func TestADoorTurnsNoWinnerAwayAndLeavesNoUnitUnsold(t *testing.T) {
	database, seen := newTemplate(t), map[string]int{}
	for seed := range max(*seeds/8, 3) {
		synctest.Test(t, func(t *testing.T) {
			db, err := store.Open(t.Context(), store.Config{File: sqlite.File(database.copy(t))})
			must(t, err)
			defer db.Close()
			w := &doorWorld{T: t, random: rand.New(rand.NewPCG(seed, 1)), db: db, doors: make([]*producer.Producer, 3), lost: map[domain.OrderID]bool{}, seen: seen}
			w.settings = domain.Settings{GroupSize: 2, GroupTTL: domain.Hour, PayTimeout: domain.Hour, TurnAway: true, Items: []domain.Item{
				{ProductID: "tea", Price: new(domain.Money(1))}, {ProductID: "cup", Price: new(domain.Money(1)), Quota: new(domain.Units(2))},
			}}
			w.execute(domain.AdjustStock{ProductID: "tea", AdjustmentID: "first", Delta: 2})
			w.execute(domain.AdjustStock{ProductID: "cup", AdjustmentID: "first", Delta: 99})
			w.edit()
			for door := range w.doors {
				w.restart(door)
			}
			for range 300 {
				w.step()
			}
			w.decide(len(w.queue))
			for door := range w.doors {
				w.restart(door)
			}
			synctest.Wait()
		})
	}
	for _, what := range []string{
		"sold_out", "activity_paused", "activity_ended", "activity_not_started",
		"a winner's repeat at a closed door", "a repeat turned away while its first try is queued",
	} {
		if seen[what] == 0 {
			t.Errorf("there was no %q, only %v", what, seen)
		}
	}
}
