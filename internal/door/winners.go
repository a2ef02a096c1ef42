package door

import (
	"slices"

	"github.com/bits-and-blooms/bloom/v3"

	"github.com/pintuan-go/pintuan/domain"
)

const (
	// mostFilterBytes bounds all of a door's filters together. That is room for over ten million winners.
	mostFilterBytes = 64 << 20
	firstCapacity   = 256
	growth          = 4
	// falsePositives is the share of other ids that each filter takes for a winner's. Such a request is only queued.
	falsePositives = 0.0001
)

// winners is a set of order ids that never forgets one, and rarely claims another. It is a chain of Bloom filters,
// each larger than the last. Past the door's bound the last one overfills, and more losers go through.
type winners struct {
	filters []*bloom.BloomFilter
	// room is how many more ids the last filter is made for, of its capacity.
	room, capacity int
}

func (w *winners) mayHave(id domain.OrderID) bool {
	key := []byte(id)
	return slices.ContainsFunc(w.filters, func(filter *bloom.BloomFilter) bool { return filter.Test(key) })
}

// add counts a new filter's size in allBytes.
func (w *winners) add(id domain.OrderID, allBytes *int) {
	if w.mayHave(id) {
		return
	}
	if w.room <= 0 {
		w.grow(allBytes)
	}
	w.filters[len(w.filters)-1].AddString(string(id))
	w.room--
}

func (w *winners) grow(allBytes *int) {
	capacity := max(firstCapacity, growth*w.capacity)
	bits, hashes := bloom.EstimateParameters(uint(capacity), falsePositives)
	if w.room = capacity; len(w.filters) == 0 || *allBytes+int(bits/8) <= mostFilterBytes {
		w.filters, w.capacity = append(w.filters, bloom.New(bits, hashes)), capacity
		*allBytes += int(bits / 8)
	}
}

func (w *winners) bytes() (bytes int) {
	for _, filter := range w.filters {
		bytes += int(filter.Cap() / 8)
	}
	return bytes
}
