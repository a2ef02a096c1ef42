package rocketmq

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pintuan-go/pintuan/broker"
)

// queuesPerBroker bounds how many processes share the wake-ups. Any further ones stand by.
const queuesPerBroker = "4"

// masterAddress matches the address of each master, which has the broker id 0.
// The name server does not quote these keys, so its reply is not valid JSON.
var masterAddress = regexp.MustCompile(`[{,]"?0"?:"([^"]+)"`)

var errNoMaster = errors.New("the name server knows of no running master broker")

// IsDown reports whether err means that a name server or a broker is not running, so that a later attempt may succeed.
func IsDown(err error) bool { return broker.Unreachable(err) || errors.Is(err, errNoMaster) }

// masters sends r to a name server, and returns the master brokers in its reply. It fails if there are none.
func (s nameServers) masters(ctx context.Context, r request) ([]string, error) {
	body, err := askAny(ctx, s, r)
	if err != nil {
		return nil, err
	}
	var addresses []string
	for _, match := range masterAddress.FindAllSubmatch(body, -1) {
		addresses = append(addresses, string(match[1]))
	}
	if len(addresses) == 0 {
		return nil, errNoMaster
	}
	return addresses, nil
}

func (s nameServers) checkTopic(ctx context.Context, topic string) error {
	brokers, err := s.masters(ctx, request{getRoute, map[string]string{"topic": topic}})
	if errors.Is(err, errNoTopic) {
		// A name server forgets the topics of a broker that is down.
		if _, down := s.masters(ctx, request{Code: listBrokers}); down != nil {
			return down
		}
	}
	if err != nil {
		return err
	}
	if _, err := askAny(ctx, brokers, request{getMaxOffset, map[string]string{"topic": topic, "queueId": "0"}}); err != nil {
		return fmt.Errorf("its broker: %w", err)
	}
	settings, err := askAny(ctx, brokers, request{Code: getBrokerConfig})
	if err != nil {
		return fmt.Errorf("its broker's settings: %w", err)
	}
	return checkTimerWheel(string(settings))
}

// checkTimerWheel rejects a broker without timer messages. It would deliver
// each wake-up at once, and the receiver would set it again in a busy loop.
func checkTimerWheel(settings string) error {
	if !slices.Contains(strings.Fields(settings), "timerWheelEnable=true") {
		return errors.New("its broker cannot delay a message to any time: that needs RocketMQ 5, with timerWheelEnable=true")
	}
	return nil
}

func (s nameServers) createTopic(ctx context.Context, topic string) error {
	brokers, err := s.masters(ctx, request{Code: listBrokers})
	if err != nil {
		return err
	}
	const readAndWrite = "6"
	create := request{updateTopic, map[string]string{
		"topic": topic, "defaultTopic": "TBW102", "readQueueNums": queuesPerBroker, "writeQueueNums": queuesPerBroker,
		"perm": readAndWrite, "topicFilterType": "SINGLE_TAG", "order": "false", "attributes": "+message.type=DELAY",
	}}
	for _, address := range brokers {
		if _, err := ask(ctx, address, create); err != nil {
			return fmt.Errorf("broker %s: %w", address, err)
		}
	}
	return nil
}
