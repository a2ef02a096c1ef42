-- +goose Up
-- The same as for MySQL, whose file explains it.
CREATE TABLE accounted_positions (
    lane          TEXT    NOT NULL,
    log_partition INTEGER NOT NULL,
    next_offset   INTEGER NOT NULL,
    PRIMARY KEY (lane, log_partition)
) STRICT, WITHOUT ROWID;

CREATE TABLE queue_binding (
    name  TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

ALTER TABLE parked_messages ADD COLUMN waits_for TEXT;
ALTER TABLE parked_messages ADD COLUMN activity_id TEXT NOT NULL DEFAULT '';
ALTER TABLE parked_messages ADD COLUMN places_order TEXT;
CREATE INDEX parked_messages_by_wait ON parked_messages (waits_for, lane, activity_id, log_offset);
CREATE INDEX parked_messages_by_placing ON parked_messages (places_order);

-- A negative due_at is an order that expiry has set aside.
DROP INDEX orders_by_due;
CREATE INDEX orders_by_due ON orders (due_at, activity_id) WHERE due_at <> 0;

INSERT OR IGNORE INTO pinned_values (name, pinned) VALUES
    ('process-alive-at', 0), ('api-alive-at', 0), ('outage-start', 0), ('outage-end', 0), ('outage-floor', 0),
    ('expiry-held-since', 0), ('expiry-resumes-at', 0);

REPLACE INTO pinned_values (name, pinned)
SELECT 'process-alive-at', MAX(placed_at) FROM orders WHERE status = 'unpaid' HAVING COUNT(*) > 0;
DELETE FROM pinned_values WHERE name = 'log-alive-at';

INSERT INTO queue_binding (name, value) VALUES ('binding', '{"database":"' || LOWER(HEX(RANDOMBLOB(16))) || '"}');

DROP INDEX orders_by_user;
CREATE INDEX orders_by_user ON orders (user_id, rejected, placed_at, order_id, activity_id);

ALTER TABLE buy_groups ADD COLUMN terms BLOB;
ALTER TABLE orders ADD COLUMN details BLOB;
ALTER TABLE coupons ADD COLUMN conditions BLOB;
ALTER TABLE refunds ADD COLUMN product_id TEXT;

DROP INDEX refunds_by_payment;
CREATE INDEX refunds_by_payment ON refunds (payment_id, order_id);

ALTER TABLE activities ADD COLUMN version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE activities ADD COLUMN door BLOB;
ALTER TABLE products ADD COLUMN back_at INTEGER NOT NULL DEFAULT 0;

CREATE TABLE turned_away (
    activity_id TEXT    NOT NULL,
    reason      TEXT    NOT NULL,
    requests    INTEGER NOT NULL,
    PRIMARY KEY (activity_id, reason)
) STRICT, WITHOUT ROWID;

CREATE TABLE item_announcements (
    activity_id TEXT    NOT NULL,
    product_id  TEXT    NOT NULL,
    remaining   INTEGER NOT NULL,
    version     INTEGER NOT NULL,
    PRIMARY KEY (activity_id, product_id)
) STRICT, WITHOUT ROWID;
