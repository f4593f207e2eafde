-- The leases of the servers that share this database. Who owns which queue is in the log.

-- +goose Up
CREATE TABLE replicas (
    id         text PRIMARY KEY,
    instance   text NOT NULL,
    member     jsonb NOT NULL,
    expires_at timestamptz NOT NULL
);

-- +goose Down
DROP TABLE replicas;
