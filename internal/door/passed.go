package door

import (
	"hash/maphash"
	"sync"

	"github.com/pintuan-go/pintuan/domain"
)

// leastPassed is how many of the latest ids a door remembers at least. It keeps up to twice as many.
const leastPassed = 1 << 16

// passed is the ids that a door has lately let through. Such a request may still be on its way to the queue,
// where the rules cannot know that a repeat has been turned away. So its repeats go through too.
type passed struct {
	seed maphash.Seed

	mu           sync.Mutex
	newer, older map[uint64]bool
}

func newPassed() *passed { return &passed{seed: maphash.MakeSeed(), newer: map[uint64]bool{}} }

func (p *passed) add(id domain.OrderID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.newer) >= leastPassed {
		p.older, p.newer = p.newer, map[uint64]bool{}
	}
	p.newer[maphash.Comparable(p.seed, id)] = true
}

func (p *passed) has(id domain.OrderID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	hash := maphash.Comparable(p.seed, id)
	return p.newer[hash] || p.older[hash]
}
