package e2e

import (
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

const deadlockDetected = "40P01"

// execute runs a statement in the server's Postgres, and returns how many rows it touched.
func (s *server) execute(statement string, args ...any) int64 {
	s.t.Helper()
	database := s.database()
	defer database.Close()
	for {
		tag, err := database.Exec(s.t.Context(), statement, args...)
		// The server may be writing to the same tables, in another order.
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != deadlockDetected {
			must(s.t, err)
			return tag.RowsAffected()
		}
	}
}

// dropAndReplay takes the read models from under the running server, and has it build them again.
func (s *server) dropAndReplay() {
	s.t.Helper()
	s.execute("DROP SCHEMA read_models CASCADE")
	s.cli("projections", "replay")
}

func (s *server) beforeAndAfterAReplay(verify func()) {
	s.t.Helper()
	verify()
	s.dropAndReplay()
	s.t.Log("the read models have been dropped and replayed")
	verify()
}

// rawAnswer is the data of a query about the queue $name, indented so that a difference can be found.
func (q *queue) rawAnswer(document string) string {
	q.t.Helper()
	var data json.RawMessage
	q.server.query(document, variables{"name": q.name}, &data)
	indented, err := json.MarshalIndent(data, "", " ")
	must(q.t, err)
	return string(indented)
}
