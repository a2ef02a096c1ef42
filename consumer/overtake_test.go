package consumer_test

import (
	"sync/atomic"
	"testing"

	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
)

func TestASmallActivityOvertakesAFloodAndKeepsItsOwnOrder(t *testing.T) {
	s := newShop(t, domain.Hour)
	s.execute(domain.AdjustStock{ProductID: "cup", AdjustmentID: "opening", Delta: 2})
	s.execute(domain.PutActivity{ActivityID: "small", Settings: domain.Settings{
		StartsAt: 1, EndsAt: s.now().Add(domain.Day), GroupSize: 2, GroupTTL: domain.Day, PayTimeout: domain.Hour,
		Items: []domain.Item{{ProductID: "cup", Price: new(domain.Money(5))}},
	}})
	small := func(id domain.OrderID, group domain.GroupID) domain.Command {
		return domain.Place{OrderID: id, ActivityID: "small", ProductID: "cup", UserID: domain.UserID(id), Quantity: 1, GroupID: group}
	}
	s.send(append(requests(1, 6000), small("leader", ""))...)
	s.send(append(requests(6001, 12_000), small("member", "leader"), small("late", ""))...)

	// The lane stands still in its second batch, so only overtaking can decide the small activity's requests.
	var decided atomic.Int64
	s.run(consumer.Config{MaxBatch: 500, Observe: func(batch consumer.Batch) {
		if len(batch.Requests) > 0 && batch.Requests[0].Command.Activity() == "sale" && decided.Add(int64(len(batch.Requests))) >= 1000 {
			<-s.log.running.Done()
		}
	}})
	s.eventually("the last request is decided", func() bool {
		_, err := s.store.Order(t.Context(), "late")
		return err == nil
	})
	for id, want := range map[domain.OrderID]domain.Reason{"leader": "", "member": "", "late": domain.SoldOut} {
		if order, err := s.store.Order(t.Context(), id); err != nil || order.Reason != want {
			t.Errorf("%s is %+v, %v", id, order, err)
		}
	}
	if held := s.held(); held >= 2000 {
		t.Errorf("%d of the flood were decided first", held)
	}
}
