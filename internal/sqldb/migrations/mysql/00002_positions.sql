-- +goose NO TRANSACTION
-- +goose Up
-- MySQL commits each statement here on its own, so each is safe to repeat.

-- The two large tables are rebuilt, while reads and writes go on. InnoDB reads every row more slowly after a column is added instantly.
-- terms is JSON: the settings that a group has copied from its activity.
SET @add_column = IF(
    EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'buy_groups' AND column_name = 'terms'),
    'DO 0',
    'ALTER TABLE buy_groups ADD COLUMN terms MEDIUMBLOB, ALGORITHM = INPLACE, LOCK = NONE');
PREPARE add_column FROM @add_column;
EXECUTE add_column;

-- details is JSON: lines, tiers and whatever else a plain order of one product lacks.
-- The index gives a user's orders newest first, so a page reads only its own rows.
-- None of its columns ever changes, so paying or closing an order does not write to it.
-- It is descending because MySQL tests activity_id inside the index only when it reads forwards.
SET @add_column = IF(
    EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'details'),
    'DO 0',
    'ALTER TABLE orders ADD COLUMN details MEDIUMBLOB,
        DROP INDEX orders_by_user, ADD INDEX orders_by_user (user_id, rejected, placed_at DESC, order_id DESC, activity_id),
        ALGORITHM = INPLACE, LOCK = NONE');
PREPARE add_column FROM @add_column;
EXECUTE add_column;

-- conditions is JSON: the least spend, the activities and the window.
SET @add_column = IF(
    EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'coupons' AND column_name = 'conditions'),
    'DO 0',
    'ALTER TABLE coupons ADD COLUMN conditions MEDIUMBLOB');
PREPARE add_column FROM @add_column;
EXECUTE add_column;

-- product_id is the line that a shop's refund names.
SET @add_column = IF(
    EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'refunds' AND column_name = 'product_id'),
    'DO 0',
    'ALTER TABLE refunds ADD COLUMN product_id VARBINARY(64)');
PREPARE add_column FROM @add_column;
EXECUTE add_column;

-- version tells a door that the activity has changed. door is JSON: what the rules remember for the doors' sake.
SET @add_column = IF(
    EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'activities' AND column_name = 'door'),
    'DO 0',
    'ALTER TABLE activities ADD COLUMN version BIGINT NOT NULL DEFAULT 0, ADD COLUMN door MEDIUMBLOB');
PREPARE add_column FROM @add_column;
EXECUTE add_column;

-- back_at is when the product last had units again after it had none.
SET @add_column = IF(
    EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'products' AND column_name = 'back_at'),
    'DO 0',
    'ALTER TABLE products ADD COLUMN back_at BIGINT NOT NULL DEFAULT 0');
PREPARE add_column FROM @add_column;
EXECUTE add_column;
DEALLOCATE PREPARE add_column;

CREATE TABLE IF NOT EXISTS turned_away (
    activity_id VARBINARY(64) NOT NULL,
    reason      VARBINARY(32) NOT NULL,
    requests    BIGINT        NOT NULL,
    PRIMARY KEY (activity_id, reason)
) ENGINE = InnoDB;

-- What was last announced of each item that has ever sold out.
CREATE TABLE IF NOT EXISTS item_announcements (
    activity_id VARBINARY(64) NOT NULL,
    product_id  VARBINARY(64) NOT NULL,
    remaining   BIGINT        NOT NULL,
    version     BIGINT        NOT NULL,
    PRIMARY KEY (activity_id, product_id)
) ENGINE = InnoDB;

-- The refunds of a free order have no payment, and are found by the order's id.
ALTER TABLE refunds
    DROP INDEX refunds_by_payment,
    ADD INDEX refunds_by_payment (payment_id, order_id),
    ALGORITHM = INPLACE, LOCK = NONE;

-- Every record below next_offset is decided or parked. The name sorts before every other table's, so
-- that a dump restores it first, and a consumer that is still running stops before the rest is replaced.
CREATE TABLE IF NOT EXISTS accounted_positions (
    lane          VARBINARY(16) NOT NULL,
    log_partition INT           NOT NULL,
    next_offset   BIGINT        NOT NULL,
    PRIMARY KEY (lane, log_partition)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS queue_binding (
    name  VARBINARY(64)   NOT NULL PRIMARY KEY,
    value VARBINARY(1024) NOT NULL
) ENGINE = InnoDB;

-- waits_for is set while a message waits for its order or for a lock, and places_order while it is an unsettled request for an order.
SET @add_columns = IF(
    EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'parked_messages' AND column_name = 'waits_for'),
    'DO 0',
    'ALTER TABLE parked_messages
        ADD COLUMN waits_for VARBINARY(16), ADD COLUMN activity_id VARBINARY(64) NOT NULL DEFAULT '''', ADD COLUMN places_order VARBINARY(64),
        ADD KEY parked_messages_by_wait (waits_for, lane, activity_id, log_offset), ADD KEY parked_messages_by_placing (places_order)');
PREPARE add_columns FROM @add_columns;
EXECUTE add_columns;
DEALLOCATE PREPARE add_columns;

-- Running processes only update these rows. An insert could land in the middle of a restore, and make that fail.
INSERT INTO pinned_values (name, pinned) VALUES
    ('process-alive-at', 0), ('api-alive-at', 0), ('outage-start', 0), ('outage-end', 0), ('outage-floor', 0),
    ('expiry-held-since', 0), ('expiry-resumes-at', 0)
ON DUPLICATE KEY UPDATE name = name;

-- The stop for this upgrade is an outage like any other. It began after the latest unpaid order was placed.
REPLACE INTO pinned_values (name, pinned)
SELECT 'process-alive-at', MAX(placed_at) FROM orders WHERE status = 'unpaid' HAVING COUNT(*) > 0;
DELETE FROM pinned_values WHERE name = 'log-alive-at';

-- A dump from before this version has neither new table, so restoring it can leave their rows behind. They would hide the loss.
DELETE FROM accounted_positions;
REPLACE INTO queue_binding (name, value) VALUES ('binding', CONCAT('{"database":"', LOWER(HEX(RANDOM_BYTES(16))), '"}'));
