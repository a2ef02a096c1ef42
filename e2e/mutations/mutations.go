package main

// mutation is a fault: the one place in file that reads sound is made to read broken.
type mutation struct {
	name, file    string
	sound, broken string
	// tests are the arguments of go test that should find it.
	tests []string
}

func mutations() []mutation {
	simulation := []string{"-run", "TestPromisesHoldUnderFaults", "./internal/simulation"}
	return []mutation{
		{
			name: "deduplication broken", file: "internal/engine/batch.go",
			sound:  "b.State.recall(once); decided {",
			broken: "b.State.recall(once); decided && result.Verdict == domain.Conflict {",
			tests:  []string{"-run", "TestPromisesHoldUnderFaults|TestScenarios", "./internal/simulation", "./internal/engine"},
		},
		{
			// SQLite has one writer, and so needs no row lock.
			name: "row lock removed", file: "internal/sqldb/lock.go",
			sound:  "query.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Order(t.Key())",
			broken: "query.Clauses([]clause.Expression{}...).Order(t.Key())",
			tests:  []string{"-tags", "e2e", "-run", "AtOnce|Concurrent(Owners|Refunds)|TwoBuyers|TenJoiners|LastCoupon|SharedProducts", "./internal/ledger"},
		},
		{
			name: "offset committed before the transaction", file: "consumer/apply.go",
			sound: `		if err := c.applyAll(ctx, work{lane: lane, entries: commands, reached: broker.OffsetsAfter(records)}); err != nil {
			return err
		}
		if err := reader.Commit(context.WithoutCancel(ctx), records); err != nil {`,
			broken: `		if err := reader.Commit(context.WithoutCancel(ctx), records); err != nil {
			return err
		}
		if err := c.applyAll(ctx, work{lane: lane, entries: commands, reached: broker.OffsetsAfter(records)}); err != nil {`,
			tests: simulation,
		},
		{
			name: "timeout applied straight to the store", file: "consumer/expire.go",
			sound: "records = append(records, record)",
			broken: `_ = record
		if _, err := c.config.Store.Execute(ctx, domain.Expire{ActivityID: activity, AsOf: asOf}); err != nil {
			return err
		}`,
			tests: simulation,
		},
		{
			name: "timeout does not wait for other partitions", file: "consumer/barrier.go",
			sound:  "ends, err = c.ends(ctx, broker.ControlLane)",
			broken: "_, err = c.ends(ctx, broker.ControlLane)",
			tests:  simulation,
		},
		{
			name: "payment does not wait for the order lane", file: "consumer/early.go",
			sound:  "e.pending = &orderFence{now, ends}",
			broken: "clear(ends); e.pending = &orderFence{now + 3000, ends}",
			tests:  simulation,
		},
	}
}
