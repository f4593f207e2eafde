package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// statusQuery has the names that outside scripts rely on, and no others.
const statusQuery = `query($queue: String!, $changeUri: String) { queueStatus(queue: $queue, changeUri: $changeUri) {
  enablement { state effectiveFromCommitUri version changedAtMs } operationalState
} }`

type enablementChange struct {
	State                  string
	EffectiveFromCommitURI *string
	Version                int
	ChangedAtMs            int64
}

type queueStatus struct {
	Enablement       enablementChange
	OperationalState string
	// These come only from enablement status.
	CommitURI, AnsweredForCommitURI, TipCommitURI string
	Validation                                    struct {
		Coverage  string
		DecidedBy validation
	}
}

// push adds the file NAME.txt to the target, by another hand than the queue's.
func (q *queue) push(name string) repo.CommitID {
	q.t.Helper()
	return q.remote.Commit(q.remote.Target, gittest.Files{name + ".txt": name + "\n"})
}

func (q *queue) uri(commit repo.CommitID) string {
	return "git://localhost" + strings.TrimSuffix(q.remote.Path, ".git") + "/refs%2Fheads%2Fmain/" + string(commit)
}

// tryCommand runs a command such as "enablement enable" on this queue, and accepts any outcome.
func (q *queue) tryCommand(command string, args ...string) answer {
	q.t.Helper()
	return q.server.run(call{args: slices.Concat(strings.Fields(command), []string{q.name}, args)})
}

func (q *queue) command(command string, args ...string) answer {
	q.t.Helper()
	return q.tryCommand(command, args...).exits(0)
}

// change runs enablement enable, disable or restart, and requires that it makes this version at the target's tip.
func (q *queue) change(subcommand, state string, version int, flags ...string) enablementChange {
	q.t.Helper()
	made := decode[struct{ Enablement enablementChange }](q.command("enablement "+subcommand, flags...)).Enablement
	equal(q.t, "the change", made, enablementChange{state, new(q.uri(q.remote.Head())), version, made.ChangedAtMs})
	return made
}

func (q *queue) enable(version int) enablementChange {
	q.t.Helper()
	return q.change("enable", "ENABLED", version)
}

func (q *queue) disable(version int) enablementChange {
	q.t.Helper()
	return q.change("disable", "DISABLED", version)
}

// enablementHistory is oldest first.
func (q *queue) enablementHistory() []enablementChange {
	q.t.Helper()
	changes := decode[[]enablementChange](q.command("enablement history", "--limit", "0"))
	slices.Reverse(changes)
	return changes
}

// noCommit asks about the present.
var noCommit any

// tryStatus sends statusQuery. The selector is a string, a commit, or noCommit.
func (q *queue) tryStatus(selector any) (queueStatus, error) {
	var data struct{ QueueStatus queueStatus }
	err := q.server.tryQuery(statusQuery, variables{"queue": q.name, "changeUri": selector}, &data)
	return data.QueueStatus, err
}

func (q *queue) wantEnablement(want enablementChange, selectors ...any) {
	q.t.Helper()
	for _, selector := range selectors {
		status, err := q.tryStatus(selector)
		if err != nil {
			q.t.Fatalf("the status of %v: %v", selector, err)
		}
		equal(q.t, "the enablement", status.Enablement, want)
	}
}

// wantNoStatus requires an error with a code, whose message and hint mention every part.
func (q *queue) wantNoStatus(selector any, code string, parts ...string) {
	q.t.Helper()
	_, err := q.tryStatus(selector)
	wantCode(q.t, err, code, parts...)
}

// awaitNoStatus is wantNoStatus for a commit whose answer may still rest on a recent reading.
func (q *queue) awaitNoStatus(selector any, code string, parts ...string) {
	q.t.Helper()
	await(q.t, "the error "+code, func() bool {
		_, err := q.tryStatus(selector)
		return err != nil
	})
	q.wantNoStatus(selector, code, parts...)
}

func codeOf(err error) string {
	refusal, _ := errors.AsType[apiError](err)
	return refusal.Extensions.Code
}

func wantCode(t *testing.T, err error, code string, parts ...string) {
	t.Helper()
	if codeOf(err) != code {
		t.Fatalf("got the error %v, want %s", err, code)
	}
	mentions(t, "the error", err.Error(), parts...)
}
