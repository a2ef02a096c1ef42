//go:build linux

package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/pintuan-go/pintuan/broker/rabbitmq"
	"github.com/pintuan-go/pintuan/e2e/rig"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

// effectLimit is how long a fault may take to show, or its traces to go.
const effectLimit = 30 * time.Second

// Faults in what the servers hold.
var (
	TimersPurged  = Fault{Name: "purge-rabbitmq", Weight: 3, Inject: purgeTimers}
	TimersDeleted = Fault{Name: "delete-rabbitmq-queues", Weight: 2, Inject: deleteTimers}
	MemoryAlarm   = Fault{Name: "alarm-rabbitmq", Weight: 1, Inject: raiseMemoryAlarm, Lasts: 5 * time.Second, Tolerated: true}
	BadRecords    = Fault{Name: "bad-records", Weight: 3, Inject: writeUndecodable(badValues), Tolerated: true}
	NewerRecords  = Fault{Name: "newer-records", Weight: 2, Inject: writeUndecodable(newerValues), Tolerated: true}
	TopicGrown    = Fault{Name: "grow-control-topic", Inject: growControlTopic}
	ForgottenFlag = Fault{Name: "forgotten-database", Weight: 2, Inject: serveWithoutDatabase}
)

// DataFaults can be drawn in any order. OffsetsReset is not among them.
func DataFaults() []Fault {
	return []Fault{TimersPurged, TimersDeleted, MemoryAlarm, BadRecords, NewerRecords, TopicGrown, ForgottenFlag, OffsetFallenOut}
}

func purgeTimers(ctx context.Context, d *Deployment, _ *rand.Rand) (Heal, error) {
	return nil, Await(ctx, effectLimit, func() error {
		purged, err := stacktest.PurgeTimers(ctx, d.URLs[RabbitMQ], d.Namespace)
		if err == nil && purged == 0 {
			return errors.New("the queues held no timer to purge")
		}
		return err
	})
}

// deleteTimers leaves the repair to the consumers, and its Heal only waits for that.
func deleteTimers(ctx context.Context, d *Deployment, _ *rand.Rand) (Heal, error) {
	declared := func(channel *amqp.Channel) error {
		for _, queue := range rabbitmq.Queues(d.Namespace) {
			if _, err := channel.QueueDeclarePassive(queue, true, false, false, false, nil); err != nil {
				return err
			}
		}
		return nil
	}
	return func(ctx context.Context) error {
		return Await(ctx, effectLimit, func() error { return stacktest.OnRabbitMQ(ctx, d.URLs[RabbitMQ], declared) })
	}, stacktest.RemoveRabbitMQNamespace(ctx, d.URLs[RabbitMQ], d.Namespace)
}

func raiseMemoryAlarm(ctx context.Context, d *Deployment, _ *rand.Rand) (Heal, error) {
	const defaultWatermark = "0.6"
	return func(ctx context.Context) error { return d.setWatermark(ctx, defaultWatermark, false) }, d.setWatermark(ctx, "{absolute, 1}", true)
}

// setWatermark repeats itself until the alarm is as wanted.
func (d *Deployment) setWatermark(ctx context.Context, watermark string, alarm bool) error {
	env := filepath.Join(d.Stack.Data, string(RabbitMQ), "env")
	// Erlang's idle schedulers would spin on cores that the load needs.
	const script = `. "$0" && RABBITMQ_CTL_ERL_ARGS='+S 1 +sbwt none +sbwtdcpu none +sbwtdio none' rabbitmqctl eval "$1"`
	call := "vm_memory_monitor:set_vm_memory_high_watermark(" + watermark + "), rabbit_alarm:get_alarms()."
	return Await(ctx, effectLimit, func() error {
		alarms, err := exec.CommandContext(ctx, "bash", "-c", script, env, call).CombinedOutput()
		if err != nil || bytes.Contains(alarms, []byte("resource_limit,memory")) != alarm {
			return errors.Join(err, fmt.Errorf("at a watermark of %s, RabbitMQ's alarms are %s", watermark, alarms))
		}
		return nil
	})
}

// badValues ends with two oversized records: a well-formed order, and nearly all that Kafka takes.
func badValues(random *rand.Rand) [][]byte {
	noise := make([]byte, 900<<10)
	for i := range noise {
		noise[i] = byte(random.Uint32())
	}
	const order = `{"orderId":"oversized","activityId":"a","productId":"p","userId":"u","quantity":1`
	return [][]byte{
		nil, {}, noise[:100], []byte("null"), []byte("{}"), []byte(order), bytes.Repeat([]byte("["), 50_000),
		[]byte(order + `,"padding":"` + strings.Repeat("x", 64<<10) + `"}`), noise,
	}
}

