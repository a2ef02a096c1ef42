package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Binding is what the database knows of the log that it belongs to.
type Binding struct {
	// Database is the database's id, a random one that the migration generated.
	Database string `json:"database"`
	// Queue is the log's broker.Named.Name. It is empty until the database is first used with one.
	Queue string `json:"queue,omitzero"`
	// Epoch counts the logs that the database has been bound to.
	Epoch int `json:"epoch,omitzero"`
	// Claimed is true if the log has stored Owner.
	Claimed bool `json:"claimed,omitzero"`
	// PositionsUnknown is true if the database was restored from before it stored positions in this log.
	PositionsUnknown bool `json:"positionsUnknown,omitzero"`
	// RecoveringSince is set while a recovery is unfinished. Every decision that was lost is later than it.
	RecoveringSince domain.Time `json:"recoveringSince,omitzero"`
}

// Owner is how the log names this database.
func (b Binding) Owner() broker.Owner { return broker.Owner{Database: b.Database, Epoch: b.Epoch} }

// ErrRebound means that another process has changed the binding since it was read.
var ErrRebound = errors.New("another process has just changed the database's binding to its queue")

type bindingRow struct{ name, value string }

const bindingRowName = "binding"

var bindingTable = sqldb.Table[bindingRow]{Name: "queue_binding", Columns: []sqldb.Column[bindingRow]{
	sqldb.Text("name", func(r *bindingRow) *string { return &r.name }),
	sqldb.Text("value", func(r *bindingRow) *string { return &r.value }).Mutable(),
}}

// firstBoundSchema is the version of the schema that brought bindings and positions.
const firstBoundSchema = 2

// Binding fails with ErrLostCommits if an older schema has been restored over this one.
// Such a dump leaves the binding and the positions in place, since it knows nothing of their tables.
func (l *Ledger) Binding(ctx context.Context) (binding Binding, err error) {
	err = l.readWithTimeout(ctx, func(reading session) error {
		if binding, err = reading.binding(); err != nil {
			return err
		}
		version, err := reading.SchemaVersion()
		if err == nil && version > 0 && version < firstBoundSchema && binding.Queue != "" {
			return fmt.Errorf("%w: its schema is back at version %d", ErrLostCommits, version)
		}
		return err
	})
	return binding, err
}

func (s session) binding(scopes ...sqldb.Scope) (binding Binding, err error) {
	row, err := sqldb.First(sqldb.ReadKeys(s.Session, bindingTable, []string{bindingRowName}, scopes...))
	if err == nil {
		err = json.Unmarshal([]byte(row.value), &binding)
	}
	if err != nil {
		return binding, fmt.Errorf("read the row of %s: %w", bindingTable.Name, err)
	}
	return binding, nil
}

// Rebind replaces the binding, and the positions of the lanes given, in one transaction. It fails with ErrRebound unless the binding is still was.
func (l *Ledger) Rebind(ctx context.Context, was, next Binding, positions Positions) error {
	value, err := json.Marshal(&next)
	if err != nil {
		return err
	}
	err = l.transact(ctx, func(tx session) error {
		if stored, err := tx.binding(bindingTable.Locked); err != nil {
			return err
		} else if stored != was {
			return ErrRebound
		}
		for lane, offsets := range positions {
			if err := tx.setPositions(lane, offsets); err != nil {
				return err
			}
		}
		return bindingTable.Upsert(tx.Session, []*bindingRow{{bindingRowName, string(value)}})
	})
	if err == nil {
		l.seen.mu.Lock()
		defer l.seen.mu.Unlock()
		for lane := range positions {
			clear(l.seen.furthest[lane])
		}
	}
	return err
}

// FormerQueues names the logs on Kafka and Redis that a release before bindings used this database with.
// That release pinned the count of the control lane's partitions, under the lane's name.
func (l *Ledger) FormerQueues(ctx context.Context) (queues []string, err error) {
	const prefix = "partitions/"
	var pins []string
	err = l.readWithTimeout(ctx, func(reading session) error {
		return reading.Gorm.Table(sqldb.PinnedTable).Where("name LIKE ?", prefix+"%").Order("name").Pluck("name", &pins).Error
	})
	for _, pin := range pins {
		lane := strings.TrimPrefix(pin, prefix)
		if namespace, is := strings.CutSuffix(lane, "-control-topic"); is {
			queues = append(queues, "kafka/"+namespace)
		} else if namespace, is := strings.CutSuffix(lane, ":control"); is {
			queues = append(queues, "redis/"+namespace)
		}
	}
	return queues, err
}
