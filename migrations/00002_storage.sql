-- Ordinary tables: what they hold is not in the log, and replay leaves them alone.

-- +goose Up
CREATE TABLE leases (
    lease      text PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

CREATE TABLE check_output (
    tenant     text NOT NULL,
    queue      text NOT NULL,
    lease      text NOT NULL,
    start_byte bigint NOT NULL CHECK (start_byte >= 0),
    data       bytea NOT NULL,
    written_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, queue, lease, start_byte)
);

CREATE TABLE secrets (
    tenant     text NOT NULL,
    name       text NOT NULL,
    key_id     text NOT NULL,
    -- The nonce, the ciphertext and the tag of AES-256-GCM.
    sealed     bytea NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, name)
);

-- +goose Down
DROP TABLE secrets, check_output, leases;
