package consumer

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/broker"
)

const (
	// A key floods a partition if it has this many records in a batch, and four in five of the partition's.
	floodRecords = 400
	// floodBacklog is the backlog below which waiting costs less than looking ahead.
	floodBacklog = 10_000
	// floodLasts is how long a flood counts after its latest batch.
	floodLasts   = 2 * time.Second
	overtakePoll = 100 * time.Millisecond
	// One request may overtake for every overtakeShare that are decided in their turn. At most mostCredit are saved up.
	overtakeShare = 10
	mostCredit    = 2000
)

// overtaker keeps one activity's flood from holding up the others on its partition. It reads ahead of the lane, and decides
// their requests early. It stores no position, so the lane comes to them again in its turn, and finds that they are repeats.
type overtaker struct {
	*Consumer
	log broker.Scanner

	mu sync.Mutex
	// decided is how far the lane has come in the partitions that this consumer reads.
	decided broker.Offsets
	floods  map[int]flood
	credit  int
}

type flood struct {
	key    string
	seenAt time.Time
}

// lookAhead is how far a partition has been read ahead.
type lookAhead struct {
	next int64
	// left has the offset of each key's latest record that was left to the lane. Until the lane has passed it, no later one may overtake.
	left map[string]*int64
}

// newOvertaker returns nil if requests are held back on purpose, or the log cannot be read ahead.
func (c *Consumer) newOvertaker(lane broker.Lane) *overtaker {
	log, is := c.config.Log.(broker.Scanner)
	if !is || lane != broker.OrderLane || c.config.IntakeDelay > 0 || c.config.MaxRate > 0 {
		return nil
	}
	return &overtaker{Consumer: c, log: log, decided: broker.Offsets{}, floods: map[int]flood{}, credit: mostCredit}
}

// note takes each batch that the lane has finished.
func (o *overtaker) note(records []broker.Record) {
	if o == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.decided.Raise(broker.OffsetsAfter(records))
	o.credit = min(o.credit+len(records)/overtakeShare, mostCredit)
	if len(records) < floodRecords {
		return
	}
	byPartition := map[int][]*broker.Record{}
	for i := range records {
		byPartition[records[i].Position.Partition] = append(byPartition[records[i].Position.Partition], &records[i])
	}
	for partition, own := range byPartition {
		// A key with four in five of the records is nearly always that of the middle one.
		key, count := string(own[len(own)/2].Key), 0
		for _, record := range own {
			if string(record.Key) == key {
				count++
			}
		}
		if count >= floodRecords && 5*count >= 4*len(own) {
			o.floods[partition] = flood{key, time.Now()}
		}
	}
}

// run never fails, since the lane decides whatever this does not.
func (o *overtaker) run(ctx context.Context) error {
	ahead := map[int]*lookAhead{}
	return every(ctx, overtakePoll, func(ctx context.Context) error {
		o.mu.Lock()
		maps.DeleteFunc(o.floods, func(_ int, f flood) bool { return time.Since(f.seenAt) > floodLasts })
		floods, decided := maps.Clone(o.floods), maps.Clone(o.decided)
		o.mu.Unlock()
		if maps.DeleteFunc(ahead, func(partition int, a *lookAhead) bool { return a.next <= decided[partition] }); len(floods) == 0 {
			return nil
		}
		if !o.isWorthLooking(ctx) {
			return nil
		}
		ends, err := o.log.Ends(ctx, broker.OrderLane)
		for partition, f := range floods {
			if err != nil {
				break
			}
			if ahead[partition] == nil {
				ahead[partition] = &lookAhead{next: decided[partition], left: map[string]*int64{}}
			}
			err = o.overtake(ctx, ahead[partition], partition, f.key, decided[partition], ends[partition])
		}
		if err != nil {
			// What was read and not decided must be read again.
			clear(ahead)
			o.config.Logger.DebugContext(ctx, "cannot look past a flood", "error", err)
		}
		return nil
	})
}

// isWorthLooking is false while the backlog is short, or an activity waits for a lock.
func (o *overtaker) isWorthLooking(ctx context.Context) bool {
	backlog, err := o.config.Log.Backlog(ctx, broker.OrderLane, o.config.Group)
	return err == nil && backlog.Records >= floodBacklog && o.noneBlocked(ctx)
}

func (o *overtaker) noneBlocked(ctx context.Context) (none bool) {
	_ = o.blockades[broker.OrderLane].inTurn(ctx, func(blocked blockages) error { // a failure leaves none false
		none = len(blocked) == 0
		return nil
	})
	return none
}

// overtake stops where its credit runs out, and goes on from there the next time.
func (o *overtaker) overtake(ctx context.Context, a *lookAhead, partition int, flooding string, decided, end int64) error {
	o.mu.Lock()
	credit := o.credit
	o.mu.Unlock()
	var early []entry
scanning:
	for records, err := range o.log.Scan(ctx, broker.OrderLane, partition, a.next, end) {
		if err != nil {
			return err
		}
		for _, record := range records {
			if len(early) >= credit {
				end = record.Position.Offset
				break scanning
			}
			if last := a.left[string(record.Key)]; string(record.Key) == flooding || last != nil && *last >= decided {
				a.leave(record)
			} else if command, err := broker.DecodeCommand(broker.OrderLane, record.Value); err == nil {
				// The lane parks a record that is not valid, and that holds up no other.
				early = append(early, entry{record: record, command: command})
			}
		}
	}
	a.next = end
	o.mu.Lock()
	o.credit -= len(early)
	o.mu.Unlock()
	o.decideEarly(ctx, a, early)
	return nil
}

func (a *lookAhead) leave(record broker.Record) {
	if last := a.left[string(record.Key)]; last != nil {
		*last = max(*last, record.Position.Offset)
	} else {
		a.left[string(record.Key)] = new(record.Position.Offset)
	}
}

// decideEarly leaves to the lane all that fails or waits for a lock, since only that knows how to park it in order.
func (o *overtaker) decideEarly(ctx context.Context, a *lookAhead, early []entry) {
	for goOn := o.noneBlocked(ctx); goOn && len(early) > 0; {
		finished, _ := o.apply(ctx, work{lane: broker.OrderLane, entries: early})
		goOn, early = finished > 0, early[finished:]
	}
	for _, next := range early {
		a.leave(next.record)
	}
}
