package broker

import (
	"context"
	"iter"

	"github.com/pintuan-go/pintuan/domain"
)

// Scanner is a Log that can be read at any place. A consumer then looks past one activity's flood for the requests of others.
type Scanner interface {
	Tracker

	// Scan yields, in chunks, a partition's records with offsets in [from, to). It joins
	// no group. The log must still hold the whole range. The caller owns the records.
	Scan(ctx context.Context, lane Lane, partition int, from, to int64) iter.Seq2[[]Record, error]
}

// Archive is a Log whose records survive a restore of the database, so that `pintuan recover` can read them again.
type Archive interface {
	Scanner

	// Starts returns the offsets below which records may have been deleted.
	Starts(ctx context.Context, lane Lane) (Offsets, error)

	// Seek returns offsets that separate the records appended before since from the later ones.
	Seek(ctx context.Context, lane Lane, since domain.Time) (Offsets, error)

	// Members counts a group's members. A member that has died is counted for some seconds more.
	Members(ctx context.Context, lane Lane, group string) (int, error)

	// SkipLost repairs a group whose Consume fails with ErrFatal because records are missing. The group then resumes at
	// the oldest remaining record. It must have no members. SkipLost returns the partitions whose offsets it moved.
	SkipLost(ctx context.Context, lane Lane, group string) ([]int, error)
}
