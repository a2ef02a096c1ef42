package simulation

import (
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

// alter changes the database as an operator's client would.
func (w *world) alter(statement string, values ...any) {
	db, err := sql.Open("sqlite", w.file)
	must(w.T, err)
	defer db.Close()
	_, err = db.ExecContext(w.Context(), statement, values...)
	must(w.T, err)
}

// work lets the consumers go on for some steps, with no new fault.
func (w *world) work(steps int) {
	stormy := w.stormy
	for w.stormy = false; steps > 0; steps-- {
		if ready := w.ready(); len(ready) > 0 {
			w.release(pick(w, ready...))
		} else {
			w.backingOff = true
			w.beat()
			steps -= 10
		}
	}
	w.stormy = stormy
}

// loseCommits takes the positions back, as a restore does. Nothing may be decided until they are recovered.
func (w *world) loseCommits() {
	if len(w.marks[broker.OrderLane]) == 0 {
		return
	}
	w.note("lost commits")
	w.alter("UPDATE accounted_positions SET next_offset = -next_offset")
	// A consumer that has not seen the lost commits itself learns of them from the log, within a second.
	w.backingOff = true
	if !w.beat() {
		w.crashAll()
		w.restart()
	}
	before := w.readRows()
	w.work(12)
	if diff := cmp.Diff(before, w.readRows(), cmp.AllowUnexported(rows{})); diff != "" {
		w.Fatalf("the rows have changed after commits were lost:\n%s", diff)
	}
	w.crashAll()
	w.alter("UPDATE accounted_positions SET next_offset = -next_offset")
}

func (w *world) crashAll() {
	for _, p := range w.processes {
		if p.exited != nil {
			p.crash()
		}
	}
}

// sufferDamage spoils one row and lets every deadline pass. All else must close, and the rest once the row is mended.
func (w *world) sufferDamage() {
	waiting := w.model.ordersWhere(func(o *order) bool { return o.status == domain.OrderUnpaid })
	if len(waiting) == 0 {
		w.advance(pastAllDeadlines)
		return
	}
	victim := pick(w, waiting...)
	row, spoil, mend := string(victim.OrderID), "UPDATE orders SET metadata = '{' WHERE order_id = ?", "UPDATE orders SET metadata = NULL WHERE order_id = ?"
	if w.model.needBadRow = []*order{victim}; victim.Solo || w.chance(50) {
		w.note("damaged order")
	} else {
		w.note("damaged group")
		row, w.model.needBadRow = string(victim.group.id), slices.Clone(victim.group.members)
		spoil, mend = "UPDATE buy_groups SET members = CAST('!' || members AS BLOB) WHERE group_id = ?", "UPDATE buy_groups SET members = substr(members, 2) WHERE group_id = ?"
	}
	w.alter(spoil, row)
	w.advance(pastAllDeadlines)
	w.work(120)
	for _, o := range w.model.sequence {
		if o.status == domain.OrderUnpaid && !w.model.protected(o) {
			w.Fatalf("P5: %s is still open, though it does not need row %s", o.OrderID, row)
		}
	}

	db := w.processes[0].store
	parked, err := ledger.Of(db).ParkedMessages(w.Context(), "", store.Paging{})
	if must(w.T, err); len(parked.Items) != 1 || !strings.Contains(parked.Items[0].Problem, strconv.Quote(row)) {
		w.Fatalf("%d messages are parked for row %s", len(parked.Items), row)
	}
	w.alter(mend, row)
	w.model.needBadRow = nil
	replayed, err := ledger.Of(db).ReplayParked(w.Context(), parked.Items[0].ID)
	must(w.T, err)
	expire, err := broker.DecodeCommand(replayed.Lane, replayed.Record.Value)
	must(w.T, err)
	w.model.decide(expire, w.now, w.now)
}