func newerValues(*rand.Rand) [][]byte {
	return [][]byte{[]byte(`{"pintuanWire":99}`), []byte(`{"pintuanWire":3,"exchange":{"orderId":"o1"}}`)}
}

// writeUndecodable wants each record parked with its bytes. Its Heal discards them, as an operator would.
func writeUndecodable(values func(*rand.Rand) [][]byte) func(context.Context, *Deployment, *rand.Rand) (Heal, error) {
	return func(ctx context.Context, d *Deployment, random *rand.Rand) (Heal, error) {
		return d.parkOnEachLane(ctx, values(random))
	}
}

func (d *Deployment) parkOnEachLane(ctx context.Context, values [][]byte) (Heal, error) {
	log := d.openLog()
	defer log.close()
	var parked []string
	for _, lane := range commandLanes {
		spans, err := log.spans(ctx, lane)
		if err != nil {
			return nil, err
		}
		into := busiest(spans)
		first, err := log.write(ctx, into, values)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			id, err := d.awaitParked(ctx, into, first+int64(i), value)
			if err != nil {
				return nil, err
			}
			parked = append(parked, id)
		}
	}
	return d.discard(parked...), nil
}

func (d *Deployment) discard(messages ...string) Heal {
	return func(ctx context.Context) (err error) {
		for _, id := range messages {
			err = errors.Join(err, d.operate(ctx, "messages", "discard", id))
		}
		return err
	}
}

func (d *Deployment) awaitParked(ctx context.Context, in span, offset int64, value []byte) (id string, err error) {
	var kept []byte
	err = Await(ctx, effectLimit, func() error {
		const query = "SELECT message_id, record_value FROM parked_messages WHERE state = 'failed' AND lane = ? AND log_partition = ? AND log_offset = ?"
		return d.DB.QueryRowContext(ctx, query, in.lane, in.partition, offset).Scan(&id, &kept)
	})
	if err != nil || !bytes.Equal(kept, value) {
		return "", errors.Join(err, fmt.Errorf("the record %.40q on the %s lane was not parked with its bytes", value, in.lane))
	}
	return id, nil
}

// operate runs one of an operator's commands on the database.
func (d *Deployment) operate(ctx context.Context, command string, args ...string) error {
	_, err := d.Config.Binary.Run(ctx, command, d.storage.With(args...))
	return err
}

// growControlTopic adds a partition. Its Heal waits until the load has written to it, and the consumers have read that.
func growControlTopic(ctx context.Context, d *Deployment, _ *rand.Rand) (Heal, error) {
	log := d.openLog()
	defer log.close()
	before, err := log.spans(ctx, "control")
	if err != nil {
		return nil, err
	}
	added := len(before)
	return func(ctx context.Context) error {
		return Await(ctx, patience, func() error {
			// A new client has no stale metadata.
			log := d.openLog()
			defer log.close()
			spans, err := log.spans(ctx, "control")
			if err == nil && (len(spans) <= added || spans[added].read == 0) {
				return fmt.Errorf("nothing has been read from partition %d of the control lane", added)
			}
			return err
		})
	}, log.grow(ctx, "control", added+1)
}

// serveWithoutDatabase starts a process that would decide into an embedded database of its own.
func serveWithoutDatabase(ctx context.Context, d *Deployment, _ *rand.Rand) (Heal, error) {
	dir, err := os.MkdirTemp(d.Config.Dir, "forgotten-")
	if err != nil {
		return nil, err
	}
	options := d.API.Options.With("--role=all", "--data-dir="+dir)
	options.Env = slices.DeleteFunc(slices.Clone(options.Env), func(variable string) bool { return strings.HasPrefix(variable, "PINTUAN_DATABASE=") })
	return nil, d.wantRefusal(ctx, options, "--database is missing or wrong")
}

// wantRefusal expects `pintuan serve` to exit with 1, and to say why.
func (d *Deployment) wantRefusal(ctx context.Context, options rig.Options, want string) error {
	ctx, cancel := context.WithTimeout(ctx, effectLimit)
	defer cancel()
	output, err := d.Config.Binary.Run(ctx, "serve", options.With("--listen="+loopback(0)))
	if exit, ended := errors.AsType[*exec.ExitError](err); !ended || exit.ExitCode() != 1 || !strings.Contains(output, want) {
		return errors.Join(fmt.Errorf("the process did not exit with 1 and say %q", want), err)
	}
	return nil
}
