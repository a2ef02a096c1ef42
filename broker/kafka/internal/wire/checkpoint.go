package wire

import (
	"context"
	"fmt"

	kafkago "github.com/segmentio/kafka-go"
)

// checkpointFormat is the metadata stored with a committed offset. It repeats the offset, because a tool
// that moves or mirrors a group's offsets may copy the metadata unchanged, and a mismatch shows that.
const checkpointFormat = "pintuan resume=%d committed=%d"

// Checkpoint is a group's progress in one partition, as Kafka stores it. See broker.Marks for the two offsets.
type Checkpoint struct {
	// Resume is negative if the group has stored no offset.
	Resume int64
	// Committed is 0 if another program stored the offset.
	Committed int64
}

// Commits encodes checkpoints, which are keyed by partition, as offsets with metadata.
func Commits(checkpoints map[int]Checkpoint) []kafkago.OffsetCommit {
	var commits []kafkago.OffsetCommit
	for id, at := range checkpoints {
		commits = append(commits, kafkago.OffsetCommit{Partition: id, Offset: at.Resume, Metadata: fmt.Sprintf(checkpointFormat, at.Resume, at.Committed)})
	}
	return commits
}

// LoadCheckpoints asks a group's coordinator for the checkpoints of the given partitions.
func LoadCheckpoints(ctx context.Context, client *kafkago.Client, groupID, topic string, partitions []int) (map[int]Checkpoint, error) {
	reply, err := client.OffsetFetch(ctx, &kafkago.OffsetFetchRequest{GroupID: groupID, Topics: map[string][]int{topic: partitions}})
	if err != nil {
		return nil, err
	}
	if reply.Error != nil {
		return nil, reply.Error
	}
	checkpoints := map[int]Checkpoint{}
	for _, stored := range reply.Topics[topic] {
		if stored.Error != nil {
			return nil, stored.Error
		}
		checkpoints[stored.Partition] = decodeCheckpoint(stored)
	}
	return checkpoints, nil
}

func decodeCheckpoint(stored kafkago.OffsetFetchPartition) Checkpoint {
	var at Checkpoint
	if _, err := fmt.Sscanf(stored.Metadata, checkpointFormat, &at.Resume, &at.Committed); err != nil || at.Resume != stored.CommittedOffset {
		return Checkpoint{Resume: stored.CommittedOffset}
	}
	return at
}
