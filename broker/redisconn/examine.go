package redisconn

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/pintuan-go/pintuan/broker"
)

// Examine checks that the server accepts writes, and that it keeps its keys through a
// restart and when it is out of memory. A setting that could lose keys gets the grade loss.
func (c *Conn) Examine(ctx context.Context, loss broker.Grade) []broker.Finding {
	info, err := c.InfoMap(ctx, "persistence", "memory", "replication").Result()
	if err != nil {
		return []broker.Finding{{Grade: loss, Check: "settings", Found: err.Error(), Mend: "Let this user run INFO."}}
	}
	set := func(assignment string) string {
		return "Put `" + strings.Replace(assignment, "=", " ", 1) + "` in the server's configuration."
	}
	settings := broker.Settings{
		"role":                  info["Replication"]["role"],
		"appendonly":            map[string]string{"0": "no", "1": "yes"}[info["Persistence"]["aof_enabled"]],
		"aof_last_write_status": info["Persistence"]["aof_last_write_status"],
		"maxmemory-policy":      info["Memory"]["maxmemory_policy"],
	}
	// Hosted servers disable CONFIG.
	syncing, err := c.ConfigGet(ctx, "appendfsync").Result()
	if settings["appendfsync"] = syncing["appendfsync"]; err != nil {
		settings["appendfsync"] = "not checked: " + err.Error()
	}
	return []broker.Finding{
		settings.Expect(broker.Failed, "role", "master", func(string) string { return "Point the URL at the primary, not at a replica." }),
		settings.Expect(loss, "appendonly", "yes", set),
		settings.Expect(broker.Failed, "aof_last_write_status", "ok", func(string) string { return "Free the server's disk, and see its log." }),
		settings.Expect(loss, "maxmemory-policy", "noeviction", set),
		settings.Expect(broker.Warned, "appendfsync", "always", set),
		checkMemory(info["Memory"]),
	}
}

// checkMemory checks whether the server is out of memory, by the same calculation that the server uses to refuse a write.
func checkMemory(memory map[string]string) broker.Finding {
	bytes := func(name string) int64 {
		count, _ := strconv.ParseInt(memory[name], 10, 64) // a figure that a hosted server hides counts as none
		return count
	}
	used, limit := bytes("used_memory")-bytes("mem_not_counted_for_evict"), bytes("maxmemory")
	return broker.Finding{
		Grade: broker.Failed, Check: "memory", Found: fmt.Sprintf("%d bytes used, maxmemory %d", used, limit),
		Mend: "The server is full, and refuses writes: raise maxmemory.",
	}.Unless(limit == 0 || used <= limit || memory["maxmemory_policy"] != "noeviction")
}

// refusedScript returns the commands in ARGV that this user may not run. It runs none of them.
const refusedScript = `#!lua flags=no-writes
local refused = {}
for _, command in ipairs(ARGV) do
  local words = {}
  for word in string.gmatch(command, '%S+') do words[#words + 1] = word == 'key' and KEYS[1] or word end
  if not redis.acl_check_cmd(unpack(words)) then refused[#refused + 1] = words[1] end
end
return refused`

// ExamineRights checks that this user may run scripts and the given commands. Write each
// command with sample arguments. The word "key" is replaced by a key in the namespace.
func (c *Conn) ExamineRights(ctx context.Context, commands ...string) broker.Finding {
	refused, err := c.Eval(ctx, refusedScript, []string{c.Key("probe")}, append(commands, "EVALSHA sha 0", "TIME")).StringSlice()
	if err == nil && len(refused) > 0 {
		err = fmt.Errorf("this user may not run %s", strings.Join(refused, ", "))
	}
	return broker.Finding{
		Grade: broker.Failed, Check: "rights", Found: "every command that is needed",
		Mend: "With ACL SETUSER, give this user those commands and the keys ~" + c.Key("*") + ".",
	}.UnlessNil(err)
}
