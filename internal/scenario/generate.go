package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/pintuan-go/pintuan/domain"
)

// author writes a random script. It plays the script as it goes, so that most
// commands suit their order, and sales get as far as shipping and refunds.
type author struct {
	t        *rapid.T
	draft    *Sale
	rows     *Tables
	placed   int
	commands []string
}

func drawSale(t *rapid.T) []string {
	a := &author{t: t, draft: NewSale(InMemory)}
	a.rows = &a.draft.Backend.(*memory).tables
	setUp := "batch stock delta=24; stock productId=cup delta=7; coupon total=3 perUserLimit=1; coupon couponId=free amountOff=500 total=8; "
	script := []string{a.play(setUp + a.edit("sale") + "; " + a.edit("other"))}
	for range 18 {
		if a.below(3) == 2 {
			script = append(script, a.play("advance "+a.oneOf("1ms", "1m", "2m", "5m", "5m", "10m", "20m")))
		}
		batch, kinds := make([]string, 1+a.below(8)), [][]func() string{a.placements(), a.followUps(), a.everything()}[a.below(3)]
		for i := range batch {
			batch[i] = a.play(kinds[a.below(len(kinds))]())
			a.commands = append(a.commands, batch[i])
		}
		script = append(script, "batch "+strings.Join(batch, "; "))
	}
	return script
}

// play ignores an error, which the same line causes again when the script is checked.
func (a *author) play(line string) string {
	_, _ = a.draft.step(a.t.Context(), line)
	return line
}

// A batch ends where the lane changes, so two batches in three keep to one lane.
func (a *author) placements() []func() string {
	return []func() string{a.place, a.place, a.place, a.place, a.place, a.place, a.repeat}
}

func (a *author) followUps() []func() string {
	return []func() string{
		a.pay, a.pay, a.pay, a.pay, a.pay, a.pay, a.expire, a.expire, a.expire, a.cancel, a.ship, a.ship, a.receive, a.refund, a.refund, a.report, a.fail,
		a.form, a.track,
	}
}

func (a *author) everything() []func() string {
	return slices.Concat(a.placements(), a.followUps(), []func() string{a.setUp, a.setUp, a.setUp, a.task, a.task, a.task, a.repeat})
}

// below spreads out rapid's draws, which favour small values. It still shrinks to 0.
func (a *author) below(n int) int {
	const goldenRatio = 0x9E3779B97F4A7C15
	return int(rapid.Uint64().Draw(a.t, "choice")*goldenRatio>>40) % n
}

func (a *author) oneOf(choices ...string) string { return choices[a.below(len(choices))] }

// rarely returns one of the fields, one time in eight.
func (a *author) rarely(fields ...string) string {
	if a.below(8) < 7 {
		return ""
	}
	return " " + a.oneOf(fields...)
}

// order mostly picks one in a status given, and otherwise any, even the next to be placed.
func (a *author) order(statuses ...domain.OrderStatus) *domain.Order {
	var all, fitting []*domain.Order
	for _, id := range slices.Sorted(maps.Keys(a.rows.Orders)) {
		all = append(all, a.rows.Orders[id])
		if slices.Contains(statuses, a.rows.Orders[id].Status) {
			fitting = append(fitting, a.rows.Orders[id])
		}
	}
	if len(fitting) == 0 || a.below(8) == 7 {
		fitting = slices.Concat(all, []*domain.Order{{Place: domain.Place{OrderID: domain.OrderID(fmt.Sprint("o", a.placed+1)), ActivityID: "sale"}}})
	}
	return fitting[a.below(len(fitting))]
}

func (a *author) about(order *domain.Order) string {
	return fmt.Sprint(" orderId=", order.OrderID, " activityId=", order.ActivityID, a.rarely("", "", "activityId=other", "activityId=missing"))
}

func (a *author) guards() string {
	return a.rarely("commandId=c1") + a.rarely("ifStatus=unpaid", "ifStatus=paid", "ifStatus=confirmed", "ifStatus=shipped")
}

func (a *author) repeat() string {
	if len(a.commands) == 0 {
		return a.place()
	}
	return a.oneOf(a.commands...)
}

func (a *author) place() string {
	seat := "activityId=" + a.oneOf("sale", "sale", "other") + a.oneOf("", " match=true", " match=true")
	if a.below(2) > 0 {
		member := a.order(domain.OrderUnpaid, domain.OrderPaid)
		seat = fmt.Sprint("activityId=", member.ActivityID, " groupId=", member.GroupID)
	}
	if a.below(8) == 7 {
		seat = "solo=true activityId=" + a.oneOf("sale", "other")
	}
	goods := "place productId=" + a.oneOf("tea", "tea", "cup") + a.rarely("quantity=2", "quantity=3") + a.rarely("productId=new")
	if a.below(4) == 3 {
		goods = "cart lines=" + a.oneOf("tea:1,cup:1", "cup:1,tea:2", "tea:1", "tea:1,new:1")
	}
	a.placed++
	return words(goods, fmt.Sprint("orderId=o", a.placed), seat, "userId="+a.oneOf("ann", "bo", "cy", "di", "ed", "flo"),
		a.oneOf("", "", "couponId=off", "couponId=free"), a.rarely("shopDiscount=7", "shopDiscount=85", "shopDiscount=999"),
		a.rarely("shippingFee=8", "expectedAmount=100", "expectedAmount=0"), a.rarely(`metadata={"来源":1}`, "couponId=none"),
		a.rarely("orderId=o1", "queuedAt=T-1s", "queuedAt=T+0s", "activityId=missing"))
}

