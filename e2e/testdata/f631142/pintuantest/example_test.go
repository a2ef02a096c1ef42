package pintuantest_test

import (
	"fmt"
	"time"

	"github.com/pintuan-go/pintuan/pintuantest"
)

// In a test, start with p := pintuantest.New(t).
func Example() {
	pintuantest.Run(func(p *pintuantest.Pipeline) {
		sale := p.Sale("sale", "tea", 10)
		p.Pay(sale.Open("o1", "ann"))
		sale.Join("o2", "bo", "o1")

		p.Advance(62 * time.Minute)

		for _, event := range p.Events() {
			fmt.Println(event.Time.Std().Format("15:04"), event.Type)
		}
	})
	// Output:
	// 00:00 pintuan.order.placed
	// 00:00 pintuan.order.paid
	// 00:00 pintuan.order.placed
	// 00:15 pintuan.order.closed
	// 01:00 pintuan.group.failed
	// 01:00 pintuan.order.closed
	// 01:00 pintuan.refund.due
	// 01:01 pintuan.refund.due
}
