package main

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/eventstore/logtest"
)

func (s *scene) nameDatabase(ts *testscript.TestScript, args []string) {
	if len(args) > 0 {
		s.database = ""
	}
	ts.Setenv("DATABASE", s.databaseURL())
}

// session runs statements on a connection that lasts as long as the script.
func (s *scene) session(ts *testscript.TestScript, statements string) *pgx.Conn {
	connection, err := pgx.Connect(context.Background(), s.databaseURL())
	ts.Check(err)
	ts.Defer(func() { _ = connection.Close(context.Background()) })
	_, err = connection.Exec(context.Background(), statements)
	ts.Check(err)
	return connection
}

func (s *scene) execute(ts *testscript.TestScript, args []string) {
	s.session(ts, strings.Join(args, " "))
}

func (s *scene) lockTable(ts *testscript.TestScript, args []string) {
	s.locker = s.session(ts, "BEGIN; LOCK TABLE "+args[0]+" IN ACCESS SHARE MODE")
}

func (s *scene) operateEventStore(ts *testscript.TestScript, args []string) {
	switch {
	case len(args) == 0:
		s.eventStore = esdbtest.Start(s.t)
		ts.Setenv("ESDB", s.eventStore.URL())
	case args[0] == "stall":
		s.eventStore.Inject(esdbtest.CommitThenSilence)
	case args[0] == "stalled":
		logtest.Eventually(s.t, "an append", func() bool { return s.eventStore.Struck(esdbtest.CommitThenSilence) > 0 })
	default:
		ts.Fatalf("an event store cannot %s", args[0])
	}
}
