-- +goose NO TRANSACTION
-- +goose Up
-- Ids are VARBINARY, because every text collation treats some different ids as equal.
-- Times are UTC milliseconds. An optional column is NULL when unset.
-- There are no foreign or secondary unique keys: both take locks that deadlock batches.
-- MySQL commits each statement here on its own, so each is safe to repeat.

CREATE TABLE IF NOT EXISTS activities (
    activity_id        VARBINARY(64) NOT NULL PRIMARY KEY,
    settings           MEDIUMBLOB    NOT NULL,
    taken              MEDIUMBLOB    NOT NULL,
    loosest_user_limit BIGINT,
    ends_at            BIGINT,
    KEY activities_by_end (ends_at)
) ENGINE = InnoDB;

-- The row with the empty id is the lock that stands for every activity that does not exist. 7B7D is {}.
REPLACE INTO activities (activity_id, settings, taken) VALUES ('', X'7B7D', X'7B7D');

CREATE TABLE IF NOT EXISTS products (
    product_id VARBINARY(64) NOT NULL PRIMARY KEY,
    available  BIGINT        NOT NULL,
    held       BIGINT        NOT NULL,
    sold       BIGINT        NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS stock_adjustments (
    product_id    VARBINARY(64) NOT NULL,
    adjustment_id VARBINARY(64) NOT NULL,
    delta         BIGINT        NOT NULL,
    adjusted_at   BIGINT        NOT NULL,
    PRIMARY KEY (product_id, adjustment_id)
) ENGINE = InnoDB;

-- Refusals are rows here too, so that one primary key gives each order id one outcome.
-- "rejected" never changes. It keeps a bot's refusals out of the check of its limit.
-- What paying, confirming and closing change has a fixed size, and is 0 or empty when unset.
-- InnoDB then updates a row in place, in half the time that a row that grows takes.
CREATE TABLE IF NOT EXISTS orders (
    order_id        VARBINARY(64) NOT NULL PRIMARY KEY,
    activity_id     VARBINARY(64) NOT NULL,
    product_id      VARBINARY(64) NOT NULL,
    user_id         VARBINARY(64) NOT NULL,
    quantity        INT           NOT NULL,
    group_id        VARBINARY(64),
    matching        TINYINT,
    coupon_id       VARBINARY(64),
    shipping_fee    BIGINT,
    expected_amount BIGINT,
    status          ENUM ('rejected', 'unpaid', 'paid', 'confirmed', 'shipped', 'completed', 'closed') CHARACTER SET binary NOT NULL,
    rejected        TINYINT,
    reason          ENUM ('', 'activity_not_found', 'activity_not_started', 'activity_ended', 'activity_paused',
                          'request_too_old', 'product_not_offered', 'over_order_limit', 'over_user_limit', 'group_not_found',
                          'group_closed', 'already_in_group', 'group_full', 'coupon_unavailable', 'price_changed', 'sold_out',
                          'pay_timeout', 'cancelled', 'group_failed', 'not_shipped', 'discarded') CHARACTER SET binary NOT NULL DEFAULT '',
    price           BIGINT,
    discount        BIGINT,
    amount          BIGINT,
    restocked       INT,
    tracking_number VARBINARY(64),
    pay_by          BIGINT,
    grace_ms        INT,
    ship_by         BIGINT        NOT NULL DEFAULT 0,
    receive_by      BIGINT,
    placed_at       BIGINT        NOT NULL,
    paid_at         BIGINT        NOT NULL DEFAULT 0,
    confirmed_at    BIGINT        NOT NULL DEFAULT 0,
    shipped_at      BIGINT,
    completed_at    BIGINT,
    closed_at       BIGINT        NOT NULL DEFAULT 0,
    reminded_at     BIGINT,
    version         INT           NOT NULL,
    due_at          BIGINT        NOT NULL DEFAULT 0,
    metadata        VARBINARY(2048),
    KEY orders_by_user (user_id, rejected, activity_id),
    KEY orders_by_status (status, activity_id, placed_at),
    KEY orders_by_due (due_at, activity_id)
) ENGINE = InnoDB;

-- seats_to_pay is set only while a group is listed for joining.
CREATE TABLE IF NOT EXISTS buy_groups (
    group_id     VARBINARY(64) NOT NULL PRIMARY KEY,
    activity_id  VARBINARY(64) NOT NULL,
    status       VARBINARY(16) NOT NULL,
    reason       VARBINARY(32),
    size         INT           NOT NULL,
    form_if_paid INT,
    seats_left   INT           NOT NULL,
    seats_to_pay INT,
    leader_id    VARBINARY(64) NOT NULL,
    opened_at    BIGINT        NOT NULL,
    ends_at      BIGINT        NOT NULL,
    grace_ms     INT,
    settled_at   BIGINT,
    members      MEDIUMBLOB    NOT NULL,
    version      INT           NOT NULL,
    due_at       BIGINT,
    KEY buy_groups_by_listing (activity_id, seats_to_pay, ends_at),
    KEY buy_groups_by_due (due_at, activity_id)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS payments (
    payment_id  VARBINARY(64) NOT NULL PRIMARY KEY,
    order_id    VARBINARY(64) NOT NULL,
    activity_id VARBINARY(64) NOT NULL,
    amount      BIGINT        NOT NULL,
    channel     VARBINARY(64),
    paid_at     BIGINT,
    accepted    TINYINT,
    unlisted    TINYINT,
    reason      VARBINARY(32),
    received_at BIGINT        NOT NULL,
    KEY payments_by_order (order_id),
    KEY payments_by_time (received_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS refunds (
    refund_id   VARBINARY(64)  NOT NULL PRIMARY KEY,
    payment_id  VARBINARY(64)  NOT NULL,
    order_id    VARBINARY(64)  NOT NULL,
    activity_id VARBINARY(64)  NOT NULL,
    channel     VARBINARY(64),
    amount      BIGINT         NOT NULL,
    reason      VARBINARY(256) NOT NULL,
    restock     INT,
    status      VARBINARY(16)  NOT NULL,
    note        VARBINARY(1024),
    created_at  BIGINT         NOT NULL,
    updated_at  BIGINT,
    version     INT            NOT NULL,
    due_at      BIGINT,
    backoff_ms  INT,
    KEY refunds_by_payment (payment_id),
    KEY refunds_by_status (status, created_at),
    KEY refunds_by_due (due_at, activity_id)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS coupons (
    coupon_id          VARBINARY(64) NOT NULL PRIMARY KEY,
    amount_off         BIGINT        NOT NULL,
    total              BIGINT        NOT NULL,
    available          BIGINT        NOT NULL,
    per_user_limit     BIGINT,
    loosest_user_limit BIGINT
) ENGINE = InnoDB;

-- A task's activity is always the empty one. The column lets every table expire by the same query.
CREATE TABLE IF NOT EXISTS tasks (
    task_id     VARBINARY(64) NOT NULL PRIMARY KEY,
    activity_id VARBINARY(64) NOT NULL DEFAULT '',
    fires_at    BIGINT        NOT NULL,
    status      VARBINARY(16) NOT NULL,
    put_at      BIGINT        NOT NULL,
    ended_at    BIGINT,
    version     INT           NOT NULL,
    due_at      BIGINT,
    payload     VARBINARY(16384),
    KEY tasks_by_due (due_at),
    KEY tasks_by_end (ended_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS outcomes (
    subject_id  VARBINARY(64) NOT NULL,
    kind        VARBINARY(16) NOT NULL,
    command_id  VARBINARY(64) NOT NULL,
    activity_id VARBINARY(64) NOT NULL,
    reason      VARBINARY(32),
    digest      VARBINARY(32) NOT NULL,
    decided_at  BIGINT        NOT NULL,
    PRIMARY KEY (subject_id, kind, command_id),
    KEY outcomes_by_time (decided_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS outbox (
    destination VARBINARY(16) NOT NULL,
    outbox_id   VARBINARY(40) NOT NULL,
    written_at  BIGINT        NOT NULL,
    payload     MEDIUMBLOB    NOT NULL,
    PRIMARY KEY (destination, outbox_id)
) ENGINE = InnoDB;

-- pays_order is set while the message is a payment that has not been applied or discarded.
CREATE TABLE IF NOT EXISTS parked_messages (
    message_id    VARBINARY(32)   NOT NULL PRIMARY KEY,
    state         VARBINARY(16)   NOT NULL,
    lane          VARBINARY(16)   NOT NULL,
    log_partition INT             NOT NULL,
    log_offset    BIGINT          NOT NULL,
    queued_at     BIGINT          NOT NULL,
    problem       VARBINARY(4096) NOT NULL,
    retries       INT             NOT NULL,
    parked_at     BIGINT          NOT NULL,
    retry_at      BIGINT,
    settled_at    BIGINT,
    pays_order    VARBINARY(64),
    record_key    MEDIUMBLOB      NOT NULL,
    record_value  LONGBLOB        NOT NULL,
    KEY parked_messages_by_state (state, parked_at),
    KEY parked_messages_by_retry (retry_at),
    KEY parked_messages_by_order (pays_order)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS pinned_values (
    name   VARBINARY(255) NOT NULL PRIMARY KEY,
    pinned BIGINT         NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS log_heads (
    lane        VARBINARY(16) NOT NULL PRIMARY KEY,
    next_offset BIGINT        NOT NULL
) ENGINE = InnoDB;

REPLACE INTO log_heads (lane, next_offset) VALUES ('order', 0), ('control', 0), ('event', 0);

CREATE TABLE IF NOT EXISTS log_packs (
    lane        VARBINARY(16) NOT NULL,
    next_offset BIGINT        NOT NULL,
    appended_at BIGINT        NOT NULL,
    payload     MEDIUMBLOB    NOT NULL,
    PRIMARY KEY (lane, next_offset)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS log_cursors (
    lane        VARBINARY(16)  NOT NULL,
    reader      VARBINARY(255) NOT NULL,
    next_offset BIGINT         NOT NULL,
    PRIMARY KEY (lane, reader)
) ENGINE = InnoDB;

-- An event that the webhook has not accepted. It has either a due_at or a parked_at.
CREATE TABLE IF NOT EXISTS webhook_deliveries (
    event_id      VARBINARY(64)   NOT NULL PRIMARY KEY,
    attempts      INT             NOT NULL,
    problem       VARBINARY(4096) NOT NULL,
    failing_since BIGINT          NOT NULL,
    due_at        BIGINT,
    parked_at     BIGINT,
    event         MEDIUMBLOB      NOT NULL,
    KEY webhook_deliveries_by_due (due_at),
    KEY webhook_deliveries_by_parking (parked_at)
) ENGINE = InnoDB;
