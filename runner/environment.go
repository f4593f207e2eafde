package runner

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-mq/interlock/domain/work"
)

// alwaysPassed holds no credentials. HOME is there so that toolchains find their caches.
var alwaysPassed = []string{"PATH", "HOME", "USER", "LOGNAME", "LANG", "TZ"}

// environment is all that a check sees. The job's variables come last, and so win over inherited ones.
func environment(job work.Job, space workspace, passed []string) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(alwaysPassed, name) && !strings.HasPrefix(name, "LC_") && !slices.Contains(passed, name)
	})
	return append(append(inherited, runVariables(job, space)...),
		"CI=true",
		"TMPDIR="+space.temporary(),
		"INTERLOCK_QUEUE="+job.Queue,
		"INTERLOCK_CHECK="+job.Check,
		"INTERLOCK_CANDIDATE="+job.Candidate,
		"INTERLOCK_PROPOSAL="+job.Proposal,
		"INTERLOCK_ATTEMPT="+strconv.Itoa(job.Attempt),
		"INTERLOCK_BRANCH="+job.Branch,
		"INTERLOCK_TARGET="+job.Target,
		"INTERLOCK_COMMIT="+string(job.Commit),
		"INTERLOCK_BASE="+string(job.Base),
		"INTERLOCK_CHANGES_FILE="+space.changesFile(),
		"INTERLOCK_PATHS_FILE="+space.pathsFile(),
	)
}

// runVariables are those that only a pipeline's commands get.
func runVariables(job work.Job, space workspace) []string {
	run := job.Run
	if run == nil {
		return nil
	}
	variables := []string{
		"INTERLOCK_PIPELINE=" + job.Check,
		"INTERLOCK_RUN=" + strconv.Itoa(run.Number),
		"INTERLOCK_SOURCE=" + strings.ToLower(run.Source),
		"INTERLOCK_ACTOR=" + run.Actor,
		"INTERLOCK_REF=" + run.Ref,
		"INTERLOCK_EVENT=" + run.Event,
		"INTERLOCK_EVENT_FILE=" + space.eventFile(),
	}
	for _, input := range run.Inputs {
		variables = append(variables, "INTERLOCK_INPUT_"+strings.ToUpper(input.Name)+"="+input.Value)
	}
	return variables
}
