package broker

import "context"

// Offsets maps each partition of a lane to the offset of its next record. A missing partition is at 0.
type Offsets map[int]int64

// OffsetsAfter returns the offsets just past records, which must be in order within each partition.
func OffsetsAfter(records []Record) Offsets {
	offsets := Offsets{}
	for i, record := range records {
		if at := record.Position; i+1 == len(records) || records[i+1].Position.Partition != at.Partition {
			offsets[at.Partition] = at.Offset + 1
		}
	}
	return offsets
}

// Reaches reports whether o is at or past other in every partition.
func (o Offsets) Reaches(other Offsets) bool {
	for partition, offset := range other {
		if o[partition] < offset {
			return false
		}
	}
	return true
}

// Raise sets each partition of o to the greater of its offsets in o and in other.
func (o Offsets) Raise(other Offsets) {
	for partition, offset := range other {
		o[partition] = max(o[partition], offset)
	}
}

// Marks is a group's progress in a lane, as the log has stored it.
type Marks struct {
	// Resume is where the group would continue reading. It can be past Committed if the
	// offsets between them hold no record, or if an operator or an older release set it.
	Resume Offsets
	// Committed is just past the last record that a member passed to Reader.Commit. A database that is
	// behind it has lost commits. A partition is left out if the log does not know this for certain.
	Committed Offsets
}

// Tracker is a Log that can report its offsets. Every back end implements it.
//
// With a Tracker, a timeout waits for the payments in every partition, and a database that has lost
// commits is noticed. With any other Log, a payment must have its activity's id as its key.
type Tracker interface {
	// Ends returns the end of every partition that the lane has now. Each is past every record whose Append
	// has returned nil. A group that has read the whole lane reaches these offsets, at least in
	// Marks.Resume. Ends is called before each timeout is applied, so it should take about one round trip.
	Ends(ctx context.Context, lane Lane) (Offsets, error)

	// Marks returns a group's progress. The caller need not be a member of the group. A commit may take a moment to show.
	Marks(ctx context.Context, lane Lane, group string) (Marks, error)
}

// AtStart reports whether no partition is past offset 0.
func (o Offsets) AtStart() bool { return Offsets{}.Reaches(o) }
