package consumer_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

func TestPaymentWaitsForItsOrderHoweverFarBehindThatIs(t *testing.T) {
	onEachDatabase(t, domain.Second, func(s *shop) {
		s.send(payment("1"), payment("nobody's"))
		s.send(requests(1, 1)...)
		s.run(consumer.Config{IntakeDelay: 8 * time.Second, Timer: newBrokerTimer()})
		time.Sleep(7 * time.Second)
		if parked := s.parked(); len(parked) != 2 || parked[0].WaitsFor != ledger.WaitForOrder {
			s.Fatalf("while the order lane is behind, %d messages are parked", len(parked))
		}
		time.Sleep(4 * time.Second)
		s.expectStatus(domain.OrderPaid, "1")
		stray, err := s.store.Payment(s.Context(), "nobody's")
		if s.check(err); stray.Reason != domain.OrderNotFound || stray.Refunds[0].Status != domain.RefundReview {
			s.Errorf("the payment with no order is %+v", stray)
		}
		if len(s.parked()) > 0 || s.log.messages() != "" {
			s.Errorf("%d messages are left, and the log has: %s", len(s.parked()), s.log.messages())
		}
		s.audit()
	})
}

func TestPaymentWaitsForItsOrderWhileThatIsParked(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		cure := s.poison("orders", "order_id", "1")
		s.send(requests(1, 1)[0], payment("1"))
		s.run(consumer.Config{Retries: consumer.NoRetries})
		time.Sleep(6 * time.Second)
		cure()
		failed, err := ledger.Of(s.store).ParkedMessages(s.Context(), ledger.ParkedFailed, store.Paging{})
		s.check(err)
		s.expectState(ledger.ParkedApplied)(ledger.Of(s.store).ReplayParked(s.Context(), failed.Items[0].ID))
		time.Sleep(time.Second)
		s.expectStatus(domain.OrderPaid, "1")
	})
}

func TestPaymentOutwaitsAnOutageThatItsOrderHasMet(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		s.applyAll(requests(2, 2)...)
		s.send(payment("1"))
		s.noteOutage(domain.Minute)
		s.run(consumer.Config{})
		time.Sleep(6 * time.Second)
		s.send(requests(1, 1)...)
		time.Sleep(time.Second)
		s.expectStatus(domain.OrderPaid, "1")
	})
}

func TestPaymentIsAppliedWithTheWrongActivityOrAnUnknownField(t *testing.T) {
	onEachDatabase(t, domain.Second, func(s *shop) {
		s.applyAll(requests(1, 3)...)
		astray := payment("1")
		astray.ActivityID = "other"
		s.send(astray, payment("1"))
		s.sendRaw(broker.ControlLane, `{"pay":{"paymentId":"2","orderId":"2","activityId":"sale","amount":5,"currency":"CNY"}}`)
		s.sendRaw(broker.ControlLane, `{"source":"till","pay":{"paymentId":"3","orderId":"3","activityId":"sale","amount":5}}`)
		s.run(timerAlone(newBrokerTimer()))
		time.Sleep(2 * time.Second)
		s.expectStatus(domain.OrderPaid, "1", "2", "3")
		answers, err := s.store.Answers(s.Context(), []domain.OnceCommand{astray, payment("1")})
		s.check(err)
		for _, answer := range answers {
			if answer.Verdict != domain.Applied || answer.Order == nil || answer.Payment.ActivityID != "sale" {
				s.Errorf("the answer is %+v", answer)
			}
		}
		s.audit()
	})
}

func TestPaymentThatCannotBeAppliedWaitsForAnOperatorAndItsOrderWithIt(t *testing.T) {
	for name, record := range map[string]string{
		"its id is taken":    `{"pay":{"paymentId":"1","orderId":"2","activityId":"sale","amount":5,"channel":"alipay"}}`,
		"its amount is text": `{"pay":{"amount":"0.05","paymentId":"p","order_id":2,"activityId":"sale"}}`,
		"it is cut short":    `{"pay":{"paymentId":"p","orderId":"2","activ`,
		"it has no envelope": `{"paymentId":"p","orderId":"2","activityId":"sale","amount":5}`,
	} {
		t.Run(name, func(t *testing.T) {
			onEachDatabase(t, domain.Second, func(s *shop) {
				s.applyAll(requests(1, 3)...)
				s.send(payment("1"))
				s.sendRaw(broker.ControlLane, record)
				s.run(timerAlone(newBrokerTimer()))
				time.Sleep(2 * time.Second)
				s.expectStatus(domain.OrderUnpaid, "2")
				s.expectStatus(domain.OrderClosed, "3")
				parked := s.onlyParked()
				if parked.State != ledger.ParkedFailed || parked.PaysOrder != "2" {
					s.Fatalf("parked %+v", parked)
				}
				s.expectState(ledger.ParkedFailed)(ledger.Of(s.store).ReplayParked(s.Context(), parked.ID))
				s.audit()
				s.expectState(ledger.ParkedDiscarded)(ledger.Of(s.store).DiscardParked(s.Context(), parked.ID))
				time.Sleep(time.Second)
				s.expectStatus(domain.OrderClosed, "2")
			})
		})
	}
}

func TestNoticeThatIsSentAgainIsParkedOnce(t *testing.T) {
	onEachDatabase(t, domain.Hour, func(s *shop) {
		s.applyAll(requests(1, 2)...)
		taken := payment("2")
		taken.PaymentID = "1"
		s.send(payment("1"), taken, taken)
		s.run(consumer.Config{})
		time.Sleep(time.Second)
		s.send(taken)
		time.Sleep(time.Second)
		if s.onlyParked(); strings.Count(s.log.messages(), "parked records") != 1 {
			s.Error(s.log.messages())
		}
	})
}
