package kafka

import (
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
)

func TestATopicIsJudgedByWhatItCanLose(t *testing.T) {
	for _, c := range []struct {
		replicas, inSync int
		setting, want    string
	}{
		{3, 3, "retention.ms=-1", ""},
		{3, 2, "flush.messages=1", "warning replicas"},
		{3, 1, "flush.messages=1", "failure replicas"},
		{3, 3, "min.insync.replicas=1", "failure durability"},
		{1, 1, "flush.messages=1", "warning replicas"},
		{1, 1, "flush.messages=1000", "failure durability,warning replicas"},
		{3, 3, "cleanup.policy=compact,delete", "failure cleanup.policy"},
		{3, 3, "message.timestamp.type=CreateTime", "failure message.timestamp.type"},
		{3, 3, "unclean.leader.election.enable=true", "failure unclean.leader.election.enable"},
		{3, 3, "retention.ms=3600000", "warning retention.ms"},
		{3, 3, "retention.bytes=1000", "warning retention.bytes"},
	} {
		settings, got := broker.Settings{}, []string{}
		for _, entry := range new(Log).topicConfig("t", safeReplicas).ConfigEntries {
			settings[entry.ConfigName] = entry.ConfigValue
		}
		name, value, _ := strings.Cut(c.setting, "=")
		settings[name] = value
		for _, finding := range checkTopicSettings("t", settings, c.replicas, c.inSync) {
			if finding.Grade != broker.Passed {
				got = append(got, string(finding.Grade)+" "+finding.Check)
			}
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
