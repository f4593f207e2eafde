-- +goose Up
CREATE TABLE sessions (
    -- The SHA-256 of the cookie, so that reading this table signs nobody in.
    digest     bytea PRIMARY KEY,
    actor      text NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE INDEX ON sessions (actor, expires_at);

-- +goose Down
DROP TABLE sessions;
