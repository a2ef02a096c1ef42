package pintuantest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/pintuantest"
	"github.com/pintuan-go/pintuan/subscriber"
)

func expect(t *testing.T, p *pintuantest.Pipeline, id domain.OrderID, want domain.OrderStatus) {
	t.Helper()
	if got := p.Order(id).Status; got != want {
		t.Errorf("%s is %s, not %s", id, got, want)
	}
}

func TestAnOrderClosesAtItsDeadlineAndNoSooner(t *testing.T) {
	p := pintuantest.New(t)
	p.Sale("sale", "tea", 1).Open("o1", "ann")
	p.Advance(15*time.Minute - time.Millisecond)
	expect(t, p, "o1", domain.OrderUnpaid)
	p.Advance(time.Millisecond)
	expect(t, p, "o1", domain.OrderClosed)
}

func TestHandlersRunWithinSettleAndAtEachDeadline(t *testing.T) {
	p, calls := pintuantest.New(t), 0
	p.Subscribe(subscriber.Config{Group: "shipping", Types: []domain.EventType{domain.EventOrderConfirmed}, Handle: func(ctx context.Context, event domain.Event) error {
		if calls++; calls == 1 {
			return errors.New("the warehouse is down")
		}
		_, err := p.Producer.Ship(ctx, domain.Ship{OrderID: event.Order.OrderID, ActivityID: event.ActivityID})
		return err
	}})
	sale := p.Sale("sale", "tea", 3, func(s *domain.Settings) {
		s.GroupSize, s.FormAtDeadlineIfPaid, s.ShipTimeout, s.ReceiveTimeout = 3, 2, domain.Hour, domain.Day
	})
	p.Pay(sale.Open("o1", "ann"))
	p.Pay(sale.Join("o2", "bo", "o1"))
	began := p.Now()
	p.Advance(48 * time.Hour)
	if took := p.Order("o2").CompletedAt.Sub(began); took != 25*domain.Hour || calls != 3 || len(p.Events(domain.EventOrderCompleted)) != 2 {
		t.Errorf("completed after %v and %d calls", took, calls)
	}
}

func TestUnderABacklogOnlyAPaymentQueuedInTimeWins(t *testing.T) {
	p := pintuantest.New(t)
	sale := p.Sale("sale", "tea", 2)
	orders := []*domain.Order{sale.Open("early", "ann"), sale.Open("late", "bo")}
	p.Pause()
	for _, order := range orders {
		p.Advance(10 * time.Minute)
		if _, err := p.Producer.Pay(t.Context(), domain.Pay{PaymentID: domain.PaymentID(order.OrderID), OrderID: order.OrderID, ActivityID: "sale", Amount: 100}); err != nil {
			t.Fatal(err)
		}
		expect(t, p, order.OrderID, domain.OrderUnpaid)
	}
	p.Resume()
	expect(t, p, "early", domain.OrderPaid)
	expect(t, p, "late", domain.OrderClosed)
}

type witness struct {
	*testing.T
	failure string
}

func (w *witness) Fatalf(format string, args ...any) { w.failure = fmt.Sprintf(format, args...) }

func TestSettleNamesAGroupThatIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &witness{T: t}
		p := pintuantest.New(w)
		p.Sale("sale", "tea", 1).Open("o1", "ann")
		if p.Settle("absent"); !strings.Contains(w.failure, `"absent"`) {
			t.Errorf("the failure was %q", w.failure)
		}
	})
}

func TestASoloOrderAndACartNeedNoMoreThanTheSale(t *testing.T) {
	p := pintuantest.New(t)
	p.Stock("cup", 5)
	sale := p.Sale("sale", "tea", 5, func(s *domain.Settings) {
		s.Items[0].SoloPrice = new(domain.Money(130))
		s.Items = append(s.Items, domain.Item{ProductID: "cup", Price: new(domain.Money(7))})
	})
	p.Pay(sale.Solo("alone", "ann"))
	cart := sale.Cart("cart", "bo", domain.Line{ProductID: "tea", Quantity: 1}, domain.Line{ProductID: "cup", Quantity: 2})
	if solo := p.Order("alone"); solo.Status != domain.OrderConfirmed || solo.Amount != 130 || cart.Amount != 114 {
		t.Errorf("got %+v and %+v", solo, cart)
	}
}
