package backend

import (
	"errors"
	"strings"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka"
	"github.com/pintuan-go/pintuan/broker/rabbitmq"
	"github.com/pintuan-go/pintuan/broker/redisconn"
	"github.com/pintuan-go/pintuan/broker/rocketmq"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Down names the part, "database", "queue" or "timer", if an error of Open, Migrate or Check says that its server is down.
// It is false where waiting cannot help, as with a wrong login, certificate or version.
func Down(err error) (part string, down bool) {
	if err == nil || errors.Is(err, broker.ErrFatal) {
		return "", false
	}
	flag, _, _ := strings.Cut(err.Error(), ":")
	switch part = strings.TrimPrefix(flag, "--"); part {
	case "database", "queue", "timer":
		return part, sqldb.IsDown(err) || kafka.IsDown(err) || rabbitmq.IsDown(err) || redisconn.IsDown(err) || rocketmq.IsDown(err)
	default:
		return "", false
	}
}
