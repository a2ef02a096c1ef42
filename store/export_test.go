package store

import "context"

// GatherOrderLookUps keeps the next query of orders from starting until that many calls wait for it.
func (s *Store) GatherOrderLookUps(ctx context.Context, calls int) {
	// No query starts while one seems to be running.
	s.orders.running = true
	go func() {
		for gathered := 0; gathered < calls && ctx.Err() == nil; {
			s.orders.mu.Lock()
			if s.orders.next != nil {
				gathered = s.orders.next.callers
			}
			s.orders.mu.Unlock()
		}
		s.orders.run()
	}()
}
