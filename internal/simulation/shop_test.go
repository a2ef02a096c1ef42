package simulation

import (
	"bytes"
	"cmp"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// shop is the web tier's memory.
type shop struct {
	places []domain.Place
	sent   []domain.OnceCommand
	acks   []ack
}

type ack struct {
	command domain.OnceCommand
	at      domain.Time
}

// openSale sets up two activities, on different partitions, that share scarce stock and a coupon.
func (w *world) openSale() {
	w.model = newModel()
	w.model.coupon = domain.PutCoupon{CouponID: "off", AmountOff: 30, Total: new(pick[domain.Units](w, 1, 3)), PerUserLimit: pick[domain.Units](w, 0, 1), MinSpend: pick[domain.Money](w, 0, 100)}
	requests := []engine.Request{{Command: w.model.coupon}}
	for _, product := range []domain.ProductID{"tea", "cup"} {
		w.model.stock[product] = pick[domain.Units](w, 3, 6, 20)
		requests = append(requests, engine.Request{Command: domain.AdjustStock{ProductID: product, AdjustmentID: "first", Delta: w.model.stock[product]}})
	}
	for _, activity := range []domain.ActivityID{"a", "b"} {
		w.model.activities[activity] = w.settings()
		requests = append(requests, engine.Request{Command: domain.PutActivity{ActivityID: activity, Settings: w.model.activities[activity]}})
	}
	_, err := ledger.Of(w.processes[0].store).Apply(w.Context(), requests)
	must(w.T, err)
}

func (w *world) settings() domain.Settings {
	size := pick(w, 2, 2, 3)
	return domain.Settings{
		StartsAt: opening + pick[domain.Time](w, 0, 0, 100), EndsAt: opening + pick[domain.Time](w, 2500, 9000),
		GroupSize: size, FormAtDeadlineIfPaid: pick(w, 0, 0, size-1),
		GroupTTL: pick[domain.Duration](w, 1000, 2000), PayTimeout: pick[domain.Duration](w, 400, 800, 1500),
		PerOrderLimit: 2, PerUserLimit: pick[domain.Units](w, 0, 2, 3),
		Items: []domain.Item{
			{
				ProductID: "tea", Price: new(domain.Money(100)), LeaderPrice: pick(w, nil, new(domain.Money(80))), SoloPrice: new(domain.Money(120)),
				Tiers: pick(w, nil, []domain.Tier{{Members: 1, Price: new(domain.Money(95))}, {Members: 2, Price: new(domain.Money(70))}}),
			},
			{ProductID: "cup", Price: new(domain.Money(50)), Quota: new(pick[domain.Units](w, 2, 4))},
		},
	}
}

// trade sends one command. Buyers see the sale as the model has it, and so mostly act sensibly.
func (w *world) trade() {
	roll, unpaid := w.random.IntN(100), w.model.ordersWhere(func(o *order) bool { return o.status == domain.OrderUnpaid })
	switch {
	case roll < 42 || len(w.shop.places) == 0 || roll < 70 && len(unpaid) == 0:
		w.send(w.place())
	case roll < 64:
		w.send(w.pay(pick(w, unpaid...).Place))
	case roll < 70:
		w.checkOut()
	case roll < 77:
		w.send(w.pay(pick(w, w.shop.places...)))
	case roll < 82:
		place := pick(w, w.shop.places...)
		if paid := w.model.ordersWhere(func(o *order) bool { return o.status == domain.OrderPaid }); len(paid) > 0 {
			place = pick(w, paid...).Place
		}
		group := cmp.Or(place.GroupID, domain.GroupID(place.OrderID))
		w.send(domain.FormGroup{GroupID: group, ActivityID: place.ActivityID, CommandID: numbered[domain.CommandID]("f", len(w.shop.sent))})
	case roll < 90:
		place := pick(w, w.shop.places...)
		w.send(domain.Cancel{OrderID: place.OrderID, ActivityID: place.ActivityID, CommandID: numbered[domain.CommandID]("c", len(w.shop.sent))})
	case roll < 96:
		w.send(pick(w, w.shop.sent...))
	default:
		w.send(altered(pick(w, w.shop.sent...)))
	}
}

func (w *world) place() domain.Place {
	place := domain.Place{
		OrderID: numbered[domain.OrderID]("o", len(w.shop.sent)), ActivityID: pick[domain.ActivityID](w, "a", "b"),
		ProductID: pick[domain.ProductID](w, "tea", "tea", "cup"), UserID: numbered[domain.UserID]("u", w.random.IntN(6)),
		Quantity: pick[domain.Units](w, 1, 1, 1, 2), CouponID: pick[domain.CouponID](w, "", "", "", "off"), ShippingFee: pick[domain.Money](w, 0, 8),
	}
	if seated := w.model.ordersWhere(func(o *order) bool { return o.live() && !o.Solo }); len(seated) > 0 && w.chance(65) {
		friend := pick(w, seated...)
		place.ActivityID, place.GroupID = friend.ActivityID, friend.group.id
	}
	switch w.random.IntN(40) {
	case 0:
		place.ActivityID = "ghost"
	case 1:
		place.ProductID = "pot"
	case 2:
		place.Quantity = 3
	case 3:
		place.GroupID = "nobody's"
	case 4, 5:
		place.ExpectedAmount = new(domain.Money(100))
	case 6, 7, 8, 9:
		place.GroupID, place.Solo = "", true
	case 10, 11, 12:
		place.ShopDiscount = 7
	case 13, 14, 15, 16, 17:
		place.ProductID, place.Quantity, place.Lines = "", 0, []domain.Line{{ProductID: "cup", Quantity: 1}, {ProductID: "tea", Quantity: 1}}
	}
	w.shop.places = append(w.shop.places, place)
	return place
}

func (w *world) pay(place domain.Place) domain.Pay {
	pay := domain.Pay{PaymentID: numbered[domain.PaymentID]("p", len(w.shop.sent)), OrderID: place.OrderID, ActivityID: place.ActivityID, Amount: 100}
	if o := w.model.orders[place.OrderID]; o != nil && o.amount > 0 && w.chance(90) {
		pay.Amount = o.amount
	}
	if w.fault(15, "payment with the wrong activity") {
		pay.ActivityID = pick[domain.ActivityID](w, "a", "b", "ghost")
	}
	return pay
}

// checkOut pays for an order without waiting for it to be decided, and sometimes before asking for it.
func (w *world) checkOut() {
	place := domain.Place{
		OrderID: numbered[domain.OrderID]("o", len(w.shop.sent)), ActivityID: pick[domain.ActivityID](w, "a", "b"),
		ProductID: "cup", UserID: numbered[domain.UserID]("u", w.random.IntN(6)), Quantity: 1,
	}
	pay := w.pay(place)
	pay.Amount = 50
	switch w.random.IntN(4) {
	case 0:
		w.send(pay)
		w.send(place)
	case 1:
		// The order is lost on its way.
		w.send(pay)
	default:
		w.send(place)
		w.send(pay)
	}
}

// altered reuses an id with other content.
func altered(command domain.OnceCommand) domain.OnceCommand {
	switch c := command.(type) {
	case domain.Place:
		c.ShippingFee++
		return c
	case domain.Pay:
		c.Amount++
		return c
	}
	return command
}

// send tries again after a failure, but sometimes gives up.
func (w *world) send(command domain.OnceCommand) {
	w.shop.sent = append(w.shop.sent, command)
	to, record, err := broker.EncodeCommand(command)
	must(w.T, err)
	if _, is := command.(domain.Pay); is {
		if w.fault(40, "payment under another key") {
			record.Key = []byte{pick[byte](w, 0, 1)}
		}
		if w.fault(15, "payment with an unknown field") {
			record.Value = bytes.Replace(record.Value, []byte(`"amount"`), []byte(`"currency":"CNY","amount"`), 1)
		}
	}
	for w.append(to, record) != nil {
		if w.chance(30) {
			return
		}
	}
	w.shop.acks = append(w.shop.acks, ack{command, w.now})
}

func (s *shop) acknowledged() (commands []domain.OnceCommand) {
	for _, a := range s.acks {
		commands = append(commands, a.command)
	}
	return commands
}
