package producer_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/pintuantest"
	"github.com/pintuan-go/pintuan/producer"
)

// decided waits for a command's outcome. Example_errors shows what to do in place of a panic.
func decided(ticket producer.Ticket, err error) domain.Answer {
	if err != nil {
		panic(err)
	}
	answer, err := ticket.Wait(context.Background())
	if err != nil {
		panic(err)
	}
	return answer
}

// formGroup leaves the orders o1 and o2 confirmed.
func formGroup(p *pintuantest.Pipeline) {
	sale := p.Sale("sale", "tea", 10)
	p.Pay(sale.Open("o1", "ann"))
	p.Pay(sale.Join("o2", "bo", "o1"))
}

func ExampleProducer_Place() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		p.Sale("sale", "tea", 10)

		answer := decided(p.Producer.Place(context.Background(), domain.Place{
			OrderID: producer.NewOrderID(), ActivityID: "sale", ProductID: "tea", UserID: "ann", Quantity: 2,
		}))
		fmt.Println(answer.Order.Status, answer.Order.Amount, answer.Order.PayBy)
	})
	// Output: unpaid 200 2027-11-11T00:15:00.000Z
}

func ExampleProducer_Pay() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		p.Sale("sale", "tea", 10).Open("o1", "ann")

		answer := decided(p.Producer.Pay(context.Background(), domain.Pay{PaymentID: "wx-1", OrderID: "o1", ActivityID: "sale", Amount: 100}))
		fmt.Println(answer.Payment.Accepted, answer.Order.Status)
	})
	// Output: true paid
}

func ExampleProducer_Cancel() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		p.Sale("sale", "tea", 10).Open("o1", "ann")

		answer := decided(p.Producer.Cancel(context.Background(), domain.Cancel{OrderID: "o1", ActivityID: "sale", IfStatus: domain.OrderUnpaid}))
		fmt.Println(answer.Order.Status, answer.Order.Reason)
	})
	// Output: closed cancelled
}

func ExampleProducer_Ship() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		formGroup(p)

		answer := decided(p.Producer.Ship(context.Background(), domain.Ship{OrderID: "o1", ActivityID: "sale", TrackingNumber: "SF1001"}))
		fmt.Println(answer.Order.Status, answer.Order.TrackingNumber)
	})
	// Output: shipped SF1001
}

func ExampleProducer_Receive() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		formGroup(p)
		decided(p.Producer.Ship(context.Background(), domain.Ship{OrderID: "o1", ActivityID: "sale"}))

		answer := decided(p.Producer.Receive(context.Background(), domain.Receive{OrderID: "o1", ActivityID: "sale"}))
		fmt.Println(answer.Order.Status)
	})
	// Output: completed
}

func ExampleProducer_Refund() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		formGroup(p)

		answer := decided(p.Producer.Refund(context.Background(), domain.RefundOrder{
			RefundID: "r1", OrderID: "o1", ActivityID: "sale", Amount: 20, Reason: "damaged",
		}))
		fmt.Println(answer.Refund.Amount, answer.Refund.Status)
	})
	// Output: 20 due
}

func ExampleProducer_UpdateRefund() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		p.Pay(p.Sale("sale", "tea", 10).Open("o1", "ann"))
		p.Advance(time.Hour) // The group fails.
		refund := p.Events(domain.EventRefundDue)[0].Refund

		answer := decided(p.Producer.UpdateRefund(context.Background(), domain.UpdateRefund{
			RefundID: refund.RefundID, ActivityID: refund.ActivityID, Status: domain.RefundDone,
		}))
		fmt.Println(answer.Refund.Amount, answer.Refund.Status)
	})
	// Output: 100 done
}

func ExampleProducer_FailGroup() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		p.Sale("sale", "tea", 10).Open("o1", "ann")

		answer := decided(p.Producer.FailGroup(context.Background(), domain.FailGroup{GroupID: "o1", ActivityID: "sale"}))
		fmt.Println(answer.Group.Status, answer.Group.Reason)
	})
	// Output: failed failed_by_operator
}

func ExampleTicket_Wait() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		p.Sale("sale", "tea", 1)
		p.Pause() // The consumers are behind.
		ticket, err := p.Producer.Place(context.Background(), domain.Place{OrderID: "o1", ActivityID: "sale", ProductID: "tea", UserID: "ann", Quantity: 2})
		if err != nil {
			panic(err)
		}

		brief, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
		defer cancel()
		_, err = ticket.Wait(brief)
		fmt.Println("still queued:", err)

		p.Resume()
		answer, err := ticket.Wait(context.Background())
		fmt.Println(answer.Verdict, answer.Reason, err)
	})
	// Output:
	// still queued: context deadline exceeded
	// refused sold_out <nil>
}

func Example_errors() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		p.Sale("sale", "tea", 10)
		try := func(quantity domain.Units) {
			_, err := p.Producer.Place(context.Background(), domain.Place{OrderID: "o1", ActivityID: "sale", ProductID: "tea", UserID: "ann", Quantity: quantity})
			switch invalid, isInvalid := errors.AsType[*domain.InvalidError](err); {
			case err == nil:
				fmt.Println("durable")
			case isInvalid:
				fmt.Println("not queued: mend", invalid.Field)
			case errors.Is(err, producer.ErrOverloaded):
				fmt.Println("not queued: come back shortly")
			case errors.Is(err, producer.ErrNotQueued):
				fmt.Println("not queued")
			case errors.Is(err, producer.ErrUnknown):
				fmt.Println("unknown: send the same again")
			}
		}

		try(0)
		for _, failure := range []error{producer.ErrOverloaded, producer.ErrNotQueued, producer.ErrUnknown} {
			p.Log.FailNext(failure)
			try(1)
		}
		try(1)
		fmt.Println("orders:", len(p.Events(domain.EventOrderPlaced)))
	})
	// Output:
	// not queued: mend quantity
	// not queued: come back shortly
	// not queued
	// unknown: send the same again
	// durable
	// orders: 1
}
