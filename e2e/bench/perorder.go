package main

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/oklog/ulid/v2"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/engine"
)

// The statements of the per-order baselines, on the product's own tables. Each
// step is one round trip. Their outbox rows are written but never published.

func (s *shop) insertOrders(count int) string {
	columns, row := "order_id, activity_id, product_id, user_id, quantity, group_id, status, price, amount, pay_by, placed_at, version, due_at", "?,?,?,?,?,?,'unpaid',?,?,?,?,1,?"
	if s.sale.options.Metadata > 0 {
		columns, row = columns+", metadata", row+",?"
	}
	if s.sale.cart {
		columns, row = columns+", details", row+",?"
	}
	return "INSERT INTO orders (" + columns + ") VALUES (" + row + strings.Repeat("),("+row, count-1) + ")"
}

func (s *shop) newOrder(request domain.Place) *domain.Order {
	now := domain.TimeOf(time.Now())
	request.GroupID = cmp.Or(request.GroupID, domain.GroupID(request.OrderID))
	order := engine.OrderOf(request)
	order.Status, order.Amount = domain.OrderUnpaid, price*domain.Money(order.Quantity)
	order.PlacedAt, order.PayBy, order.Version = now, now.Add(s.sale.payTimeout), 1
	if !s.sale.cart {
		order.Price = price
	}
	for i := range order.Lines {
		order.Lines[i].Price, order.Lines[i].Amount = price, price*domain.Money(order.Lines[i].Quantity)
	}
	return &order
}

func appendOrderValues(values []any, o *domain.Order) []any {
	values = append(values, string(o.OrderID), string(o.ActivityID), string(o.ProductID), string(o.UserID), int64(o.Quantity),
		string(o.GroupID), int64(o.Price), int64(o.Amount), int64(o.PayBy), int64(o.PlacedAt), int64(o.PayBy))
	if o.Metadata != "" {
		values = append(values, string(o.Metadata))
	}
	if len(o.Lines) > 0 {
		details, _ := json.Marshal(map[string][]domain.OrderLine{"lines": o.Lines}) // lines always encode
		values = append(values, details)
	}
	return values
}

func (s *shop) transact(ctx context.Context, work func(*sql.Tx) error) error {
	// A context that can end costs the driver a goroutine switch per statement.
	tx, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// writeOrder is the limit check, the order, its seat and its outbox row.
func (s *shop) writeOrder(ctx context.Context, tx *sql.Tx, request domain.Place) error {
	var bought domain.Units
	err := tx.QueryRowContext(context.WithoutCancel(ctx),
		"SELECT COALESCE(SUM(quantity), 0) FROM orders FORCE INDEX (orders_by_user) WHERE user_id = ? AND rejected IS NULL AND activity_id = ? AND status <> 'closed'",
		request.UserID, request.ActivityID).Scan(&bought)
	if err != nil {
		return err
	}
	order := s.newOrder(request)
	if bought+order.Quantity > perUserLimit {
		return fmt.Errorf("user %s is over the limit", request.UserID)
	}
	if err := changeOne(ctx, tx, s.insertOrders(1), appendOrderValues(nil, order)...); err != nil {
		return err
	}
	if err := s.writeSeat(ctx, tx, order); err != nil {
		return err
	}
	return writeEvents(ctx, tx, domain.Event{Type: domain.EventOrderPlaced, Order: order})
}

func (s *shop) writeSeat(ctx context.Context, tx *sql.Tx, order *domain.Order) error {
	member, err := json.Marshal(domain.Member{UserID: order.UserID, OrderID: order.OrderID})
	if err != nil {
		return err
	}
	if order.GroupID != domain.GroupID(order.OrderID) {
		return changeOne(ctx, tx, `UPDATE buy_groups SET seats_left = seats_left - 1, version = version + 1, members = CONCAT(LEFT(members, LENGTH(members) - 1), ?)
			WHERE group_id = ? AND status = 'open' AND seats_left > 0`, ","+string(member)+"]", order.GroupID)
	}
	size, endsAt := s.sale.options.GroupSize, order.PlacedAt.Add(s.sale.groupTTL)
	return changeOne(ctx, tx, `INSERT INTO buy_groups (group_id, activity_id, status, size, seats_left, leader_id, opened_at, ends_at, members, version, due_at)
		VALUES (?,?,'open',?,?,?,?,?,?,1,?)`, order.GroupID, order.ActivityID, size, size-1, order.UserID, order.PlacedAt, endsAt, "["+string(member)+"]", endsAt)
}

// writeEvents puts a transaction's events in one outbox row.
func writeEvents(ctx context.Context, tx *sql.Tx, events ...domain.Event) error {
	id, now := ulid.Make().String(), domain.TimeOf(time.Now())
	var payload bytes.Buffer
	for _, event := range events {
		event.ID, event.Time = id, now
		if err := broker.WriteEvent(&payload, &event); err != nil {
			return err
		}
	}
	return changeOne(ctx, tx, "INSERT INTO outbox (destination, outbox_id, written_at, payload) VALUES ('events',?,?,?)", id, now, payload.Bytes())
}

func changeOne(ctx context.Context, tx *sql.Tx, statement string, values ...any) error {
	result, err := tx.ExecContext(context.WithoutCancel(ctx), statement, values...)
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err != nil || changed == 0 {
		return errors.Join(err, fmt.Errorf("%.40s changed no row", statement))
	}
	return nil
}

// settleAndAudit first writes, outside the measured time, the counts that the baselines keep elsewhere or not at all.
func (s *shop) settleAndAudit(ctx context.Context) (audit.Summary, error) {
	goods := "orders"
	if s.sale.cart {
		goods = `(SELECT activity_id, status, CAST(line.product_id AS BINARY) AS product_id, line.quantity FROM orders,
			JSON_TABLE(CONVERT(details USING utf8mb4), '$.lines[*]' COLUMNS (product_id VARCHAR(64) PATH '$.productId', quantity INT PATH '$.quantity')) AS line) AS goods`
	}
	live := "(SELECT activity_id, product_id, SUM(quantity) AS units, SUM(quantity * (status = 'confirmed')) AS sold FROM " + goods + " WHERE status <> 'closed' GROUP BY activity_id, product_id)"
	for _, statement := range []string{
		`UPDATE activities JOIN (SELECT activity_id, GROUP_CONCAT('"', product_id, '":', units) AS counts FROM ` + live + ` AS live GROUP BY activity_id) AS live
			USING (activity_id) SET taken = CONCAT('{', live.counts, '}')`,
		"UPDATE products JOIN (SELECT product_id, SUM(units) AS units, SUM(sold) AS sold FROM " + live + ` AS live GROUP BY product_id) AS live USING (product_id)
			SET products.available = ` + fmt.Sprint(s.sale.stock) + " - live.units, products.held = live.units - live.sold, products.sold = live.sold",
	} {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return audit.Summary{}, err
		}
	}
	// Their outbox rows are plain events, which the audit would take for damaged packs.
	if _, err := s.db.ExecContext(ctx, "TRUNCATE outbox"); err != nil {
		return audit.Summary{}, err
	}
	return s.audit(ctx, domain.Hour)
}
