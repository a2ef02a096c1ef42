// Package heap is the default broker.Timer: a binary heap in this process's memory.
package heap

import (
	"container/heap"
	"slices"
	"time"

	"github.com/pintuan-go/pintuan/broker/internal/memory"
)

// Timer holds wake-ups in memory, merging those with the same At.
type Timer struct{ *memory.Timer }

// New returns an empty Timer. It starts no goroutine and needs no closing.
func New() *Timer { return &Timer{memory.New(&byDue{})} }

// byDue implements memory.Queue, by way of heap.Interface.
type byDue []*memory.Slot

func (q *byDue) Add(s *memory.Slot)    { heap.Push(q, s) }
func (q *byDue) Remove(s *memory.Slot) { heap.Remove(q, s.Index) }
func (q *byDue) Next() time.Time       { return (*q)[0].Due }

func (q *byDue) TakeDue(now time.Time, limit int) (due []*memory.Slot) {
	for len(*q) > 0 && len(due) < limit && !q.Next().After(now) {
		due = append(due, (*q)[0])
		heap.Pop(q)
	}
	return due
}

func (q *byDue) Len() int           { return len(*q) }
func (q *byDue) Less(i, j int) bool { return (*q)[i].Due.Before((*q)[j].Due) }

func (q *byDue) Swap(i, j int) {
	slots := *q
	slots[i], slots[j] = slots[j], slots[i]
	slots[i].Index, slots[j].Index = i, j
}

func (q *byDue) Push(x any) {
	s := x.(*memory.Slot)
	s.Index = len(*q)
	*q = append(*q, s)
}

func (q *byDue) Pop() any {
	last := len(*q) - 1
	s := (*q)[last]
	*q = slices.Delete(*q, last, last+1)
	return s
}
