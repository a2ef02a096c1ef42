//go:build e2e

package e2e

import (
	"maps"
	"slices"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
)

func TestWholeSaleOnAFleetAndItsReplay(t *testing.T) {
	f := newFleet(t)
	f.startConsumers(2, noSweep)
	runSale(f.deployment, fullSale, func(*crowd) {})
	f.checkBothConsumersWorked()
	f.checkReplayChangesNothing()
}

func TestWholeSaleOnTheEmbeddedDefaultAcrossAKill(t *testing.T) {
	d := newEmbedded(t, noSweep)
	runSale(d, fullSale, func(c *crowd) {
		d.api.Kill()
		if waiting := d.number("SELECT COUNT(*) FROM orders WHERE due_at > 0"); waiting == 0 {
			t.Error("no deadline was waiting at the kill")
		}
		d.api = d.own(must(d.api.Again(t.Context()))(t))
		eventually(t, "a request that the kill cut off is answered", func() bool { return c.resent.Load() > 0 })
	})
}

// runSale runs a whole sale and checks it. It calls disturb in the thick of it, while there is still stock.
func runSale(d *deployment, requests int, disturb func(*crowd)) {
	t, c := d.t, &crowd{deployment: d, visits: make([]visit, requests)}
	d.stock(c.units())
	for number := range saleActivities {
		d.open(saleActivity(number), salePayTimeout, saleGroupTTL)
	}
	rushed := make(chan error, 1)
	go func() { rushed <- c.rush(t.Context()) }()
	eventually(t, "the sale is under way", func() bool { return c.answered.Load() >= int64(c.units())/2 || len(rushed) > 0 })
	disturb(c)
	check(t, <-rushed)
	eventually(t, "every order and group is settled", func() bool {
		return d.number("SELECT COUNT(*) FROM buy_groups WHERE CAST(status AS CHAR) = 'open'") == 0
	})
	check(t, c.payLate(t.Context()))
	c.awaitPayments()
	c.checkSale()
}

func (c *crowd) awaitPayments() {
	var sent int64
	for _, v := range c.visits {
		if v.paidAt != 0 {
			sent++
		}
	}
	eventually(c.t, "every payment is recorded", func() bool { return c.number("SELECT COUNT(*) FROM payments") >= sent })
}

func (c *crowd) checkSale() {
	books := &checker{faults{T: c.t}, c.readStored()}
	queued := c.queued()
	books.unless(queued >= int64(len(c.visits))*11/10, "the log has %d requests, so a tenth were not sent twice", queued)
	books.unless(c.number("SELECT COUNT(*) FROM parked_messages") == 0, "records were parked")
	books.checkOutcomes(c.visits)
	books.checkNotices(c.visits)
	books.checkMoney()
	books.checkStock(must(c.client.Product(c.t.Context(), product))(c.t), c.units())
	books.checkNothingClosedEarly()
	books.checkEvents()
	books.checkEveryFateOccurred()
	c.audit()
}

func (f *fleet) checkBothConsumersWorked() {
	f.awaitCaughtUp()
	for _, lane := range commandLanes {
		shares, committed := f.shares(lane), f.committed(lane)
		idle := func(share []int) bool {
			return !slices.ContainsFunc(share, func(partition int) bool { return committed[partition] > 0 })
		}
		if len(shares) != 2 || slices.ContainsFunc(shares, idle) {
			f.t.Errorf("the %s lane is shared as %v and read to %v; want work for two consumers", lane, shares, committed)
		}
	}
}

// checkReplayChangesNothing knows that the replay happened: the offsets were seen at 0, and only a consumer moves them on.
func (f *fleet) checkReplayChangesNothing() {
	f.awaitEmptyOutbox()
	f.stopConsumers()
	before, events := f.checksums(), f.ends(broker.EventLane)
	for _, lane := range commandLanes {
		f.rewind(lane)
	}
	f.startConsumers(2, noSweep)
	f.awaitCaughtUp()
	f.stopConsumers()
	f.t.Logf("replayed %d requests and %d control records", f.committed(broker.OrderLane).sum(), f.committed(broker.ControlLane).sum())
	if after := f.checksums(); !maps.Equal(before, after) || before["orders"] == 0 {
		f.t.Errorf("the tables' checksums were\n%v\nand after the replay are\n%v", before, after)
	}
	if after := f.ends(broker.EventLane); !maps.Equal(events, after) {
		f.t.Errorf("the replay announced %d events", after.sum()-events.sum())
	}
	f.audit()
}

func (f *fleet) checksums() map[string]uint64 {
	sums := map[string]uint64{}
	for table := range readRows(f.deployment, "SHOW TABLES", func(*struct{}) []any { return nil }) {
		for _, sum := range readRows(f.deployment, "CHECKSUM TABLE `"+table+"` EXTENDED", func(sum *uint64) []any { return []any{sum} }) {
			sums[table] = *sum
		}
	}
	// The heartbeats change all the time.
	delete(sums, "pinned_values")
	return sums
}
