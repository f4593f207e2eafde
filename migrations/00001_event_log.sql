-- +goose Up
CREATE TABLE events (
    position bigint PRIMARY KEY CHECK (position > 0),
    revision bigint NOT NULL CHECK (revision >= 0),
    id       uuid NOT NULL,
    stream   text COLLATE "C" NOT NULL,
    type     text NOT NULL,
    -- Not jsonb: each event's hash covers these very bytes.
    data     bytea NOT NULL,
    metadata bytea NOT NULL,
    UNIQUE (stream, revision)
);

-- +goose StatementBegin
CREATE FUNCTION refuse_event_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the event log is append-only: % is refused', TG_OP USING ERRCODE = 'restrict_violation';
END
$$;
-- +goose StatementEnd

CREATE TRIGGER events_are_permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_event_change();
ALTER TABLE events ENABLE ALWAYS TRIGGER events_are_permanent;

-- append_events makes several appends in one call. Append n takes the next counts[n] entries of the event arrays.
-- It returns each append's last position, or NULL where the stream was not at the expected revision.
-- The transaction must be READ COMMITTED, so that statements after the lock see what its last holder wrote.
-- +goose StatementBegin
CREATE FUNCTION append_events(
    streams text[], expected_revisions bigint[], counts integer[],
    ids uuid[], types text[], payloads bytea[], headers bytea[]
) RETURNS bigint[] LANGUAGE plpgsql
-- A plan made while the table was small must still serve when it is large.
SET enable_seqscan = off SET enable_sort = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    outcomes bigint[] := '{}';
    outcome bigint;
    old_head bigint;
    head bigint;
    current_revision bigint;
    low integer;
    high integer := 0;
BEGIN
    -- Held until commit, so that no position becomes visible before a lower one and a reader can never skip an event.
    PERFORM pg_advisory_xact_lock(hashtextextended('interlock event log', 0));
    old_head := coalesce((SELECT position FROM events ORDER BY position DESC LIMIT 1), 0);
    head := old_head;

    FOR n IN 1 .. cardinality(streams) LOOP
        low := high + 1;
        high := high + counts[n];
        outcome := NULL;
        current_revision := coalesce(
            (SELECT revision FROM events WHERE stream = streams[n] COLLATE "C" ORDER BY revision DESC LIMIT 1), -1);

        IF current_revision = expected_revisions[n] THEN
            -- By subscript, because each slice would copy its whole array.
            INSERT INTO events (position, revision, id, stream, type, data, metadata)
            SELECT head + 1 + (i - low), current_revision + 1 + (i - low), ids[i], streams[n], types[i], payloads[i], headers[i]
            FROM generate_series(low, high) AS i;
            head := head + counts[n];
            outcome := head;
        ELSIF current_revision > expected_revisions[n] THEN
            -- A resend: the same ids are already stored at the same revisions.
            SELECT max(position) INTO outcome FROM events
            WHERE stream = streams[n] COLLATE "C"
                AND revision > expected_revisions[n] AND revision <= expected_revisions[n] + counts[n]
            HAVING array_agg(id ORDER BY revision) = ids[low:high];
        END IF;
        outcomes := array_append(outcomes, outcome);
    END LOOP;

    IF head > old_head THEN
        PERFORM pg_notify('interlock_events', head::text);
    END IF;
    RETURN outcomes;
END
$$;
-- +goose StatementEnd
