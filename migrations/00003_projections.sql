-- The read models' own tables are not made here: a projection carries its table's definition, so that it can be
-- dropped and rebuilt at any time.

-- +goose Up
CREATE TABLE projection_checkpoints (
    projection text NOT NULL,
    -- The schema that holds the table: the live one, or the one in which a rebuild fills it.
    stage      text NOT NULL,
    version    integer NOT NULL,
    -- A digest of the table's definition.
    shape      text NOT NULL,
    position   text NOT NULL,
    -- The event at that position, by which a checkpoint from another log is recognised.
    event_id   uuid,
    events     bigint NOT NULL,
    PRIMARY KEY (projection, stage)
);

CREATE TABLE snapshots (
    format   text NOT NULL,
    stream   text NOT NULL,
    revision bigint NOT NULL,
    position text COLLATE "C" NOT NULL,
    made_at  timestamptz NOT NULL,
    data     bytea NOT NULL,
    PRIMARY KEY (format, stream, revision)
);
-- Compressing a snapshot would hold up the command that saves it, and the first one after a start.
ALTER TABLE snapshots ALTER COLUMN data SET STORAGE EXTERNAL;
