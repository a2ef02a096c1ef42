package engine

import (
	"cmp"
	"container/heap"
	"iter"
	"math"

	"github.com/pintuan-go/pintuan/domain"
)

// expirable is a row that can fall due.
type expirable interface {
	// deadline has the time zero if nothing is due.
	deadline() domain.Deadline
	// expire does what is due, and clears the deadline or moves it on.
	expire(*Batch)
}

func groupExpiry(row *domain.Group) expirable   { return dueGroup{row} }
func orderExpiry(row *domain.Order) expirable   { return dueOrder{row} }
func refundExpiry(row *domain.Refund) expirable { return dueRefund{row} }
func taskExpiry(row *domain.Task) expirable     { return dueTask{row} }

// rank orders the rows that fall due in the same millisecond. Groups go first,
// so that an order whose payBy is its group's deadline closes with the group.
type rank int

const (
	rankGroup rank = iota
	rankOrder
	rankRefund
	rankTask
)

// turn is a row's place in the order of expiry.
type turn struct {
	at   domain.Time
	rank rank
}

func (t turn) compare(other turn) int {
	return cmp.Or(cmp.Compare(t.at, other.at), cmp.Compare(t.rank, other.rank))
}

type agendaEntry struct {
	turn
	// arrival breaks ties, so that rows keep the order in which they were loaded.
	arrival int
	row     expirable
}

// agenda is the due rows that a batch has loaded, in the order of expiry. They
// may be only the first of many: horizon is the last turn up to which all were
// loaded. Nothing later is expired, since a row that was not loaded may come before it.
type agenda struct {
	queues   map[domain.ActivityID]*queue
	horizon  turn
	arrivals int
}

func newAgenda(due DueRows) *agenda {
	a := &agenda{queues: map[domain.ActivityID]*queue{}, horizon: turn{at: math.MaxInt64}}
	groups := withinMemberBound(due.Groups)
	addDue(a, rankGroup, groups, groupExpiry, len(groups) < len(due.Groups))
	addDue(a, rankOrder, due.Orders, orderExpiry, false)
	addDue(a, rankRefund, due.Refunds, refundExpiry, false)
	addDue(a, rankTask, due.Tasks, taskExpiry, false)
	return a
}

// addDue moves the horizon back to the last row if more may be due: the query reached its limit, or rows were cut off.
func addDue[Row any](a *agenda, rank rank, rows []*Row, expiry func(*Row) expirable, cut bool) {
	for _, row := range rows {
		a.add(rank, expiry(row))
	}
	if cut || len(rows) == dueChunk {
		if last := (turn{expiry(rows[len(rows)-1]).deadline().At, rank}); last.compare(a.horizon) < 0 {
			a.horizon = last
		}
	}
}

// withinMemberBound is the leading groups whose orders one batch may load. No group is split.
func withinMemberBound(groups []*domain.Group) []*domain.Group {
	members := 0
	for i, group := range groups {
		if members += len(group.Members); members > maxMemberOrders {
			return groups[:i]
		}
	}
	return groups
}

func (a *agenda) add(rank rank, row expirable) {
	if deadline := row.deadline(); deadline.At != 0 {
		a.arrivals++
		heap.Push(a.of(deadline.ActivityID), agendaEntry{turn{deadline.At, rank}, a.arrivals, row})
	}
}

func (a *agenda) of(activity domain.ActivityID) *queue {
	if a.queues[activity] == nil {
		a.queues[activity] = &queue{}
	}
	return a.queues[activity]
}

func (a *agenda) reaches(entry agendaEntry, asOf domain.Time) bool {
	return entry.at <= asOf && entry.compare(a.horizon) <= 0
}

// run expires an activity's rows that are due by asOf. It passes over those whose
// deadline has been met or moved since they were loaded, and takes a row again if it falls due again.
func (a *agenda) run(b *Batch, activity domain.ActivityID, asOf domain.Time) {
	for entries := a.of(activity); entries.Len() > 0 && a.reaches((*entries)[0], asOf); {
		entry := (*entries)[0]
		heap.Pop(entries)
		if entry.row.deadline().At == entry.at {
			entry.row.expire(b)
			a.add(entry.rank, entry.row)
		}
	}
}

// due yields an activity's rows that are due by asOf, in no particular order.
func (a *agenda) due(activity domain.ActivityID, asOf domain.Time) iter.Seq[expirable] {
	return func(yield func(expirable) bool) {
		for _, entry := range *a.of(activity) {
			if a.reaches(entry, asOf) && !yield(entry.row) {
				return
			}
		}
	}
}

// knowsAllBy reports whether every row that is due by asOf was loaded.
func (a *agenda) knowsAllBy(asOf domain.Time) bool { return asOf < a.horizon.at }

// queue is a heap.Interface with the first turn on top.
type queue []agendaEntry

func (q *queue) Len() int { return len(*q) }

func (q *queue) Swap(i, j int) { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }

func (q *queue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	return cmp.Or(a.compare(b.turn), cmp.Compare(a.arrival, b.arrival)) < 0
}

func (q *queue) Push(entry any) { *q = append(*q, entry.(agendaEntry)) } //nolint:forcetypeassert // only add pushes

func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
