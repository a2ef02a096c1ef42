//go:build e2e

package redisstream

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/brokertest"
	"github.com/pintuan-go/pintuan/broker/redisconn"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

var _ consumer.ForgetfulLog = (*Log)(nil)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, config Config) *Log {
	log, err := Open(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { _ = log.Close() })
	check(t, log.Migrate(t.Context()))
	return log
}

// send appends a record for each letter.
func send(t *testing.T, log *Log, lane broker.Lane, letters string) {
	var records []broker.Record
	for _, letter := range []byte(letters) {
		records = append(records, broker.Record{Value: []byte{letter}})
	}
	check(t, log.Append(t.Context(), lane, records))
}

// expect fetches the letters, two at a time, and commits that many of them.
func expect(t *testing.T, log *Log, lane broker.Lane, group, letters string, commit int) {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), 20*time.Second)
	defer stop()
	var got []byte
	check(t, log.Consume(ctx, lane, group, func(ctx context.Context, reader broker.Reader) error {
		var all []broker.Record
		for len(all) < len(letters) {
			records, err := reader.Fetch(ctx, min(2, len(letters)-len(all)))
			if err != nil {
				return err
			}
			all = append(all, records...)
		}
		for _, record := range all {
			got = append(got, record.Value...)
		}
		defer stop()
		return reader.Commit(ctx, all[:commit])
	}))
	if string(got) != letters {
		t.Fatalf("%s read %q, want %q", group, got, letters)
	}
}

func expectLeft(t *testing.T, log *Log, lane broker.Lane, want int64) {
	t.Helper()
	if left := log.conn.XLen(t.Context(), log.Topic(lane)+":0").Val(); left != want {
		t.Fatalf("%d entries are left, want %d", left, want)
	}
}

func openParallel(t *testing.T) broker.Log {
	t.Parallel()
	return open(t, Config{Config: stacktest.RedisNamespace(t)})
}

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.TestLog(t, openParallel)
}

func TestTrackerConformance(t *testing.T) {
	t.Parallel()
	brokertest.TestTracker(t, openParallel)
}

func TestArchiveConformance(t *testing.T) {
	t.Parallel()
	brokertest.TestArchive(t, openParallel)
}

func TestFrozenOwnersEntriesComeFirstAndItCanReadNoMore(t *testing.T) {
	t.Parallel()
	const lane = broker.ControlLane
	log := open(t, Config{Config: stacktest.RedisNamespace(t), Shards: 1, Lease: time.Second})
	send(t, log, lane, "abcde")
	frozen := &member{log, lane, "g", "frozen", []string{log.Topic(lane) + ":0"}, log.Topic(lane) + ":members:g", log.Topic(lane) + ":owners:g"}
	shards, err := frozen.share(t.Context(), true)
	check(t, err)
	reader := newReader(frozen, shards, func(error) {})
	_, err = reader.Fetch(t.Context(), 3)
	check(t, err)
	expect(t, log, lane, "g", "abcd", 4)
	if records, err := reader.Fetch(t.Context(), 3); !errors.Is(err, errShareChanged) {
		t.Fatalf("the old owner fetched %d records: %v", len(records), err)
	}
	expect(t, log, lane, "g", "e", 1)
}

func TestCommandGoesOnlyOnceEveryGroupHasCommittedIt(t *testing.T) {
	t.Parallel()
	const lane = broker.OrderLane
	log := open(t, Config{Config: stacktest.RedisNamespace(t), Shards: 1})
	send(t, log, lane, "abcde")
	expect(t, log, lane, "other", "abc", 2)
	expectLeft(t, log, lane, 5)
	expect(t, log, lane, broker.ConsumerGroup, "abcde", 5)
	expectLeft(t, log, lane, 3)
	expect(t, log, lane, "other", "cde", 3)
	expectLeft(t, log, lane, 0)
	if since, err := log.CommandsKeptSince(t.Context(), 1000); err != nil || since != 1000 {
		t.Errorf("an empty log reaches back to %d: %v", since, err)
	}
}

