//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/segmentio/kafka-go"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/e2e/chaos/books"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/stacktest"
	"github.com/pintuan-go/pintuan/internal/tablelog"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

// readEvents reads from the first event to what is now the last.
func (d *Deployment) readEvents(ctx context.Context) (*books.Events, error) {
	events := new(books.Events)
	if d.Stack == nil {
		return events, d.readEmbeddedEvents(ctx, events)
	}
	brokers := strings.Split(strings.TrimPrefix(d.URLs[Kafka], "kafka://"), ",")
	partitions, err := kafka.LookupPartitions(ctx, "tcp", brokers[0], d.Topic("event"))
	for _, partition := range partitions {
		// A short wait, since closing the reader sits out its last fetch.
		reader := kafka.NewReader(kafka.ReaderConfig{Brokers: brokers, Topic: partition.Topic, Partition: partition.ID, MaxWait: 4 * tick, ReadLagInterval: -1})
		err = errors.Join(err, readPartition(ctx, reader, events), reader.Close())
	}
	return events, err
}

func readPartition(ctx context.Context, reader *kafka.Reader, events *books.Events) error {
	left, err := reader.ReadLag(ctx)
	for ; left > 0 && err == nil; left-- {
		var message kafka.Message
		if message, err = reader.ReadMessage(ctx); err == nil {
			err = events.Add(message.Value)
		}
	}
	return err
}

func (d *Deployment) readEmbeddedEvents(ctx context.Context, events *books.Events) error {
	var left int
	if err := d.DB.QueryRowContext(ctx, "SELECT next_offset FROM log_heads WHERE CAST(lane AS CHAR) = 'event'").Scan(&left); err != nil {
		return err
	}
	data, err := store.Open(ctx, store.Config{File: sqlite.File(filepath.Join(d.Config.EmbeddedDir, "pintuan.db"))})
	if err != nil {
		return err
	}
	defer data.Close()
	log := tablelog.New(ledger.Of(data))
	defer log.Close()
	return errors.Join(log.Consume(ctx, broker.EventLane, stacktest.UniqueName(), func(ctx context.Context, reader broker.Reader) error {
		for left > 0 {
			records, err := reader.Fetch(ctx, 5000)
			for _, record := range records {
				err = errors.Join(err, events.Add(record.Value))
			}
			if left -= len(records); err != nil {
				return err
			}
		}
		return nil
	}), ctx.Err())
}

// AwaitSharing waits until exactly count consumers share each command lane.
func (d *Deployment) AwaitSharing(ctx context.Context, count int) error {
	return Await(ctx, patience, func() error {
		client, closeClient := stacktest.KafkaClient(d.URLs[Kafka])
		defer closeClient()
		for _, lane := range []string{"order", "control"} {
			id := d.Namespace + "-" + lane + "-" + broker.ConsumerGroup
			reply, err := client.DescribeGroups(ctx, &kafka.DescribeGroupsRequest{GroupIDs: []string{id}})
			if err != nil {
				return err
			}
			if len(reply.Groups) != 1 || reply.Groups[0].GroupState != "Stable" || len(reply.Groups[0].Members) != count {
				return fmt.Errorf("%d consumers do not share the %s lane", count, lane)
			}
		}
		return nil
	})
}
