//go:build e2e

package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/broker/kafka"
	"github.com/pintuan-go/pintuan/e2e/rig"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/stacktest"
	"github.com/pintuan-go/pintuan/internal/tablelog"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

const (
	noSweep    = "--sweep-every=0"
	fleetToken = "a-token-for-the-end-to-end-tests"
	// briefGrace keeps a stall of a busy machine, which is an outage, from holding orders open for minutes.
	briefGrace = "PINTUAN_OUTAGE_GRACE=2s"
	// patience is how long a request waits for its outcome.
	patience = 20 * time.Second
)

// deployment is one installation of Pintuan, and a test's ways into it.
type deployment struct {
	t *testing.T
	// options are every process's. storage is the part that names the database.
	options, storage rig.Options
	api              *rig.Server
	// client answers once a command is queued, and waiting once it is decided.
	client, waiting *rig.Client
	// doors has a client for each API process.
	doors []*rig.Client
	db    *sql.DB
	log   broker.Log
	// ends gives the next offset of each partition of a lane.
	ends func(broker.Lane) offsets
	// queued counts the requests that the log has ever taken.
	queued func() int64
}

// fleet is an API process on MySQL, by default with Kafka and RabbitMQ. Tests add the consumers.
type fleet struct {
	*deployment
	database, namespace string
	kafka               *kafka.Log
	consumers           []*rig.Server
}

func newFleet(t *testing.T) *fleet { return newFleetOn(t, stacktest.Database(t), briefGrace) }

// newFleetOn passes the settings in the environment, so that a process's flags override them.
func newFleetOn(t *testing.T, database string, env ...string) *fleet {
	f := &fleet{deployment: &deployment{t: t}, database: database, namespace: stacktest.Namespace(t)}
	stacktest.CleanUpTimers(t, f.namespace)
	queue := stacktest.URL(t, stacktest.Kafka)
	f.startAPI(queue, stacktest.URL(t, stacktest.RabbitMQ), env)
	f.kafka = must(kafka.Open(t.Context(), kafka.Config{URL: queue, Namespace: f.namespace}))(t)
	t.Cleanup(func() { _ = f.kafka.Close() })
	f.readThrough(f.kafka, f.kafkaEnds)
	return f
}

func (f *fleet) startAPI(queue, timer string, env []string) {
	f.storage.Env = []string{"PINTUAN_DATABASE=" + f.database}
	f.options.Env = slices.Concat(env, f.storage.Env, []string{
		"PINTUAN_QUEUE=" + queue, "PINTUAN_TIMER=" + timer,
		"PINTUAN_NAMESPACE=" + f.namespace, "PINTUAN_TOKEN=" + fleetToken,
	})
	f.api = f.serve("--role=api")
	f.connect(fleetToken)
	f.db = openMySQL(f.t, f.database)
}

func (f *fleet) startConsumers(count int, flags ...string) {
	for range count {
		f.consumers = append(f.consumers, f.serve(append(flags, "--role=consumer")...))
	}
	f.awaitMembers(len(f.consumers))
}

func (f *fleet) stopConsumers() {
	for _, consumer := range f.consumers {
		check(f.t, consumer.Stop())
	}
	f.consumers = nil
}

// newEmbedded is `pintuan serve` with nothing but a data directory and these flags.
func newEmbedded(t *testing.T, flags ...string) *deployment {
	dir := filepath.Join(t.TempDir(), "data")
	d := &deployment{t: t, storage: rig.Options{Flags: []string{"--data-dir=" + dir}}}
	d.options = d.storage
	d.options.Env = []string{briefGrace}
	d.api = d.serve(flags...)
	d.connect(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(dir, "token")))(t))))

	file := filepath.Join(dir, "pintuan.db")
	must(os.Stat(file))(t)
	d.db = must(sql.Open("sqlite", "file:"+file+"?_pragma=busy_timeout(10000)&_pragma=query_only(1)"))(t)
	data := must(store.Open(t.Context(), store.Config{File: sqlite.File(file)}))(t)
	log := tablelog.New(ledger.Of(data))
	t.Cleanup(func() { _, _, _ = log.Close(), data.Close(), d.db.Close() })
	d.readThrough(log, d.tableEnds)
	return d
}

// readThrough is for a log whose offsets count its records.
func (d *deployment) readThrough(log broker.Log, ends func(broker.Lane) offsets) {
	d.log, d.ends, d.queued = log, ends, func() int64 { return ends(broker.OrderLane).sum() }
}

func (d *deployment) tableEnds(lane broker.Lane) offsets {
	return offsets{0: d.number("SELECT next_offset FROM log_heads WHERE CAST(lane AS CHAR) = ?", string(lane))}
}

func (d *deployment) serve(flags ...string) *rig.Server {
	return d.own(must(pintuan.Serve(d.t.Context(), d.options.With(flags...)))(d.t))
}

// own ends a server with the test, and shows its last words if that failed.
func (d *deployment) own(server *rig.Server) *rig.Server {
	d.t.Cleanup(func() {
		output := server.Output()
		_ = server.Stop() // Some were killed on purpose.
		if d.t.Failed() {
			d.t.Logf("process %d:\n%s", server.PID(), output[max(0, len(output)-3000):])
		}
	})
	return server
}

func (d *deployment) connect(token string) {
	d.client = rig.NewClient(d.api.URL(), token)
	d.waiting, d.doors = d.client.Waiting(patience), []*rig.Client{d.client}
	d.t.Cleanup(d.client.Close)
}

func (d *deployment) audit() {
	d.t.Helper()
	must(pintuan.Run(d.t.Context(), "audit", d.storage))(d.t)
}

func (d *deployment) number(query string, args ...any) (number int64) {
	d.t.Helper()
	check(d.t, d.db.QueryRowContext(d.t.Context(), query, args...).Scan(&number))
	return number
}

func (d *deployment) awaitEmptyOutbox() {
	d.t.Helper()
	eventually(d.t, "the outbox is empty", func() bool { return d.number("SELECT COUNT(*) FROM outbox") == 0 })
}

func openMySQL(t *testing.T, url string) *sql.DB {
	db := must(sql.Open("mysql", must(stacktest.DriverConfig(url))(t).FormatDSN()))(t)
	t.Cleanup(func() { _ = db.Close() })
	return db
}
