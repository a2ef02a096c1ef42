//go:build e2e

package e2e

import (
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

// stored is the rows and the events, read without the product's own types and queries.
type stored struct {
	orders   map[string]*orderRow
	groups   map[string]*groupRow
	payments map[string]*paymentRow
	refunds  map[string]*refundRow
	// events are by subject, as in "order/42", each once.
	events map[string][]event
}

type orderRow struct {
	group, status, reason                                  string
	quantity, amount, payBy, paidAt, confirmedAt, closedAt int64
}

type groupRow struct {
	status, reason          string
	size, endsAt, settledAt int64
}

type paymentRow struct {
	order, reason string
	amount        int64
	accepted      bool
}

type refundRow struct {
	payment, status, reason string
	amount                  int64
}

type event struct {
	ID      string    `json:"id"`
	Type    string    `json:"type"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
	Data    struct {
		Status  string `json:"status"`
		Reason  string `json:"reason"`
		Amount  int64  `json:"amount"`
		Version int64  `json:"version"`
	} `json:"data"`
}

// readStored is for a deployment at rest.
func (d *deployment) readStored() *stored {
	d.awaitEmptyOutbox()
	return &stored{
		orders: readRows(d, `SELECT order_id, COALESCE(group_id, ''), status, COALESCE(reason, ''), quantity, COALESCE(amount, 0),
			COALESCE(pay_by, 0), COALESCE(paid_at, 0), COALESCE(confirmed_at, 0), COALESCE(closed_at, 0) FROM orders`,
			func(r *orderRow) []any {
				return []any{&r.group, &r.status, &r.reason, &r.quantity, &r.amount, &r.payBy, &r.paidAt, &r.confirmedAt, &r.closedAt}
			}),
		groups: readRows(d, "SELECT group_id, status, COALESCE(reason, ''), size, ends_at, COALESCE(settled_at, 0) FROM buy_groups",
			func(r *groupRow) []any { return []any{&r.status, &r.reason, &r.size, &r.endsAt, &r.settledAt} }),
		payments: readRows(d, "SELECT payment_id, order_id, COALESCE(reason, ''), amount, COALESCE(accepted, 0) FROM payments",
			func(r *paymentRow) []any { return []any{&r.order, &r.reason, &r.amount, &r.accepted} }),
		refunds: readRows(d, "SELECT refund_id, payment_id, status, reason, amount FROM refunds",
			func(r *refundRow) []any { return []any{&r.payment, &r.status, &r.reason, &r.amount} }),
		events: d.readEvents(),
	}
}

// readRows keys the rows by their first column.
func readRows[Row any](d *deployment, query string, fields func(*Row) []any) map[string]*Row {
	rows, err := d.db.QueryContext(d.t.Context(), query)
	check(d.t, err)
	defer rows.Close()
	byID := map[string]*Row{}
	for rows.Next() {
		id, row := "", new(Row)
		check(d.t, rows.Scan(append([]any{&id}, fields(row)...)...))
		byID[id] = row
	}
	check(d.t, rows.Err())
	return byID
}

// parkedProblems are keyed by the parked record's bytes.
func (d *deployment) parkedProblems() map[string]*string {
	return readRows(d, "SELECT record_value, problem FROM parked_messages", func(problem *string) []any { return []any{problem} })
}

func (d *deployment) readEvents() map[string][]event {
	f, bySubject, seen := faults{T: d.t}, map[string][]event{}, map[string]string{}
	for _, record := range d.readLane(broker.EventLane) {
		var e event
		check(d.t, json.Unmarshal(record.Value, &e))
		if earlier, repeat := seen[e.ID]; repeat {
			f.unless(earlier == string(record.Value), "two events share an id:\n%s\n%s", earlier, record.Value)
			continue
		}
		seen[e.ID] = string(record.Value)
		subject := strings.Split(e.Type, ".")[1] + "/" + e.Subject
		bySubject[subject] = append(bySubject[subject], e)
	}
	return bySubject
}

// readLane reads from the first record to what is now the last.
func (d *deployment) readLane(lane broker.Lane) (all []broker.Record) {
	ends, read := d.ends(lane), offsets{}
	ctx, done := context.WithTimeout(d.t.Context(), time.Minute)
	defer done()
	err := d.log.Consume(ctx, lane, stacktest.UniqueName(), func(ctx context.Context, reader broker.Reader) error {
		for !read.reach(ends) {
			records, err := reader.Fetch(ctx, 5000)
			if err != nil {
				return err
			}
			for _, record := range records {
				read[record.Position.Partition] = record.Position.Offset + 1
			}
			all = append(all, records...)
		}
		done()
		return nil
	})
	if !read.reach(ends) {
		d.t.Fatalf("read the %s lane to %v, not to %v: %v", lane, read, ends, err)
	}
	return all
}
