package kafka

import (
	"errors"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
)

func TestURLsAreReadAsPeopleTypeThem(t *testing.T) {
	got, err := parseCluster(" KAFKA://a:1, b ,[::1]:2/\n", nil)
	if want := []string{"a:1", "b:9092", "[::1]:2"}; err != nil || !slices.Equal(got.brokers, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestBadURLGivesOneLineWithNoPassword(t *testing.T) {
	for _, url := range []string{
		"", "a:9092", "http://a", "kafka://", "kafka://a:x", "kafka://a:70000", "kafka://a:1,", "kafka://a/topic",
		"kafka://u:secret", "kafka://u:secret/x@a:1", "kafka://u:1?secret@a:1", "kafka://u:secret%zz@a", "kafka://secret@a",
		"kafka://a:1?password=secret", "mysql://u:secret@a/db",
	} {
		_, err := parseCluster(url, nil)
		if err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), urlForm) {
			t.Errorf("%q: got %v", url, err)
		}
	}
}

func TestUnreachableBrokerIsNamed(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	_, err = Open(t.Context(), Config{URL: "kafka://" + address})
	if err == nil || !strings.Contains(err.Error(), "cannot reach Kafka at "+address) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
}

func TestKeysGoWhereJavaPutsThem(t *testing.T) {
	// Results of org.apache.kafka.common.utils.Utils.murmur2.
	hashes := map[string]uint32{"kafka": 0xd067cf64, "1234": 0x9fc97b14, "234": 0xe7c009ca, "34": 0x873930da, "4": 0x5a4b5ca1, "": 0x106e08d9}
	var writer laneWriter
	for id := range 1000 {
		writer.ids = append(writer.ids, id)
	}
	for key, hash := range hashes {
		if got, want := writer.partitionOf([]byte(key)), int(hash&0x7fffffff)%1000; got != want {
			t.Errorf("%q goes to %d, want %d", key, got, want)
		}
	}
}

func TestAppendIsNotQueuedOnlyIfNoPartWas(t *testing.T) {
	refused, unknown := broker.NotQueued(errors.New("refused")), errors.New("timed out")
	if err := combineResults([]error{refused, refused}); !errors.Is(err, broker.ErrNotQueued) {
		t.Errorf("all refused: got %v", err)
	}
	for _, results := range [][]error{{refused, nil}, {nil, refused}, {refused, unknown}} {
		if err := combineResults(results); err == nil || errors.Is(err, broker.ErrNotQueued) {
			t.Errorf("%v: got %v", results, err)
		}
	}
}

func TestThreeBrokersGiveThreeReplicasAndTwoInSync(t *testing.T) {
	for brokers, want := range map[int]struct {
		replicas int
		inSync   string
	}{1: {1, "1"}, 2: {2, "1"}, 3: {3, "2"}, 5: {3, "2"}} {
		got := new(Log).topicConfig("t", brokers)
		if got.ReplicationFactor != want.replicas || got.ConfigEntries[0].ConfigValue != want.inSync {
			t.Errorf("%d brokers: got %+v", brokers, got)
		}
	}
}
