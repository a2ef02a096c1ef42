package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka/internal/wire"
	"github.com/pintuan-go/pintuan/domain"
)

// Backlog implements broker.Gauge. Transaction markers count in
// Appended, and also in Records until a member has read past them.
func (l *Log) Backlog(ctx context.Context, lane broker.Lane, group string) (backlog broker.Backlog, err error) {
	// A new topic's leaders and a new cluster's coordinator return errors for a moment.
	retryCtx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	err = l.retry(retryCtx, "measure the backlog", func() error {
		backlog, err = l.backlog(ctx, lane, group)
		return err
	})
	return backlog, err
}

func (l *Log) backlog(ctx context.Context, lane broker.Lane, group string) (broker.Backlog, error) {
	checkpoints, err := l.checkpoints(ctx, lane, group)
	if err != nil {
		return broker.Backlog{}, fmt.Errorf("read the offsets of group %s: %w", l.GroupID(lane, group), err)
	}
	parts := make([]broker.Backlog, len(checkpoints))
	var asking errgroup.Group
	asking.SetLimit(8)
	for i, id := range slices.Collect(maps.Keys(checkpoints)) {
		asking.Go(func() (err error) {
			parts[i], err = l.partition(lane, id).backlog(ctx, checkpoints[id].Resume)
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return broker.Backlog{}, fmt.Errorf("measure %s: %w", l.Topic(lane), err)
	}
	var whole broker.Backlog
	for _, part := range parts {
		whole.Records, whole.Age = whole.Records+part.Records, max(whole.Age, part.Age)
		whole.Appended += part.Appended
	}
	return whole, nil
}

func (p partition) backlog(ctx context.Context, next int64) (broker.Backlog, error) {
	bounds, err := wire.Bounds(ctx, p.log.client, p.Partition)
	if err != nil {
		return broker.Backlog{}, err
	}
	if next = max(next, bounds.FirstOffset); next >= bounds.LastOffset {
		return broker.Backlog{Appended: bounds.LastOffset}, nil
	}
	oldest, found, err := p.log.groups.BatchTime(ctx, p.Partition, next)
	if err != nil {
		return broker.Backlog{}, err
	}
	backlog := broker.Backlog{Records: bounds.LastOffset - next, Appended: bounds.LastOffset}
	if found {
		backlog.Age = max(0, domain.Duration(time.Now().UnixMilli()+p.log.skew.Load()-int64(oldest)))
	}
	return backlog, nil
}
