package sqldb

import (
	"maps"
	"testing"

	"github.com/pintuan-go/pintuan/broker"
)

func TestEachUnsafeMySQLSettingIsFound(t *testing.T) {
	safe := broker.Settings{"read_only": "OFF", "innodb_flush_log_at_trx_commit": "1", "log_bin": "ON", "sync_binlog": "1", "binlog_format": "MIXED"}
	for name, value := range map[string]string{"read_only": "ON", "innodb_flush_log_at_trx_commit": "2", "log_bin": "OFF", "sync_binlog": "100", "binlog_format": "STATEMENT"} {
		settings, found := maps.Clone(safe), []string{}
		settings[name] = value
		for _, finding := range judgeMySQL(settings) {
			if finding.Grade != broker.Passed && finding.Mend != "" {
				found = append(found, finding.Check)
			}
		}
		if len(found) != 1 || found[0] != name {
			t.Errorf("with %s=%s the findings are about %v", name, value, found)
		}
	}
}
