package ledger

import (
	"database/sql"
	"slices"

	"gorm.io/gorm"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// Inspection is what the audit needs to know of the ledger's own tables, in the audit's snapshot.
type Inspection struct{ view session }

// Inspect reads through view.
func Inspect(view sqldb.Session) Inspection { return Inspection{session{Session: view}} }

// ExpiryResumes is when the latest hold on expiry ends or ended.
func (i Inspection) ExpiryResumes() (domain.Time, error) {
	hold, err := i.view.expiryHold()
	return hold.notBefore(), err
}

// AwaitingPayment is a query of the unpaid orders that expiry skips, since a payment for them is parked.
func (i Inspection) AwaitingPayment() *gorm.DB { return i.view.awaitingPayment() }

// Unsettled counts the parked messages that wait for a retry or an operator.
func (i Inspection) Unsettled() (count int64, err error) {
	err = i.view.Gorm.Table(parkedTable.Name).Where("state IN (?, ?)", ParkedWaiting, ParkedFailed).Count(&count).Error
	return count, err
}

// EachEventPack visits the outbox's rows of events, with one in memory at a time. damage is nil for a row that can be decoded.
func (i Inspection) EachEventPack(visit func(id string, writtenAt domain.Time, damage *domain.BadRowError)) error {
	return sqldb.EachRow(i.view.outboxTo(toEvents).Select("outbox_id, written_at, payload"), func(rows *sql.Rows) error {
		var row outboxRow
		if err := rows.Scan(&row.id, &row.writtenAt, &row.payload); err != nil {
			return err
		}
		_, damage := row.events()
		visit(row.id, row.writtenAt, damage)
		return nil
	})
}

// ParkedNonCommands returns the unsettled messages that hold no command, without their values. BadRow is set for a damaged pack. The others hold an event.
func (i Inspection) ParkedNonCommands() (found []*Parked, err error) {
	for _, state := range []ParkedState{ParkedWaiting, ParkedFailed} {
		messages, err := parkedKeys.Read(i.view.parkedIn(state).Where("lane = ? OR SUBSTR(record_key, 1, 1) = ?", broker.EventLane, []byte(rowKeyMark)))
		if err != nil {
			return nil, err
		}
		for _, message := range slices.DeleteFunc(messages, (*Parked).holdsCommand) {
			if table, id, isRow := message.storedRow(); isRow {
				message.BadRow = &domain.BadRowError{Table: table, ID: id, Fault: domain.RowDamaged, Detail: "it is parked as message " + message.ID}
			}
			found = append(found, message)
		}
	}
	return found, nil
}

// LockWait is an activity whose commands wait for the locked row that Problem names.
type LockWait struct {
	ActivityID domain.ActivityID
	Problem    string
}

// LockWaits leaves out a lock that no retry has named yet, since it may already be gone.
func (i Inspection) LockWaits() (waits []LockWait, err error) {
	err = i.view.waitingFor(WaitForLock).Where("problem <> ?", sqldb.ErrLocked.Error()).Distinct("activity_id", "problem").Scan(&waits).Error
	return waits, err
}