func (a *author) pay() string {
	order := a.order(domain.OrderUnpaid)
	return fmt.Sprint("pay", a.about(order), " amount=", max(1, order.Amount), a.rarely("amount=1", "channel=wechat", "paidAt=T+1s"),
		a.rarely("paymentId=x", "paymentId=p$n", "paymentId=p$n"))
}

func (a *author) cancel() string {
	return "cancel" + a.about(a.order(domain.OrderUnpaid, domain.OrderPaid, domain.OrderConfirmed)) + a.guards()
}

func (a *author) ship() string {
	return "ship" + a.about(a.order(domain.OrderConfirmed)) + a.guards() + a.oneOf("", " trackingNumber=SF1", " trackingNumber=SF1 carrier=SF")
}

func (a *author) track() string {
	return "track" + a.about(a.order(domain.OrderShipped, domain.OrderCompleted)) + a.oneOf(a.guards(), " ifStatus=shipped") + a.oneOf(" trackingNumber=SF1", " trackingNumber=YT2 carrier=YT")
}

func (a *author) receive() string {
	return "receive" + a.about(a.order(domain.OrderShipped)) + a.guards()
}

func (a *author) refund() string {
	return "refund" + a.about(a.order(domain.OrderConfirmed, domain.OrderShipped, domain.OrderCompleted)) +
		" amount=" + a.oneOf("10", "30", "70", "100") + " restock=" + a.oneOf("0", "0", "1", "2") + a.rarely("refundId=r") +
		a.oneOf("", "", " productId=tea", " productId=cup") + a.rarely("amount=0 restock=1")
}

func (a *author) report() string {
	refunds := []string{"refundId=r"}
	for _, id := range slices.Sorted(maps.Keys(a.rows.Refunds)) {
		refunds = append(refunds, fmt.Sprint("refundId=", id, " activityId=", a.rows.Refunds[id].ActivityID))
	}
	return words("report", a.oneOf(refunds...), "status="+a.oneOf("done", "failed", "due"), a.rarely("note=late", "commandId=c1"))
}

func (a *author) fail() string {
	order := a.order(domain.OrderPaid)
	return fmt.Sprint("fail groupId=", order.OrderID, " activityId=", order.ActivityID, a.rarely("commandId=c1"))
}

func (a *author) form() string { return "form" + strings.TrimPrefix(a.fail(), "fail") }

func (a *author) expire() string {
	return "expire activityId=" + a.oneOf("sale", "sale", "sale", "other", "") + a.rarely("asOf=T+10m", "asOf=T+99h", "activityId=missing")
}

func (a *author) task() string {
	id := " taskId=" + a.oneOf("t1", "t2", "t3")
	if a.below(3) == 2 {
		return "untask" + id
	}
	return "task" + id + " dueAt=" + a.oneOf("T+1m", "T+10m", "T+40m") + a.oneOf("", " payload=[1]")
}

func (a *author) setUp() string {
	return a.oneOf(
		"stock productId="+a.oneOf("tea", "cup", "new")+" delta="+a.oneOf("1", "3", "-2")+a.rarely("adjustmentId=adjust1"),
		a.edit(a.oneOf("sale", "other")),
		"pause activityId="+a.oneOf("sale", "other", "missing")+" paused="+a.oneOf("true", "false", "false"),
		words("coupon", "total="+a.oneOf("0", "2", "6"), "perUserLimit="+a.oneOf("0", "1", "2"), "amountOff="+a.oneOf("30", "100"),
			a.oneOf("", "minSpend=150", `activityIds=["sale"]`, "startsAt=T+5m endsAt=T+30m")),
	)
}

func (a *author) edit(id string) string {
	return words("activity activityId="+id, "groupSize="+a.oneOf("2", "2", "3"),
		"groupTtl="+a.oneOf("10m", "20m"), "payTimeout="+a.oneOf("5m", "10m"), a.rarely("endsAt=T+15m", "maxQueueTime=1m", "maxQueueTime=5m", "paused=true"),
		"perUserLimit="+a.oneOf("0", "0", "2", "3"), "perOrderLimit="+a.oneOf("0", "2"),
		"items="+a.oneOf("tea:100,cup:100", "tea:100:6,cup:0", "tea:0,cup:100:2", "tea:100,new:100", "tea:100::0,cup:100::60",
			"tea:100::::130:2@80,cup:100::::0", "tea:100::50:2:120:1@95/2@40,cup:33::::40:2@0"),
		a.oneOf("", "", "turnAway=true"), a.oneOf("", "payGrace=2m"), "formAtDeadlineIfPaid="+a.oneOf("0", "1", "2"), a.oneOf("", "shipTimeout=10m"), a.oneOf("", "receiveTimeout=5m"),
		a.oneOf("", "reminders=pay:4m,ship:1m,review:1m", "reminders=pay:3m,pay:1m,ship:5m,review:2m"))
}
