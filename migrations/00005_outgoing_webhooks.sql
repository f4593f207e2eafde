-- What has been sent is not in the log, and replay leaves these tables alone.

-- +goose Up
CREATE TABLE webhook_cursors (
    webhook         text PRIMARY KEY,
    position        text NOT NULL,
    event_id        text NOT NULL,
    event_at        timestamptz NOT NULL,
    failures        integer NOT NULL,
    failed_at       timestamptz NOT NULL,
    next_attempt_at timestamptz NOT NULL
);

CREATE TABLE webhook_deliveries (
    webhook     text NOT NULL,
    number      bigint GENERATED ALWAYS AS IDENTITY,
    event_id    text NOT NULL,
    event       text NOT NULL,
    position    text NOT NULL,
    attempt     integer NOT NULL,
    at          timestamptz NOT NULL,
    duration_ms integer NOT NULL,
    status      integer NOT NULL,
    failure     text NOT NULL,
    PRIMARY KEY (webhook, number)
);

-- +goose Down
DROP TABLE webhook_deliveries, webhook_cursors;
