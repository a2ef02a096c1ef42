package rocketmq

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/apache/rocketmq-client-go/v2/primitive"
)

// nameServers holds host:port addresses, and is never empty.
type nameServers []string

// errURL never quotes the URL, which may hold a password.
var errURL = errors.New("a RocketMQ URL is rocketmq://host:9876,host2:9876: one name server or more, with no login, path or query")

func parseNameServers(raw string) (nameServers, error) {
	scheme, list, _ := strings.Cut(strings.TrimSpace(raw), "://")
	if !strings.EqualFold(scheme, "rocketmq") {
		return nil, errURL
	}
	var servers nameServers
	// RocketMQ's own settings separate name servers with semicolons.
	for entry := range strings.SplitSeq(strings.ReplaceAll(strings.TrimSuffix(list, "/"), ";", ","), ",") {
		entry = strings.TrimSpace(entry)
		address, err := url.Parse("//" + entry)
		if err != nil || address.Host != entry || address.Hostname() == "" {
			return nil, errURL
		}
		port := cmp.Or(address.Port(), "9876")
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return nil, errURL
		}
		servers = append(servers, net.JoinHostPort(address.Hostname(), port))
	}
	return servers, nil
}

// resolver must be passed to every client, because the default resolver queries a host on the internet.
func (s nameServers) resolver() primitive.NsResolver {
	addresses := make([]string, len(s))
	for i, address := range s {
		// The client accepts a host name only with this prefix. It strips the prefix and dials plain TCP.
		addresses[i] = "http://" + address
	}
	return primitive.NewPassthroughResolver(addresses)
}

// failed wraps err with the name servers' addresses and the action. It returns nil if err is nil.
func (s nameServers) failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("RocketMQ at %s: %s: %w", strings.Join(s, ","), action, err)
}
