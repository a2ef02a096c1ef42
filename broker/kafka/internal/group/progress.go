package group

import (
	"sync"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

// progress tracks how far each assigned partition has been fetched, committed and stored in Kafka.
type progress struct {
	mu         sync.Mutex
	partitions map[int]offsets
}

// offsets is the progress of one partition. As in Kafka, each offset is that of the next record.
type offsets struct {
	// committed is after the last record passed to Commit, in this generation or an earlier one.
	committed int64
	// done has no uncommitted record before it.
	done int64
	// buffered is after the last record put in the buffer.
	buffered int64
	// scanned is where fetching continues. It is past buffered if transaction markers or aborted records came last.
	scanned int64
	// stored is the offset that Kafka last accepted.
	stored int64
}

// resumeAt is the offset to store. If every record is committed, it skips the markers and aborted
// records that follow. Otherwise their deletion by retention would later look like lost records.
func (o offsets) resumeAt() int64 {
	if o.done == o.buffered {
		return o.scanned
	}
	return o.done
}

func (p *progress) reset(id int, to wire.Checkpoint) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := to.Resume
	p.partitions[id] = offsets{committed: to.Committed, done: at, buffered: at, scanned: at, stored: at}
}

func (p *progress) markFetched(id int, records []broker.Record, next int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.partitions[id]
	if len(records) > 0 {
		if current.done == current.buffered {
			current.done = records[0].Position.Offset
		}
		current.buffered = records[len(records)-1].Position.Offset + 1
	}
	current.scanned = next
	p.partitions[id] = current
}

func (p *progress) markCommitted(records []broker.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, record := range records {
		at := record.Position
		if i+1 < len(records) && records[i+1].Position.Partition == at.Partition {
			continue
		}
		if current, assigned := p.partitions[at.Partition]; assigned {
			current.done = max(current.done, at.Offset+1)
			current.committed = max(current.committed, at.Offset+1)
			p.partitions[at.Partition] = current
		}
	}
}

// unstored returns the checkpoints that are ahead of what Kafka has.
func (p *progress) unstored() map[int]wire.Checkpoint {
	p.mu.Lock()
	defer p.mu.Unlock()
	checkpoints := map[int]wire.Checkpoint{}
	for id, current := range p.partitions {
		if current.resumeAt() > current.stored {
			checkpoints[id] = wire.Checkpoint{Resume: current.resumeAt(), Committed: current.committed}
		}
	}
	return checkpoints
}

func (p *progress) markStored(checkpoints map[int]wire.Checkpoint) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, at := range checkpoints {
		current := p.partitions[id]
		current.stored = at.Resume
		p.partitions[id] = current
	}
}
