package group

import (
	"context"
	"time"

	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
)

const (
	// heartbeatInterval is also how soon a member learns that another has joined or left.
	heartbeatInterval = 250 * time.Millisecond
	// heartbeatTimeout leaves time, within one session, to send a second heartbeat on a new connection.
	heartbeatTimeout = sessionTimeout / 2
	// coordinatorTimeout is how long a member keeps reading while no coordinator answers. It is longer than a
	// failover. It also limits how long a member that is cut off reads partitions that another has taken over.
	coordinatorTimeout = 20 * time.Second
)

// generation is a member's assignment from one rebalance to the next.
type generation struct {
	identity
	client *client
	topic  string
	// starts has the stored checkpoint of each assigned partition.
	starts map[int]wire.Checkpoint
	// partitionCount is how many partitions the topic had at the rebalance. It is 0 unless this member leads the group.
	partitionCount int
}

// keepAlive sends heartbeats. It returns when ctx ends, or when the member must join again.
func (g *generation) keepAlive(ctx context.Context) {
	heartbeats, recounts := time.Tick(heartbeatInterval), time.Tick(wire.RecountInterval)
	for alive := true; alive; {
		select {
		case <-ctx.Done():
			return
		case <-heartbeats:
			alive = g.heartbeat(ctx) == nil
		case <-recounts:
			alive = g.partitionCount == 0 || !g.partitionCountChanged(ctx)
		}
	}
}

// heartbeat retries through a failover of the coordinator.
func (g *generation) heartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, coordinatorTimeout)
	defer cancel()
	return g.client.Retry(ctx, "reach the coordinator of group "+g.groupID, func() error {
		ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
		defer cancel()
		return g.client.heartbeat(ctx, g.identity)
	})
}

func (g *generation) partitionCountChanged(ctx context.Context) bool {
	count := wire.CachedPartitionCount(ctx, g.client.Kafka, g.topic)
	return count != 0 && count != g.partitionCount
}

func (g *generation) commit(ctx context.Context, checkpoints map[int]wire.Checkpoint) error {
	return g.client.commitOffsets(ctx, g.identity, g.topic, wire.Commits(checkpoints))
}
