package redisconn

import (
	"strconv"
	"strings"

	"github.com/pintuan-go/pintuan/domain"
)

// DeadlineName encodes a deadline as the name under which a timer stores it in Redis.
func DeadlineName(deadline domain.Deadline) string {
	return strconv.FormatInt(int64(deadline.At), 10) + ":" + string(deadline.ActivityID)
}

// ParseDeadline reverses DeadlineName.
func ParseDeadline(name string) (deadline domain.Deadline, ok bool) {
	digits, activity, found := strings.Cut(name, ":")
	at, err := strconv.ParseInt(digits, 10, 64)
	return domain.Deadline{At: domain.Time(at), ActivityID: domain.ActivityID(activity)}, found && err == nil
}