func TestEventPastItsRetentionStillWaitsForEveryGroup(t *testing.T) {
	t.Parallel()
	const lane = broker.EventLane
	log := open(t, Config{Config: stacktest.RedisNamespace(t), Shards: 1})
	for _, id := range []string{"1-1", "1-2", "1-10"} {
		check(t, log.conn.Do(t.Context(), "XADD", log.Topic(lane)+":0", id, valueField, "o").Err())
	}
	expect(t, log, lane, "slow", "oo", 1)
	send(t, log, lane, "n")
	expect(t, log, lane, "quick", "oon", 3)
	expectLeft(t, log, lane, 3)
	expect(t, log, lane, "slow", "oon", 3)
	expectLeft(t, log, lane, 1)
}

func TestPendingEntryThatWasDeletedNeedsAnOperator(t *testing.T) {
	t.Parallel()
	const lane = broker.ControlLane
	log := open(t, Config{Config: stacktest.RedisNamespace(t), Shards: 1})
	send(t, log, lane, "a")
	expect(t, log, lane, "g", "a", 0)
	check(t, log.conn.XTrimMaxLen(t.Context(), log.Topic(lane)+":0", 0).Err())
	err := log.Consume(t.Context(), lane, "g", func(ctx context.Context, reader broker.Reader) error {
		_, err := reader.Fetch(ctx, 1)
		return errors.Join(err, errors.New("fetched"))
	})
	if !errors.Is(err, broker.ErrFatal) || !strings.Contains(err.Error(), "recover --skip-lost") {
		t.Fatalf("Consume returned %v", err)
	}
	send(t, log, lane, "b")
	if moved, err := log.SkipLost(t.Context(), lane, "g"); len(moved) != 1 || err != nil {
		t.Fatalf("SkipLost moved %v: %v", moved, err)
	}
	expect(t, log, lane, "g", "b", 1)
}

func TestShardCountIsThatOfTheFirstMigration(t *testing.T) {
	t.Parallel()
	server := stacktest.RedisNamespace(t)
	open(t, Config{Config: server, Shards: 3})
	if count, err := open(t, Config{Config: server, Shards: 5}).Partitions(t.Context(), broker.ControlLane); count != 3 {
		t.Fatalf("there are %d shards: %v", count, err)
	}
}

func TestServerThatWouldLoseEntriesIsRefusedWithoutConfig(t *testing.T) {
	t.Parallel()
	for setting, value := range map[string]string{"appendonly": "no", "maxmemory-policy": "allkeys-lru", "appendfsync": "no"} {
		server := stacktest.StartRedis(t, "--rename-command", "CONFIG", "", "--appendonly", "yes", "--"+setting, value)
		if _, err := Open(t.Context(), Config{Config: redisconn.Config{URL: server.URL}}); err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("with %s %s, Open returned %v", setting, value, err)
		}
	}
}

func TestEntriesSurviveAKillAndAFullServerIsDrained(t *testing.T) {
	t.Parallel()
	const lane = broker.OrderLane
	server := stacktest.StartRedis(t, "--appendonly", "yes", "--appendfsync", "everysec")
	log := open(t, Config{Config: redisconn.Config{URL: server.URL}, Shards: 1})
	send(t, log, lane, "abc")
	server.Kill()
	if err := log.Append(t.Context(), lane, []broker.Record{{}}); !errors.Is(err, broker.ErrNotQueued) {
		t.Errorf("with the server down, Append returned %v", err)
	}
	server.Start()
	check(t, server.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	if log.Append(t.Context(), lane, []broker.Record{{}}) == nil {
		t.Error("a full server took a record")
	}
	expect(t, log, lane, broker.ConsumerGroup, "abc", 3)
	expectLeft(t, log, lane, 0)
}
