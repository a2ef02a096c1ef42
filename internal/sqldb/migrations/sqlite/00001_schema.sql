-- +goose Up
-- The same tables as for MySQL, whose file explains them. TEXT compares byte for byte here.

CREATE TABLE IF NOT EXISTS activities (
    activity_id        TEXT    NOT NULL PRIMARY KEY,
    settings           BLOB    NOT NULL,
    taken              BLOB    NOT NULL,
    loosest_user_limit INTEGER,
    ends_at            INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS activities_by_end ON activities (ends_at);

INSERT OR IGNORE INTO activities (activity_id, settings, taken) VALUES ('', X'7B7D', X'7B7D');

CREATE TABLE IF NOT EXISTS products (
    product_id TEXT    NOT NULL PRIMARY KEY,
    available  INTEGER NOT NULL,
    held       INTEGER NOT NULL,
    sold       INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS stock_adjustments (
    product_id    TEXT    NOT NULL,
    adjustment_id TEXT    NOT NULL,
    delta         INTEGER NOT NULL,
    adjusted_at   INTEGER NOT NULL,
    PRIMARY KEY (product_id, adjustment_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS orders (
    order_id        TEXT    NOT NULL PRIMARY KEY,
    activity_id     TEXT    NOT NULL,
    product_id      TEXT    NOT NULL,
    user_id         TEXT    NOT NULL,
    quantity        INTEGER NOT NULL,
    group_id        TEXT,
    matching        INTEGER,
    coupon_id       TEXT,
    shipping_fee    INTEGER,
    expected_amount INTEGER,
    status          TEXT    NOT NULL,
    rejected        INTEGER,
    reason          TEXT    NOT NULL DEFAULT '',
    price           INTEGER,
    discount        INTEGER,
    amount          INTEGER,
    restocked       INTEGER,
    tracking_number TEXT,
    pay_by          INTEGER,
    grace_ms        INTEGER,
    ship_by         INTEGER NOT NULL DEFAULT 0,
    receive_by      INTEGER,
    placed_at       INTEGER NOT NULL,
    paid_at         INTEGER NOT NULL DEFAULT 0,
    confirmed_at    INTEGER NOT NULL DEFAULT 0,
    shipped_at      INTEGER,
    completed_at    INTEGER,
    closed_at       INTEGER NOT NULL DEFAULT 0,
    reminded_at     INTEGER,
    version         INTEGER NOT NULL,
    due_at          INTEGER NOT NULL DEFAULT 0,
    metadata        TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS orders_by_user ON orders (user_id, rejected, activity_id);
CREATE INDEX IF NOT EXISTS orders_by_status ON orders (status, activity_id, placed_at);
CREATE INDEX IF NOT EXISTS orders_by_due ON orders (due_at, activity_id) WHERE due_at > 0;

CREATE TABLE IF NOT EXISTS buy_groups (
    group_id     TEXT    NOT NULL PRIMARY KEY,
    activity_id  TEXT    NOT NULL,
    status       TEXT    NOT NULL,
    reason       TEXT,
    size         INTEGER NOT NULL,
    form_if_paid INTEGER,
    seats_left   INTEGER NOT NULL,
    seats_to_pay INTEGER,
    leader_id    TEXT    NOT NULL,
    opened_at    INTEGER NOT NULL,
    ends_at      INTEGER NOT NULL,
    grace_ms     INTEGER,
    settled_at   INTEGER,
    members      BLOB    NOT NULL,
    version      INTEGER NOT NULL,
    due_at       INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS buy_groups_by_listing ON buy_groups (activity_id, seats_to_pay, ends_at) WHERE seats_to_pay IS NOT NULL;
CREATE INDEX IF NOT EXISTS buy_groups_by_due ON buy_groups (due_at, activity_id) WHERE due_at IS NOT NULL;

CREATE TABLE IF NOT EXISTS payments (
    payment_id  TEXT    NOT NULL PRIMARY KEY,
    order_id    TEXT    NOT NULL,
    activity_id TEXT    NOT NULL,
    amount      INTEGER NOT NULL,
    channel     TEXT,
    paid_at     INTEGER,
    accepted    INTEGER,
    unlisted    INTEGER,
    reason      TEXT,
    received_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS payments_by_order ON payments (order_id);
CREATE INDEX IF NOT EXISTS payments_by_time ON payments (received_at);

CREATE TABLE IF NOT EXISTS refunds (
    refund_id   TEXT    NOT NULL PRIMARY KEY,
    payment_id  TEXT    NOT NULL,
    order_id    TEXT    NOT NULL,
    activity_id TEXT    NOT NULL,
    channel     TEXT,
    amount      INTEGER NOT NULL,
    reason      TEXT    NOT NULL,
    restock     INTEGER,
    status      TEXT    NOT NULL,
    note        TEXT,
    created_at  INTEGER NOT NULL,
    updated_at  INTEGER,
    version     INTEGER NOT NULL,
    due_at      INTEGER,
    backoff_ms  INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS refunds_by_payment ON refunds (payment_id);
CREATE INDEX IF NOT EXISTS refunds_by_status ON refunds (status, created_at);
CREATE INDEX IF NOT EXISTS refunds_by_due ON refunds (due_at, activity_id) WHERE due_at IS NOT NULL;

CREATE TABLE IF NOT EXISTS coupons (
    coupon_id          TEXT    NOT NULL PRIMARY KEY,
    amount_off         INTEGER NOT NULL,
    total              INTEGER NOT NULL,
    available          INTEGER NOT NULL,
    per_user_limit     INTEGER,
    loosest_user_limit INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS tasks (
    task_id     TEXT    NOT NULL PRIMARY KEY,
    activity_id TEXT    NOT NULL DEFAULT '',
    fires_at    INTEGER NOT NULL,
    status      TEXT    NOT NULL,
    put_at      INTEGER NOT NULL,
    ended_at    INTEGER,
    version     INTEGER NOT NULL,
    due_at      INTEGER,
    payload     TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS tasks_by_due ON tasks (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS tasks_by_end ON tasks (ended_at);

CREATE TABLE IF NOT EXISTS outcomes (
    subject_id  TEXT    NOT NULL,
    kind        TEXT    NOT NULL,
    command_id  TEXT    NOT NULL,
    activity_id TEXT    NOT NULL,
    reason      TEXT,
    digest      TEXT    NOT NULL,
    decided_at  INTEGER NOT NULL,
    PRIMARY KEY (subject_id, kind, command_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS outcomes_by_time ON outcomes (decided_at);

CREATE TABLE IF NOT EXISTS outbox (
    destination TEXT    NOT NULL,
    outbox_id   TEXT    NOT NULL,
    written_at  INTEGER NOT NULL,
    payload     BLOB    NOT NULL,
    PRIMARY KEY (destination, outbox_id)
) STRICT;

CREATE TABLE IF NOT EXISTS parked_messages (
    message_id    TEXT    NOT NULL PRIMARY KEY,
    state         TEXT    NOT NULL,
    lane          TEXT    NOT NULL,
    log_partition INTEGER NOT NULL,
    log_offset    INTEGER NOT NULL,
    queued_at     INTEGER NOT NULL,
    problem       TEXT    NOT NULL,
    retries       INTEGER NOT NULL,
    parked_at     INTEGER NOT NULL,
    retry_at      INTEGER,
    settled_at    INTEGER,
    pays_order    TEXT,
    record_key    BLOB    NOT NULL,
    record_value  BLOB    NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS parked_messages_by_state ON parked_messages (state, parked_at);
CREATE INDEX IF NOT EXISTS parked_messages_by_retry ON parked_messages (retry_at);
CREATE INDEX IF NOT EXISTS parked_messages_by_order ON parked_messages (pays_order);

CREATE TABLE IF NOT EXISTS pinned_values (
    name   TEXT    NOT NULL PRIMARY KEY,
    pinned INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS log_heads (
    lane        TEXT    NOT NULL PRIMARY KEY,
    next_offset INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

INSERT OR IGNORE INTO log_heads (lane, next_offset) VALUES ('order', 0), ('control', 0), ('event', 0);

CREATE TABLE IF NOT EXISTS log_packs (
    lane        TEXT    NOT NULL,
    next_offset INTEGER NOT NULL,
    appended_at INTEGER NOT NULL,
    payload     BLOB    NOT NULL,
    PRIMARY KEY (lane, next_offset)
) STRICT;

CREATE TABLE IF NOT EXISTS log_cursors (
    lane        TEXT    NOT NULL,
    reader      TEXT    NOT NULL,
    next_offset INTEGER NOT NULL,
    PRIMARY KEY (lane, reader)
) STRICT, WITHOUT ROWID;

-- An event that the webhook has not accepted. It has either a due_at or a parked_at.
CREATE TABLE IF NOT EXISTS webhook_deliveries (
    event_id      TEXT    NOT NULL PRIMARY KEY,
    attempts      INTEGER NOT NULL,
    problem       TEXT    NOT NULL,
    failing_since INTEGER NOT NULL,
    due_at        INTEGER,
    parked_at     INTEGER,
    event         TEXT    NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS webhook_deliveries_by_due ON webhook_deliveries (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS webhook_deliveries_by_parking ON webhook_deliveries (parked_at, event_id) WHERE parked_at IS NOT NULL;
