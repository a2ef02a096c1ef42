package kafka

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"github.com/pintuan-go/pintuan/broker"
)

// Examine implements broker.Examiner, for topics that exist: see Check. Each check is named after its topic.
func (l *Log) Examine(ctx context.Context) (findings []broker.Finding) {
	topics, err := l.existing(ctx, l.topics()...)
	if err != nil {
		return nil
	}
	for _, topic := range topics {
		for _, finding := range append(l.examineSettings(ctx, topic), l.examineRights(ctx, topic.Name)) {
			finding.Check = topic.Name + " " + finding.Check
			findings = append(findings, finding)
		}
	}
	return findings
}

// Examine implements broker.Examiner.
func (d *Delayed) Examine(ctx context.Context) []broker.Finding { return d.log.Examine(ctx) }

func (l *Log) examineSettings(ctx context.Context, topic metadata.ResponseTopic) []broker.Finding {
	reply, err := l.client.DescribeConfigs(ctx, &kafkago.DescribeConfigsRequest{Resources: []kafkago.DescribeConfigRequestResource{{
		ResourceType: kafkago.ResourceTypeTopic, ResourceName: topic.Name,
	}}})
	settings := broker.Settings{}
	for i := 0; err == nil && i < len(reply.Resources); i++ {
		err = reply.Resources[i].Error
		for _, entry := range reply.Resources[i].ConfigEntries {
			settings[entry.ConfigName] = entry.ConfigValue
		}
	}
	if err != nil {
		return []broker.Finding{{Grade: broker.Warned, Check: "settings", Found: "not checked: " + err.Error(), Mend: "Give this user DescribeConfigs on the topic."}}
	}
	replicas, inSync := math.MaxInt, math.MaxInt
	for _, partition := range topic.Partitions {
		replicas, inSync = min(replicas, len(partition.ReplicaNodes)), min(inSync, len(partition.IsrNodes))
	}
	return append(checkTopicSettings(topic.Name, settings, replicas, inSync), checkRecordLimit(settings))
}

// checkRecordLimit checks max.message.bytes. A low limit is only a warning, because batches shrink to fit.
func checkRecordLimit(settings broker.Settings) broker.Finding {
	const name = "max.message.bytes"
	limit, _ := strconv.Atoi(settings[name])
	return broker.Finding{
		Grade: broker.Warned, Check: name, Found: settings[name],
		Mend: "The event of a very large group may not fit: raise it to Kafka's default of 1048588.",
	}.Unless(limit > broker.MaxRecordBytes)
}

// checkTopicSettings compares a topic's settings with those that topicConfig gives a
// new topic. replicas and inSync are the lowest counts among its partitions.
func checkTopicSettings(topic string, settings broker.Settings, replicas, inSync int) []broker.Finding {
	alter := func(assignment string) string {
		return "Run kafka-configs.sh --bootstrap-server ... --alter --topic " + topic + " --add-config " + assignment
	}
	needed, _ := strconv.Atoi(settings["min.insync.replicas"])
	keptMs, _ := strconv.ParseInt(settings["retention.ms"], 10, 64)
	durability := broker.Finding{
		Grade: broker.Failed, Check: "durability", Mend: alter("flush.messages=1"),
		Found: fmt.Sprintf("replicas=%d, min.insync.replicas=%d, flush.messages=%s", replicas, needed, settings["flush.messages"]),
	}
	if replicas >= safeReplicas {
		durability.Mend = alter("min.insync.replicas=2")
	}
	return []broker.Finding{
		durability.Unless(replicas >= safeReplicas && needed >= 2 || settings["flush.messages"] == "1"),
		checkReplicas(replicas, inSync, needed),
		settings.Expect(broker.Failed, "unclean.leader.election.enable", "false", alter),
		settings.Expect(broker.Failed, "cleanup.policy", "delete", alter),
		settings.Expect(broker.Failed, "message.timestamp.type", "LogAppendTime", alter),
		settings.Expect(broker.Warned, "retention.ms", strconv.FormatInt(retention.Milliseconds(), 10), alter).Unless(keptMs == -1 || keptMs >= retention.Milliseconds()),
		settings.Expect(broker.Warned, "retention.bytes", "-1", alter),
	}
}

func checkReplicas(replicas, inSync, needed int) broker.Finding {
	finding := broker.Finding{Grade: broker.Warned, Check: "replicas", Found: fmt.Sprintf("%d of %d in sync", inSync, replicas), Mend: "Bring back the brokers that are down or behind."}
	switch {
	case inSync < min(needed, replicas):
		finding.Grade = broker.Failed
	case replicas < safeReplicas:
		finding.Mend = "Fewer than 3 replicas cannot both lose a broker and go on safely: add brokers, and reassign the partitions."
	case inSync == replicas:
		return finding.Unless(true)
	}
	return finding
}

func (l *Log) examineRights(ctx context.Context, topic string) broker.Finding {
	// The bits are Kafka's codes of ACL operations.
	const read, write = 1 << 3, 1 << 4
	call := &rightsCall{metadataCall{topics: []string{topic}}}
	if _, err := l.transport.RoundTrip(ctx, l.client.Addr, call); err != nil || len(call.reply.Topics) == 0 {
		return broker.Finding{Grade: broker.Warned, Check: "rights", Found: "not checked: the broker did not tell", Mend: "Before Kafka 2.3, see kafka-acls.sh --list."}
	}
	rights := call.reply.Topics[0].TopicAuthorizedOperations
	return broker.Finding{
		Grade: broker.Failed, Check: "rights", Found: fmt.Sprintf("Read %t, Write %t", rights&read != 0, rights&write != 0),
		Mend: "Give this user Read and Write on the topic, with kafka-acls.sh --add.",
	}.Unless(rights&(read|write) == read|write)
}

// rightsCall is a metadataCall in version 8, the first that lists the operations that the user may perform.
type rightsCall struct{ metadataCall }

func (c *rightsCall) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	const version = 8
	reply, err := protocol.RoundTrip(conn, version, 0, clientID, &metadata.Request{TopicNames: c.topics, IncludeTopicAuthorizedOperations: true})
	c.reply, _ = reply.(*metadata.Response)
	return c, err
}
