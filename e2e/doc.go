// Package e2e tests Interlock from outside: the real binary, Postgres and git, driven through the CLI and GraphQL.
//
//	s := start(t)
//	q := s.newQueue()
//	q.propose("feature")
//	q.awaitItem("feature", "COMPLETED")
//	q.wantLanded("feature")
//
// The files harness_*_test.go hold the verbs, and the others the stories. The build tag long adds the stories that
// take minutes, and dogfood the one that lands changes in a clone of this repository. With INTERLOCK_TEST_ESDB_URL,
// the stories that run on both logs also run on that EventStoreDB, and leave their events there.
package e2e
